package dev.countersign.cli;

import static dev.countersign.testing.ModelServer.respondWithOpenAiToolCall;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.FileChange;
import dev.countersign.action.Json;
import dev.countersign.action.MergeConflict;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The released event names and keys of {@code --json}. More may be added; none may change. */
class JsonContractTest {
  private static final String FILE_KEYS = "{path,status,added,removed,notes}";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  JsonContractTest() throws IOException {}

  @Test
  void runKeepsItsEventNamesAndKeys() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: 'true'}", "a.txt", "a\n");
    CliResult result;
    try (var server =
        new ModelServer(
            respondWithOpenAiToolCall(
                "run_command", "{'command': 'echo hi; mv a.txt b.txt'}", "tool_calls"),
            respondWithOpenAiToolCall("write_file", "{'path': 'c', 'content': ''}", "length"),
            respondWithOpenAiToolCall(
                "write_file", "{'path': 'pom.xml', 'content': 'x'}", "tool_calls"))) {
      result =
          CliResult.runCli(
              environment,
              "{\"id\": \"c1\", \"answer\": \"once\"}\n{\"id\": \"c2\", \"answer\": \"once\"}\n",
              "run --json -C %s --provider openai --url %s/v1 --model m Go."
                  .formatted(environment.workspaceRoot, server.getUrl())
                  .split(" "));
    }
    Set<String> keys = new TreeSet<>();
    result
        .parseJsonLines()
        .forEach(line -> collectKeys(line.path("event").asString(""), line, keys));
    assertContainsKeys(
        keys,
        "started.{model}",
        "waiting.{event}",
        "text.{text}",
        "notice.{text}",
        "step.{step,verb,subject}",
        "output.{step,text}",
        "result.{step,status,detail}",
        "staged.{files,renames,scratch,clashes}",
        "staged.files." + FILE_KEYS,
        "staged.renames.{from,to}",
        "verified.{verification}",
        "card.{id,kind,title,operation,command,paths,network,credentials,destructive,verification}",
        "card.{scope,changes,reason,rule,why,grants,files,needsReason,grant}",
        "card.grants.{permission,operation,target}",
        "card.files." + FILE_KEYS,
        "end.{outcome,reason}");
    assertThat(result.getFieldValues("kind")).containsExactly("action", "publish");
    assertThat(result.getFieldValues("outcome")).containsExactly("published");
  }

  @Test
  void aMergeConflictKeepsItsKeys() {
    var file = new FileChange("a", FileChange.Status.ADDED, 1, 0, List.of(), null, null, 0, 0);
    Set<String> keys = new TreeSet<>();
    collectKeys("clash", Json.toTree(new MergeConflict(file, null, true, "")), keys);
    assertContainsKeys(keys, "clash.{file,linewise}", "clash.file." + FILE_KEYS);
  }

  @Test
  void checkKeepsItsKeys() throws Exception {
    environment.initRepository("", "a.txt", "a\n");
    String request =
        "{\"tool\": \"run_command\", \"arguments\": {\"command\": \"curl a.test > a.txt\"}}\n";
    Set<String> keys = new TreeSet<>();
    CliResult.runCli(
            environment,
            request + "malformed\n",
            "check",
            "--json",
            "-C",
            environment.workspaceRoot.toString())
        .parseJsonLines()
        .forEach(line -> collectKeys("check", line, keys));
    assertContainsKeys(
        keys,
        "check.{decision,rule,why,effects,error}",
        "check.effects.{effect,access,path,aliases,place,kinds,marks,host,port,inward}",
        "check.effects.{programs,words,operands,needs,targets,scope}");
  }

  private static void collectKeys(String prefix, JsonNode node, Set<String> keys) {
    if (node.isArray()) {
      node.forEach(element -> collectKeys(prefix, element, keys));
    }
    for (Map.Entry<String, JsonNode> property : node.properties()) {
      keys.add(prefix + "." + property.getKey());
      collectKeys(prefix + "." + property.getKey(), property.getValue(), keys);
    }
  }

  /** Each of {@code patterns} is a prefix followed by key names in braces. */
  private static void assertContainsKeys(Set<String> keys, String... patterns) {
    for (String pattern : patterns) {
      String[] parts = pattern.split("[{}]");
      for (String name : parts[1].split(",")) {
        assertThat(keys).contains(parts[0] + name);
      }
    }
  }
}
