package dev.countersign.sandbox;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.CliResult;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What commands get from the user's machine, and the limits on what they use of it. */
class MachineTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  MachineTest() throws IOException {}

  private String runScript(String rules, String script) throws Exception {
    return environment
        .initRepository(rules, "job.sh", script)
        .runTask(ALLOW_ALL, callRunCommand("bash job.sh"))
        .getToolResults()
        .getFirst();
  }

  @Test
  void linkedProgramsRunWithoutTheSecretsBesideThem() throws Exception {
    Path tool =
        environment.writeFile(
            "../home/apps/tidy/bin/tidy",
            "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/text\"\n");
    FileTrees.setMode(tool, 0755);
    environment.writeFile("../home/apps/tidy/lib/text", "tidy-ran\n");
    environment.writeFile("../home/apps/other", "canary");
    Path scripts = environment.writeFile("../home/scripts/.env", "canary").getParent();
    Files.createSymbolicLink(scripts.resolve("tidy"), tool);
    environment.variables.merge("PATH", ":" + scripts, String::concat);
    assertThat(
            runScript(
                "",
                "tidy; cat ~/apps/other; sed 's/COUNTERSIGN_HIDDEN_[0-9a-f]*=//' ~/scripts/.env | wc -c; cat /sys/devices/system/cpu/possible"))
        .contains("tidy-ran\n", "\n0\n", "[exit code 0]")
        .doesNotContain("canary");
  }

  @Test
  void mirrorsApplyWithoutTheirCredentials() throws Exception {
    environment.variables.put("PIP_INDEX_URL", "https://me:canary@pip.example.test/simple");
    environment.writeFile(
        "../home/.npmrc",
        "registry=https://npm.example.test/\n//npm.example.test/:_authToken=canary\nproxy=http://canary:1\n");
    environment.writeFile(
        "../home/.m2/settings.xml",
        "<settings><servers><server><password>canary</password></server></servers><mirrors>maven.example.test</mirrors></settings>");
    assertThat(runScript("", "echo $PIP_INDEX_URL; cat ~/.npmrc ~/.m2/settings.xml"))
        .contains(
            "https://pip.example.test/simple",
            "registry=https://npm.example.test/",
            "maven.example.test")
        .doesNotContain("canary", "masked");
  }

  @Test
  void commandsGetTheDevelopersTerminalVariables() throws Exception {
    environment.variables.put("TERM", "screen");
    assertThat(runScript("", "echo $TERM ${NO_COLOR-unset}")).startsWith("screen unset\n");
  }

  @Test
  void sandboxReadIsReadOnlyAndHidesSecrets() throws Exception {
    environment.writeFile("../home/fixtures/rates.txt", "nineteen\n");
    environment.writeFile("../home/fixtures/deep/.env", "canary");
    assertThat(
            runScript(
                "sandbox: {read: [~/fixtures]}",
                "cd ~/fixtures; cat rates.txt; sed 's/COUNTERSIGN_HIDDEN_[0-9a-f]*=//' deep/.env | wc -c; touch new"))
        .contains("nineteen\n0\n", "Read-only file system");
  }

  @Test
  void aPackageReadsItsEnclosingRepositoryOnlyAfterACard() throws Exception {
    environment.writeFile(
        "app/constraints.yaml",
        "acceptance: {required_check: t}\nchecks: {t: cat ../util.txt && git log --oneline && ! test -s ../.env}\n");
    environment.initRepository("", "util.txt", "sibling-text\n", ".env", "canary");
    Path link =
        Files.createSymbolicLink(
            environment.tempDirectory.resolve("current"), environment.workspaceRoot.resolve("app"));
    CliResult.runCli(environment, "", "trust", "-C", link.toString(), "--yes");
    assertThat(CliResult.runCli(environment, "d\n", "doctor", "-C", link.toString()).stdout())
        .contains("failed in the sandbox")
        .doesNotContain("sibling-text");
    assertThat(CliResult.runCli(environment, "o\n", "doctor", "-C", link.toString()).stdout())
        .contains("sibling-text", "passed in the sandbox");
  }

  @Test
  void doctorProposesTheSettingsThatTheCheckLacks() throws Exception {
    environment.variables.put("SHOP_DB_URL", "sqlite://");
    environment.writeFile("../home/fixtures/rates.txt", "19\n");
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: bash t.sh}\n",
        "t.sh",
        "cat ~/fixtures/rates.txt; set -u; echo $SHOP_DB_URL");
    CliResult result =
        CliResult.runCli(environment, "", "doctor", "-C", environment.workspaceRoot.toString());
    assertThat(result.stdout()).contains("  env: [\"SHOP_DB_URL\"]", "  read: [\"~/fixtures\"]");
    assertThat(result.exitCode()).isEqualTo(1);
  }

  @Test
  void renamingADirectoryOfAnEarlierCommandSucceedsOnce() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository(
                "",
                "job.sh",
                "echo x >> target/log; perl -e 'rename \"target/site\", \"target/old\" or die $!' && cat target/old/page target/log")
            .runTask(
                DENY_ALL,
                callRunCommand("mkdir -p target/site && echo page > target/site/page"),
                callRunCommand("bash job.sh"));
    assertThat(run.getToolResults().getLast()).startsWith("page\nx\n").doesNotContain("x\nx\n");
  }

  @Test
  void hundredsOfHiddenFilesAreEmpty() throws Exception {
    for (int index = 0; index < 250; index++) {
      environment.writeFile("certs/" + index + ".pem", "canary");
    }
    assertThat(
            runScript(
                "",
                "ls certs | wc -l; sed 's/# COUNTERSIGN_HIDDEN_[0-9a-f]*//' certs/* | tr -d '\\n' | wc -c"))
        .startsWith("250\n0\n");
  }

  @Test
  void aNewDirectoryThatTheStagedIgnoreFileIgnoresIsScratch() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository(
                "", "docs/a", "old\n", "job.sh", "mkdir cache; touch cache/a; echo new > docs/a")
            .runTask(
                ALLOW_ALL,
                callRunCommand("printf 'cache/\\ndocs/\\n' >> .gitignore"),
                callRunCommand("bash job.sh"));
    assertThat(run.getPublishCard().files())
        .extracting("path")
        .containsExactlyInAnyOrder(".gitignore", "docs/a");
  }

  @Test
  void theProcessLimitEndsTheCommand() throws Exception {
    assertThat(
            runScript(
                "limits: {command_processes: 10}", "for n in {1..20}; do sleep 60 & done; wait"))
        .contains("[exceeded limits.command_processes and was stopped]");
  }

  @Test
  void theMemoryLimitEndsTheCommand() throws Exception {
    assertThat(
            runScript(
                "limits: {command_memory_mb: 20}",
                "perl -e '$text = \"x\" x shift; sleep 60' 40000000"))
        .contains("[exceeded limits.command_memory_mb and was stopped]");
  }

  @Test
  void theDiskLimitEndsTheCommandAndDeletesItsFiles() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository(
                "limits: {command_disk_mb: 2}",
                "job.sh",
                "head -c 1500K /dev/zero | tee /tmp/big > ~/big; sleep 60")
            .runTask(
                ALLOW_ALL,
                callRunCommand("echo x > /tmp/earlier"),
                callRunCommand("bash job.sh"),
                callRunCommand("ls /tmp"));
    assertThat(run.getToolResults().get(1)).contains("exceeded limits.command_disk_mb");
    assertThat(run.getToolResults().get(2)).contains("earlier").doesNotContain("big");
  }
}
