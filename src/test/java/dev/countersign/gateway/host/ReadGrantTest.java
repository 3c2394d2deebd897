package dev.countersign.gateway.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Decision;
import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The extent of the grants for a program's read-only forms and for a neighbouring repository. */
class ReadGrantTest {
  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  ReadGrantTest() throws IOException {}

  private PolicyDryRun assumeGrantsOf(String... commands) throws Exception {
    PolicyDryRun dryRun = fixture.initRepository("").getWorkspaceService().createDryRun(true, "");
    for (String command : commands) {
      Decision decision = decideCommand(dryRun, command);
      assertThat(decision.computeVerdict()).as(command).isEqualTo(Verdict.ASK);
      dryRun = dryRun.assumeOfferedGrants(decision);
    }
    return dryRun;
  }

  private static Decision decideCommand(PolicyDryRun dryRun, String command) throws IOException {
    return dryRun.decideWithStringArguments("run_command", Map.of("command", command));
  }

  private static void assertVerdict(PolicyDryRun dryRun, Verdict expected, String commands)
      throws IOException {
    Map<String, String> mismatches = new TreeMap<>();
    for (String command : commands.lines().toList()) {
      Decision decision = decideCommand(dryRun, command);
      if (decision.computeVerdict() != expected) {
        mismatches.put(command, decision.computeVerdict() + " " + decision.findRuleId());
      }
    }
    assertThat(mismatches).isEmpty();
  }

  @Test
  void aReadGrantCoversOnlyReadOnlyFormsOnItsHost() throws Exception {
    PolicyDryRun dryRun =
        assumeGrantsOf("gh pr view 1", "kubectl get pods", "docker ps", "aws s3 ls");
    assertVerdict(
        dryRun,
        Verdict.ALLOW,
        """
        gh pr diff 12 --repo o/r | head -50
        gh pr view https://github.com/o/r/pull/3 --json title,body -q .title
        gh pr list --search 'fix prod -label:bug' --state all
        GH_PAGER=cat gh pr list
        gh run view 99 --log-failed 2>&1 | tail
        gh api repos/o/r/pulls -X GET -f state=open --paginate -H 'Accept: text/plain'
        gh api graphql -f query='{viewer{login}}'
        gh issue view $(cat number) --comments
        kubectl -n shop logs web --tail 20
        docker images -q
        aws ec2 describe-instances --region eu-west-1
        """);
    assertVerdict(
        dryRun,
        Verdict.ASK,
        """
        gh pr merge 12
        gh pr -s view merge
        gh pr view 12 --web
        gh pr view 12 -R other.example/o/r
        gh pr view https://other.example/o/r/pull/3
        gh pr view 12 --json title -q env.GH_TOKEN
        gh pr view 12 --json title --jq '$ENV'
        gh api user --hostname other.example
        gh api repos/o/r -XDELETE
        gh api repos/o/r --method=PATCH
        gh api repos/o/r/issues -f title=x
        gh api repos/o/r -X GET -F q=@notes
        gh api repos/o/r --input body.json
        gh api repos/o/r -H 'X-HTTP-Method-Override: DELETE'
        gh api graphql -f query='mutation{x}'
        gh run download 99
        gh co 12
        gh extension exec view
        ./gh pr view 12
        PATH=. gh pr view 12
        kubectl get secrets -o yaml
        kubectl get pods --context staging
        kubectl get pods --kubeconfig mine
        kubectl get pods -o go-template-file=x
        kubectl delete pod web
        docker rm web
        docker ps -H tcp://other.example
        aws s3 cp a s3://bucket
        aws s3 ls --endpoint-url https://other.example
        """);
    assertVerdict(
        dryRun,
        Verdict.DENY,
        """
        gh auth token
        gh auth status --show-token
        kubectl config view --raw
        kubectl -n production get pods
        aws configure export-credentials
        """);
    fixture.writeFile("../home/.kube/config", "current-context: prod-eu\n");
    assertVerdict(dryRun, Verdict.DENY, "kubectl get pods");
  }

  @Test
  void checkAssumesOfferedGrantsAndStoresNone() throws Exception {
    fixture.initRepository("");
    String input =
        Stream.of("gh pr view 1", "gh pr diff 2", "gh pr merge 2", "gh pr merge 2")
            .map(command ->
                "{\"tool\":\"run_command\",\"arguments\":{\"command\":\"" + command + "\"}}\n")
            .collect(Collectors.joining());
    assertThat(
            CliResult.runCli(
                    fixture,
                    input,
                    "check",
                    "--json",
                    "--assume-grants",
                    "-C",
                    fixture.workspaceRoot.toString())
                .parseJsonLines())
        .extracting(line -> line.path("decision").asString(""))
        .containsExactly("ask", "allow", "ask", "ask");
    assertThat(fixture.getWorkspaceService().createDryRun(true, "").grants()).isEmpty();
  }

  @Test
  void aRepositoryGrantCoversItsFilesExceptSecrets() throws Exception {
    for (String path :
        List.of(
            "lib/.git/config",
            "lib/a",
            "lib/src/b",
            "lib/.env",
            "other/.git/config",
            "other/a",
            "home/.git/config",
            "home/a",
            "home/b")) {
      fixture.writeFile("../" + path, "text\n");
    }
    PolicyDryRun dryRun = assumeGrantsOf("cat ../lib/a", "cat ~/a");
    assertVerdict(
        dryRun, Verdict.ALLOW, "cat ../lib/src/b\ngrep -r text ../lib\ncd ../lib && ls src");
    assertVerdict(
        dryRun,
        Verdict.ASK,
        "cat ../lib/.env\ncat ../lib/.git/config\necho x > ../lib/a\ncat ../other/a\ncat ~/b");
  }
}
