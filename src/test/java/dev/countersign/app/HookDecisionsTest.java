package dev.countersign.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import dev.countersign.app.HookCalls.Reply;
import dev.countersign.app.hook.HookRequestRouter;
import dev.countersign.hook.HookAgentType;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class HookDecisionsTest {
  @AutoClose private static TestEnvironment environment;
  private static HookRequestRouter router;

  @BeforeAll
  static void setUp() throws Exception {
    environment = new TestEnvironment();
    environment.initRepository(
        """
        scope: {deny: ["infra/**"]}
        agents: {codex: {scope: {deny: ["docs/api/**"]}}}
        rules:
          - deny: {command: "npm publish"}
            because: Releases are manual.
          - allow: {write: "docs/**"}
          - allow: {write: "~/**"}
          - allow: {host: docs.example.com}
          - allow: {command: mcp__tracker__list}
        """,
        "src/a.txt",
        "a\n",
        "infra/a.txt",
        "a\n",
        "src/docs/a.txt",
        "a\n",
        ".env",
        "KEY=a8f3k2m9x7q1\n");
    Files.createSymbolicLink(environment.workspaceRoot.resolve("src/link"), Path.of("../.env"));
    Files.createSymbolicLink(
        Files.createDirectory(environment.homeDirectory.resolve(".gemini"))
            .resolve("settings.json"),
        environment.writeFile("../home/dotfiles/gemini.json", "{}"));
    environment
        .getApp()
        .createHookInstaller()
        .planInstall("codex", false, environment.writeFile("../home/bin/countersign", ""))
        .applyEdit();
    router = environment.getApp().createHookRouter(Optional.empty());
  }

  static Stream<Arguments> calls() throws IOException {
    try (InputStream table = HookDecisionsTest.class.getResourceAsStream("hook-calls.txt")) {
      return new String(table.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .map(line -> Arguments.of((Object[]) line.split(" *\\| *", 5)));
    }
  }

  private static Reply sendRequest(String agent, String payload) throws IOException {
    return Reply.of(
        agent, router.handleRequest(HookAgentType.findByKey(agent), payload.getBytes(UTF_8)));
  }

  @ParameterizedTest(name = "{0} {3} {4}")
  @MethodSource("calls")
  void decidesEachToolByItsEffects(
      String agent, String decision, String reason, String tool, String input) throws IOException {
    Reply reply =
        sendRequest(
            agent,
            HookCalls.createPayload(
                agent,
                environment.workspaceRoot,
                tool,
                input
                    .replace("ROOT", environment.workspaceRoot.toString())
                    .replace("HOME", environment.homeDirectory.toString())
                    .replace("DATA", environment.dataDirectory.toString())));
    assertThat(reply.decision()).as(input + " " + reply.reason()).isEqualTo(decision);
    assertThat(reply.reason()).as(input).contains(reason);
  }

  @Test
  void recordsAnUnmappedToolAsOneActionWithoutJsonInItsSummary() throws IOException {
    sendRequest(
        "claude",
        HookCalls.createPayload(
            "claude",
            environment.workspaceRoot,
            "mcp__tracker__find",
            "{\"query\": {\"label\": \"bug\"}, \"limit\": 3}"));

    List<DecodedEntry> entries =
        environment
            .getApp()
            .getHistoryStore()
            .streamEntries(Optional.empty())
            .map(DecodedEntry::from)
            .toList();
    List<DecodedEntry> action =
        entries.stream()
            .filter(entry -> entry.actionId().equals(entries.getLast().actionId()))
            .toList();
    assertThat(action)
        .extracting(entry -> entry.event().getClass().getSimpleName())
        .containsExactly("Proposed", "Decided", "CardShown", "Answered");
    assertThat(action.getFirst().entry().summary())
        .isEqualTo("mcp__tracker__find label: bug, limit: 3");
  }

  @Test
  void resolvesCommandInAgentDirectoryUnderWorkspaceRules() throws IOException {
    assertThat(
            sendRequest(
                    "claude",
                    HookCalls.createShellPayload(
                        "claude", environment.workspaceRoot.resolve("infra"), "touch b"))
                .reason())
        .contains("scope.deny", "infra/b");
  }

  @Test
  void allowsOnlyReadsInUntrustedDirectory() throws IOException {
    Path other = environment.writeFile("../other/a.txt", "a").getParent();
    assertThat(
            sendRequest(
                    "claude",
                    HookCalls.createPayload("claude", other, "Read", "{\"file_path\": \"a.txt\"}"))
                .decision())
        .isEqualTo("allow");
    assertThat(
            sendRequest(
                    "claude",
                    HookCalls.createPayload("claude", other, "Grep", "{\"pattern\": \"a\"}"))
                .decision())
        .isEqualTo("allow");
    assertThat(sendRequest("claude", HookCalls.createShellPayload("claude", other, "touch b")))
        .satisfies(refused -> {
          assertThat(refused.decision()).isEqualTo("deny");
          assertThat(refused.reason()).contains("countersign trust -C " + other);
        });
    assertThat(
            sendRequest(
                    "claude",
                    HookCalls.createShellPayload("claude", environment.homeDirectory, "ls"))
                .decision())
        .isEqualTo("deny");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "[]", "{", "null", "{\"hook_event_name\": \"Stop\"}", "{\"a\": 1, \"a\": 2}"})
  void deniesMalformedPayload(String payload) throws IOException {
    for (String agent : List.of("claude", "codex", "gemini")) {
      assertThat(sendRequest(agent, payload).decision()).isEqualTo("deny");
    }
  }

  @Test
  void secretsInGitConfigAndSecretDirectoriesAreRedacted() throws Exception {
    try (var environment = new TestEnvironment()) {
      environment
          .initRepository("rules: [{deny: {read: 'vault/**'}}]")
          .writeFile("vault/db/settings.ini", "password=q7w2e9r4t1y6\n");
      environment.runGit("remote", "add", "origin", "https://me:z5x8c3v6b1n4@example.com/shop.git");
      String payload =
          HookCalls.createShellPayload(
              "claude", environment.workspaceRoot, "echo q7w2e9r4t1y6 z5x8c3v6b1n4");
      environment
          .getApp()
          .createHookRouter(Optional.empty())
          .handleRequest(HookAgentType.CLAUDE, payload.getBytes(UTF_8));

      assertThat(
              environment
                  .getApp()
                  .getHistoryStore()
                  .streamEntries(Optional.of(environment.workspaceRoot))
                  .toList()
                  .toString())
          .contains("echo ")
          .doesNotContain("q7w2e9r4t1y6", "z5x8c3v6b1n4");
    }
  }

  @Test
  void redactsSecretsInRecordedRequest() throws IOException {
    sendRequest(
        "claude",
        HookCalls.createShellPayload(
            "claude", environment.workspaceRoot, "curl -u me:a8f3k2m9x7q1 https://example.com"));
    sendRequest(
        "claude",
        HookCalls.createPayload(
            "claude",
            environment.workspaceRoot,
            "Write",
            "{\"file_path\": \".env\", \"content\": \"brand new value\"}"));
    List<HistoryEntry> entries =
        environment
            .getApp()
            .getHistoryStore()
            .streamEntries(Optional.of(environment.workspaceRoot))
            .toList();
    assertThat(entries.subList(entries.size() - 4, entries.size()))
        .extracting(HistoryEntry::kind)
        .containsExactly("proposal", "decision", "card", "answer");
    assertThat(entries.getLast().summary()).isEqualTo("Left to the prompt of Claude Code");
    assertThat(entries.toString())
        .contains("curl -u me:")
        .doesNotContain("a8f3k2m9x7q1", "brand new value");
    assertThat(entries)
        .filteredOn(
            entry -> entry.task().equals(entries.getLast().task()) && entry.kind().equals("task"))
        .hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"Read, src/a.txt, allow", "Read, .env, ask", "Write, infra/a.txt, deny"})
  void everyResolvedPathIsDecided(String tool, String resolvedPath, String expected)
      throws Exception {
    var payload =
        (ObjectNode)
            Json.MAPPER.readTree(
                HookCalls.createPayload(
                    "claude",
                    environment.workspaceRoot,
                    tool,
                    "{\"file_path\": \"src/a.txt\", \"content\": \"\"}"));
    payload
        .putArray("resolved_paths")
        .add(environment.workspaceRoot.resolve(resolvedPath).toString());
    assertThat(HookCalls.invokeHook(environment, "claude", payload.toString()).decision())
        .isEqualTo(expected);
  }
}
