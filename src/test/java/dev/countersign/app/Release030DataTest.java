package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.HistoryEvent;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.StringNode;

/**
 * Opens what version 0.3.0 stored after an undone task, a published task, two hook calls and an
 * unpublished task. Expected values are that release's own output.
 */
class Release030DataTest {
  private static final String PUBLISHED_TASK = "1a2f52a82fe-d533";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  Release030DataTest() throws IOException {}

  @BeforeEach
  void extractArchive() throws Exception {
    ReleaseArchive.extractArchive(environment, "0.3.0", 2);
  }

  private CliResult runCli(String stdin, String commandLine) {
    CliResult result =
        CliResult.runCli(
            environment,
            stdin,
            commandLine.replace("WORKSPACE", environment.workspaceRoot.toString()).split(" "));
    assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
    return result;
  }

  private Stream<String> searchHistory(String filter) {
    return runCli("", "audit search --json " + filter).getFieldValues("seq").stream();
  }

  @Test
  void theHistoryVerifiesAndExportsTheSameBytes() {
    assertThat(runCli("", "audit verify").stdout())
        .contains("88:0fe666cd72eb94dc2955628b3d917714a6c54ed7ef00d5bd03783acae97a633f");
    assertThat(DigestUtils.sha256Hex(runCli("", "audit export --format jsonl").stdout()))
        .isEqualTo("ebee354c928ef03dffe4039a8bb9137ccc89a90d65e6c703ce4eb095b7877ae2");
  }

  @Test
  void everyEntryDecodesToATypedEvent() throws IOException {
    assertThat(
            environment
                .getApp()
                .getHistoryStore()
                .streamEntries(Optional.empty())
                .map(DecodedEntry::from))
        .hasSize(88)
        .extracting(DecodedEntry::event)
        .noneMatch(HistoryEvent.Unknown.class::isInstance);
  }

  @Test
  void reencodedEventsRetainTheirKindsAndDetailValues() throws IOException {
    HistoryStore history = environment.getApp().getHistoryStore();
    for (HistoryEntry stored : history.streamEntries(Optional.empty()).toList()) {
      history
          .createWriter(environment.workspaceRoot, "copy", text -> text)
          .record(DecodedEntry.from(stored).event());
      HistoryEntry copy = history.listTaskEntries("copy").getLast();
      assertThat(copy.kind()).isEqualTo(stored.kind());
      stored
          .parseDetails()
          .forEachEntry((key, value) -> {
            if (!value.isNull() && !value.equals(StringNode.valueOf(""))) {
              assertThat((Object) copy.parseDetails().get(key))
                  .as("%s of entry %d", key, stored.seq())
                  .isEqualTo(value);
            }
          });
    }
  }

  @Test
  void theStoredSearchIndexMatchesEveryKindOfFilter() {
    assertThat(searchHistory("zebra")).containsExactly("28", "26");
    assertThat(searchHistory("--decision deny")).containsExactly("87", "37", "32");
    assertThat(searchHistory("--decision deny --by script")).containsExactly("87", "37");
    assertThat(searchHistory("--path pom.xml")).hasSize(9);
    assertThat(searchHistory("--path pom.xml --operation read")).containsExactly("27", "21", "20");
  }

  @Test
  void tasksAreListedWithTheirOutcomesAndSteps() {
    assertThat(runCli("", "audit tasks").stdout().lines().map(line -> line.split(" +")[3]))
        .containsExactly("denied", "session", "published", "undone");
    assertThat(runCli("", "audit show " + PUBLISHED_TASK).stdout())
        .contains("Update the build.", "pom.xml", "scope.deny", "rm src/broken");
    assertThat(runCli("", "audit report " + PUBLISHED_TASK).stdout())
        .contains("docs.md", "test ! -e src/broken", "Keep that file.");
  }

  @Test
  void trustGrantsAndSpendAreRetained() throws IOException {
    String write =
        "{\"tool\": \"write_file\", \"arguments\": {\"path\": \"pom.xml\", \"content\": \"\"}}\n";
    assertThat(runCli(write, "check --json -C WORKSPACE").getFieldValues("rule"))
        .containsExactly("grant");
    assertThat(
            environment
                .getApp()
                .getDatabase()
                .query("SELECT count(*) FROM spend", row -> row.getInt(1)))
        .containsExactly(15);
  }

  @Test
  void theStageResumesAndIsPublished() throws IOException {
    try (var server = new ModelServer()) {
      runCli(
          "{\"id\": \"c1\", \"answer\": \"once\"}\n",
          "run --resume --json -C WORKSPACE --provider openai --model m --url " + server.getUrl());
    }
    assertThat(environment.readFile("src/hello.txt")).isEqualTo("bonjour\r\n");
    assertThat(environment.readFile("src/gone.txt")).isNull();
    assertThat(environment.workspaceRoot.resolve("src/greet.sh")).isExecutable();
    runCli("", "audit verify");
  }

  @Test
  void thePublishIsUndone() throws Exception {
    assertThat(environment.runGit("status", "--short").lines()).hasSize(2);
    runCli("", "undo --yes -C WORKSPACE");
    assertThat(environment.runGit("status", "--short")).isEmpty();
  }

  @Test
  void theInstalledHookIsUninstalled() throws IOException {
    ReleaseArchive.replaceText(
        environment.dataDirectory.resolve("hooks/claude.json"),
        "/srv/home",
        environment.homeDirectory.toString());
    Path settings = environment.homeDirectory.resolve(".claude/settings.json");
    assertThat(settings).content().contains("hook claude");
    runCli("", "hook uninstall claude --yes");
    assertThat(settings).doesNotExist();
  }
}
