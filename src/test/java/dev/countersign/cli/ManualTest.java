package dev.countersign.cli;

import static dev.countersign.testing.ModelServer.respondWithJsonLines;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.Json;
import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.app.hook.HookInstaller;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import tools.jackson.databind.node.ObjectNode;

/** Runs the examples in the manual. */
class ManualTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final StringWriter output = new StringWriter();

  ManualTest() throws IOException {}

  private static List<Path> listPages() throws IOException {
    return Stream.concat(
            Stream.of(Path.of("README.md"), Path.of("CHANGELOG.md")),
            FileTrees.listEntries(Path.of("docs")).stream()
                .filter(page -> page.toString().endsWith(".md")))
        .toList();
  }

  private static List<String> extractCodeBlocks(String language, List<Path> pages)
      throws IOException {
    List<String> blocks = new ArrayList<>();
    for (Path page : pages) {
      Pattern.compile("(?s)```" + language + "\n(.*?)```")
          .matcher(Files.readString(page))
          .results()
          .forEach(block -> blocks.add(block.group(1)));
    }
    assertThat(blocks).isNotEmpty();
    return blocks;
  }

  /** Returns the arguments of each countersign invocation in {@code shell}. */
  private static List<List<String>> parseInvocations(String shell) {
    return Pattern.compile(
            "(?m)(?:^|&& |\\()(?:\\./)?countersign((?: +(?:\"[^\"]*\"|[^\\s\"#&|>)]+))*)")
        .matcher(shell)
        .results()
        .map(call ->
            Pattern.compile("\"([^\"]*)\"|\\S+")
                .matcher(call.group(1))
                .results()
                .map(word -> requireNonNullElse(word.group(1), word.group()))
                .toList())
        .toList();
  }

  private CliContext createCliContext(String input) {
    return new CliContext(
        new BufferedReader(new StringReader(input)),
        new PrintWriter(output, true),
        new PrintWriter(output, true),
        environment.variables,
        false,
        _ -> {});
  }

  private void assertCommandSucceeds(String input, List<String> arguments) {
    assertThat(
            MainCommand.executeCommand(
                createCliContext(input),
                Stream.concat(
                        arguments.stream(), Stream.of("-C", environment.workspaceRoot.toString()))
                    .toArray(String[]::new)))
        .as("%s: %s", arguments, output)
        .isZero();
  }

  /** Returns the examples from the manual and from --help. */
  static Stream<List<String>> listExamples() throws IOException {
    var nullWriter = new PrintWriter(Writer.nullWriter());
    var cliContext =
        new CliContext(
            new BufferedReader(Reader.nullReader()),
            nullWriter,
            nullWriter,
            Map.of(),
            false,
            _ -> {});
    Stream<String> helpExamples =
        HelpTest.listCommandsRecursively(MainCommand.buildCommandLine(cliContext, _ -> true))
            .flatMap(HelpTest::listExamples);
    return parseInvocations(
            Stream.concat(extractCodeBlocks("sh", listPages()).stream(), helpExamples)
                .collect(joining("\n")))
        .stream()
        .distinct()
        // It would probe model servers that the test did not start.
        .filter(arguments -> !arguments.equals(List.of("doctor")));
  }

  @ParameterizedTest
  @MethodSource("listExamples")
  void everyDocumentedCommandRuns(List<String> example) throws Exception {
    try (var server =
        new ModelServer(
            respondWithJsonLines("{}"),
            respondWithJsonLines("{}"),
            respondWithJsonLines("{'message':{'content':'Done.'},'done':true}"))) {
      List.of("OLLAMA_HOST", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
          .forEach(name -> environment.variables.put(name, server.getUrl()));
      System.setProperty(
          HookInstaller.LAUNCHER, environment.tempDirectory.resolve("countersign").toString());
      createFixture();
      if (example.contains("steps") || example.contains("rewind")) {
        environment.runTask(
            card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : TaskRunRecorder.ONCE,
            Stream.of("x", "y", "z")
                .map(name -> FakeModel.callWriteFile(name, name))
                .toArray(FakeModel.ResponseStep[]::new));
      }
      if (example.contains("init")) {
        Files.delete(environment.workspaceRoot.resolve("constraints.yaml"));
      }
      Map<String, String> pathSubstitutions =
          Map.of(
              "shop",
              environment.workspaceRoot.toString(),
              ".",
              environment.workspaceRoot.toString(),
              "draft.yaml",
              environment.writeFile("draft.yaml", "profile: careful").toString(),
              ".claude/settings.json",
              environment
                  .writeFile(
                      "../settings.json", "{\"permissions\": {\"deny\": [\"Bash(curl:*)\"]}}")
                  .toString());
      List<String> arguments =
          new ArrayList<>(
              example.stream().map(word -> pathSubstitutions.getOrDefault(word, word)).toList());
      List<CommandLine> commands =
          MainCommand.buildCommandLine(createCliContext(""), _ -> true)
              .parseArgs(arguments.toArray(String[]::new))
              .asCommandLineList();
      if (commands.getLast().getCommandSpec().findOption("-C") != null
          && !arguments.contains(environment.workspaceRoot.toString())) {
        arguments.addAll(commands.size() - 1, List.of("-C", environment.workspaceRoot.toString()));
      }
      int exitCode =
          MainCommand.executeCommand(
              createCliContext(example.contains("run") ? "once\nonce\n" : "y\n"),
              arguments.toArray(String[]::new));
      if (example.contains("key")) {
        assertThat(output.toString()).contains("No system keyring answers");
      } else {
        assertThat(exitCode).as("%s", output).isZero();
      }
    } finally {
      System.clearProperty(HookInstaller.LAUNCHER);
    }
  }

  /** Creates fake agents, a publish and a discarded stage. */
  private void createFixture() throws Exception {
    for (String program : List.of("claude-agent-acp", "codex-acp", "gemini")) {
      new ScriptedAgent(environment, program).installScript("", "say Done.");
    }
    Files.createDirectory(environment.homeDirectory.resolve(".claude"));
    environment
        .initRepository("")
        .runTask(TaskRunRecorder.ALLOW_ALL, FakeModel.callWriteFile("a.txt", "a"));
    environment.runTask(TaskRunRecorder.DENY_ALL, FakeModel.callWriteFile("b.txt", "b"));
    AgentSessionService sessions = environment.getSessionService();
    sessions.discardStage(sessions.listRetainedStages().getFirst());
  }

  @Test
  void everyDocumentedRuleFileLoads() throws Exception {
    for (String rules : extractCodeBlocks("yaml", listPages())) {
      environment.writeFile("constraints.yaml", rules);
      assertCommandSucceeds("", List.of("trust", "--yes"));
    }
  }

  @Test
  void theReadmesFirstTaskRuns() throws Exception {
    String example =
        extractCodeBlocks("sh", List.of(Path.of("README.md"))).stream()
            .filter(block -> block.contains("countersign init"))
            .findFirst()
            .orElseThrow();
    try (var server =
        new ModelServer(
            respondWithJsonLines("{}"),
            respondWithJsonLines("{}"),
            respondWithJsonLines("{'message':{'content':'All tests pass.'},'done':true}"))) {
      environment.variables.put("OLLAMA_HOST", server.getUrl());
      parseInvocations(example).stream()
          .filter(arguments -> !arguments.contains("--agent"))
          .forEach(arguments -> assertCommandSucceeds("y\n", arguments));
    }
    assertThat(output.toString()).contains("All tests pass.");
  }

  @Test
  void checkOutputMatchesTheManual() throws Exception {
    List<String> exampleLines =
        extractCodeBlocks("json", List.of(Path.of("docs/command-line.md"))).stream()
            .filter(block -> block.contains("\"decision\""))
            .findFirst()
            .orElseThrow()
            .lines()
            .toList();
    environment.initRepository("");
    assertCommandSucceeds(exampleLines.getFirst(), List.of("check", "--json"));
    assertThat(((ObjectNode) Json.MAPPER.readTree(output.toString())).without("effects"))
        .isEqualTo(((ObjectNode) Json.MAPPER.readTree(exampleLines.getLast())).without("effects"));
  }

  @Test
  void everyLinkResolves() throws IOException {
    for (Path page : listPages()) {
      for (MatchResult link :
          Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]+))?\\)")
              .matcher(Files.readString(page))
              .results()
              .toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("from %s", page).exists();
        if (link.group(2) != null) {
          assertThat(
                  Files.readAllLines(target).stream()
                      .filter(line -> line.startsWith("#"))
                      .map(line ->
                          line.replaceAll("[^\\w -]", "")
                              .strip()
                              .replace(' ', '-')
                              .toLowerCase(Locale.ROOT)))
              .as("%s from %s", link.group(), page)
              .contains(link.group(2));
        }
      }
    }
  }
}
