package dev.countersign.agent.loop;

import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.ModelServer.respondWithOpenAiText;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.Json;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ModelProvider;
import dev.countersign.platform.DataDirectory;
import dev.countersign.secrets.PlaceholderKey;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class ProposalModeTest {
  private static final String OFFLINE = "profile: offline";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  ProposalModeTest() throws IOException {}

  private static ObjectNode createSelection(String... actionsAndPaths) {
    ObjectNode reply = Json.createObject().put("summary", "Changed.");
    ArrayNode files = reply.putArray("files");
    for (int index = 0; index < actionsAndPaths.length; index += 2) {
      files
          .addObject()
          .put("action", actionsAndPaths[index])
          .put("path", actionsAndPaths[index + 1]);
    }
    return reply;
  }

  private static FakeModel.ResponseStep selectFiles(String... actionsAndPaths) {
    return replyText(createSelection(actionsAndPaths).toString());
  }

  private static FakeModel.ResponseStep writeBlock(String content) {
    return replyText("```text\n" + content + "\n```");
  }

  private static FakeModel.ResponseStep replaceText(String search, String replacement) {
    ObjectNode reply = Json.createObject();
    reply.putArray("edits").addObject().put("search", search).put("replace", replacement);
    return replyText(reply.toString());
  }

  private TaskRunRecorder runTask(String task, FakeModel.ResponseStep... steps) throws Exception {
    var model = new FakeModel(steps);
    return runTask(task, model, model);
  }

  private TaskRunRecorder runTask(String task, ChatModel model, FakeModel recorder)
      throws Exception {
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(AgentFactory.of(model), task)) {
      return new TaskRunRecorder(recorder, ALLOW_ALL).runTask(session, Optional.of(task));
    }
  }

  private static String getPromptText(TaskRunRecorder run, int index) {
    return run.model.requests.get(index).messages().getFirst().text();
  }

  @Test
  void passwordIsMaskedInThePromptAndSurvivesARewrite() throws Exception {
    String value = "Vx4madeUp" + "Pass";
    testEnvironment.initRepository(
        OFFLINE, "app.properties", "db.password=" + value + "\npool=5\n");
    testEnvironment.getApp();
    Path keyFile = new DataDirectory(testEnvironment.dataDirectory).getPlaceholderKeyFile();
    String line =
        new SecretRedactor(() -> PlaceholderKey.loadKey(keyFile))
            .redactText("db.password=" + value);
    TaskRunRecorder run =
        runTask(
            "Raise the pool in app.properties.",
            selectFiles("edit", "app.properties"),
            writeBlock(line + "\npool=9"));
    assertThat(run.getModelInput()).contains(line).doesNotContain(value);
    assertThat(testEnvironment.readFile("app.properties"))
        .isEqualTo("db.password=" + value + "\npool=9\n");
  }

  @Test
  void editsCreatesAndDeletesThroughTheGateway() throws Exception {
    testEnvironment.initRepository(
        OFFLINE, "a.txt", "\uFEFFone\r\ntwo\r\nthree\ntwo", "old.txt", "x\n");
    TaskRunRecorder run =
        testEnvironment.runTask(
            ALLOW_ALL,
            selectFiles("edit", "a.txt", "create", "new.txt", "delete", "old.txt"),
            writeBlock("1\ntwo\nthree\n2\n"),
            writeBlock("fresh"));
    ChatRequest selection = run.model.requests.getFirst();
    assertThat(selection.tools()).isEmpty();
    assertThat(selection.temperature()).hasValue(0);
    assertThat(selection.maxOutputTokens()).isPresent();
    assertThat(requireNonNull(selection.replySchema()).toString())
        .contains("\"enum\":[\"a.txt\",\"old.txt\"]")
        .doesNotContain("command");
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("permissions.delete");
    assertThat(
            Arrays.asList(
                testEnvironment.readFile("a.txt"),
                testEnvironment.readFile("new.txt"),
                testEnvironment.readFile("old.txt")))
        .containsExactly("\uFEFF1\r\ntwo\r\nthree\n2", "fresh\n", null);
  }

  static Stream<String> listInvalidSelections() {
    return Stream.of(
        "Sure, done!",
        createSelection("create", "/dev/null").toString(),
        createSelection("create", "../b.txt").toString(),
        createSelection("create", "b/").toString(),
        createSelection("create", "").toString(),
        createSelection("create", "\uD800").toString(),
        createSelection("run", "a.txt").toString(),
        createSelection("edit", "absent.txt").toString(),
        createSelection("edit", "constraints.yaml").toString(),
        createSelection("create", ".env").toString(),
        createSelection("edit", "a.txt").put("command", "true").toString(),
        createSelection("edit", "a.txt").without("summary").toString(),
        createSelection("edit", "a.txt") + " and more");
  }

  @ParameterizedTest
  @MethodSource("listInvalidSelections")
  void rejectsAnInvalidSelectionAndStagesNothing(String reply) throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.txt", "one\n", ".env", "KEY=1\n");
    TaskRunRecorder run = testEnvironment.runTask(ALLOW_ALL, replyText(reply), selectFiles());
    assertThat(run.model.requests).hasSize(2);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void rejectsTheWholeChangeIfAFileIsStale() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.txt", "one\ntwo\n");
    TaskRunRecorder run =
        testEnvironment.runTask(
            ALLOW_ALL,
            selectFiles("create", "b.txt", "edit", "a.txt"),
            writeBlock("b"),
            () -> {
              testEnvironment.writeFile("a.txt", "one\ntwo\nsaved\n");
              return writeBlock("1\ntwo").createReply();
            },
            selectFiles());
    assertThat(getPromptText(run, 3)).contains("a.txt changed after it was sent", "saved");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  static Stream<String> listRejectedRewrites() {
    return Stream.of(
        "I changed it.",
        "```\nLIMIT = 2",
        "```\nLIMIT = 1\n\ndef get_limit():\n    return LIMIT\n# end\n```",
        "```\nLIMIT = 2\n```",
        "```\nLIMIT = 2\n\ndef other():\n    return 0\n# end\n```",
        "```\nLIMIT = 2\n\ndef get_limit():\n    return LIMIT\n```",
        "```\nLIMIT = 2\n\ndef get_limit():\n    # ... rest of the code\n# end\n```",
        "<think>\n```\nLIMIT = 3\n\ndef get_limit():\n    return LIMIT\n# end\n```\n</think>");
  }

  @ParameterizedTest
  @MethodSource("listRejectedRewrites")
  void retriesARewriteThatChangesNothingOrOmitsContent(String reply) throws Exception {
    testEnvironment.initRepository(
        OFFLINE, "a.py", "LIMIT = 1\n\n\ndef get_limit():\n    return LIMIT\n# end\n");
    TaskRunRecorder run =
        runTask(
            "Set LIMIT to 2.",
            selectFiles("edit", "a.py"),
            replyText(reply),
            writeBlock("LIMIT = 2\ndef get_limit():\n    return LIMIT\n# end"));
    assertThat(run.model.requests).hasSize(3);
    assertThat(testEnvironment.readFile("a.py"))
        .startsWith("LIMIT = 2\n")
        .endsWith("return LIMIT\n# end\n");
  }

  @Test
  void acceptsARequestedRemovalAndRestoresWhitespace() throws Exception {
    testEnvironment.initRepository(
        OFFLINE, "a.go", "func f() {\n\tdebug()\n\twork()\n}\n\n\n// end\n");
    runTask(
        "Remove the debug call.",
        selectFiles("edit", "a.go"),
        writeBlock("func f() {\n    work()\n}\n\n// end"));
    assertThat(testEnvironment.readFile("a.go")).isEqualTo("func f() {\n\twork()\n}\n\n\n// end\n");
  }

  @Test
  void keepsTheFunctionThatAnAdditionOverwrote() throws Exception {
    String isEven = "function isEven(n) {\n  return n % 2 === 0;\n}\n\n";
    String isOdd = "function isOdd(n) {\n  return n % 2 !== 0;\n}\n\n";
    String exports = "module.exports = { isEven, isOdd };";
    testEnvironment.initRepository(OFFLINE, "a.js", isEven + "module.exports = { isEven };\n");
    runTask("Add isOdd.", selectFiles("edit", "a.js"), writeBlock(isOdd + exports));
    assertThat(testEnvironment.readFile("a.js")).isEqualTo(isEven + isOdd + exports + "\n");
  }

  @Test
  void insertsAFunctionThatIsSentWithoutTheRestOfTheFile() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.py", "import os\n\ndef f():\n    pass\n\nf()\n");
    runTask("Add g like f.", selectFiles("edit", "a.py"), writeBlock("def g():\n    pass"));
    assertThat(testEnvironment.readFile("a.py"))
        .isEqualTo("import os\n\ndef f():\n    pass\n\ndef g():\n    pass\n\nf()\n");
  }

  @Test
  void limitsASmallModelToThePathsThatTheTaskNames() throws Exception {
    testEnvironment.initRepository("", "a.txt", "one\nthree\n", "b.txt", "b\n");
    try (var server =
        new ModelServer(
            respondWithStatus(200, "{\"capabilities\":[\"completion\"]}"),
            respondWithStatus(200, "{}"),
            createOllamaReply(createSelection("delete", "a.txt").toString()),
            createOllamaReply("```\none\n```"))) {
      runTask(
          "Delete the word three from a.txt.",
          ModelProvider.OLLAMA.createModel(URI.create(server.getUrl()), "", "m", 8192),
          new FakeModel());
      assertThat(server.requests.get(2).body().toString())
          .contains("\"enum\":[\"a.txt\"]")
          .doesNotContain("b.txt");
    }
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("one\n");
  }

  @Test
  void asksASmallModelAgainAfterAnEmptySelectionAndOffersNoTest() throws Exception {
    testEnvironment.initRepository("", "a.py", "a = 1\n", "test_a.py", "assert a == 2\n");
    try (var server =
        new ModelServer(
            respondWithStatus(200, "{\"capabilities\":[\"completion\"]}"),
            respondWithStatus(200, "{}"),
            createOllamaReply(createSelection().toString()),
            createOllamaReply(createSelection().toString()))) {
      TaskRunRecorder run =
          runTask(
              "Set a to 2.",
              ModelProvider.OLLAMA.createModel(URI.create(server.getUrl()), "", "m", 8192),
              new FakeModel());
      assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
      assertThat(server.requests.getLast().body().toString())
          .contains("No file was selected", "\"enum\":[\"a.py\"]");
    }
  }

  private static ModelServer.ResponseWriter createOllamaReply(String content) {
    ObjectNode chunk = Json.createObject().put("done", true);
    chunk.putObject("message").put("content", content);
    return respondWithStatus(200, chunk + "\n");
  }

  @Test
  void preservesCodeBlocksInsideAMarkdownFile() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.md", "Teh tool:\n```\nrun\n```\nEnd\n");
    runTask("Fix Teh.", selectFiles("edit", "a.md"), writeBlock("The tool:\n```\nrun\n```\nEnd"));
    assertThat(testEnvironment.readFile("a.md")).isEqualTo("The tool:\n```\nrun\n```\nEnd\n");
  }

  @Test
  void editsALongFileByReplacementOrByExcerpt() throws Exception {
    String text =
        IntStream.range(0, 50)
            .mapToObj(n -> "[section_" + n + "]\nsize = 1\n")
            .collect(joining("\n"));
    testEnvironment.initRepository(OFFLINE, "a.ini", text);
    TaskRunRecorder run =
        runTask(
            "Set the size of section_31 to 9.",
            selectFiles("edit", "a.ini"),
            replaceText("size = 1", "size = 9"),
            replaceText("absent", "size = 9"),
            writeBlock("[section_31]\nsize = 9"));
    assertThat(getPromptText(run, 2)).contains("matches at lines 2 and 149");
    assertThat(getPromptText(run, 3)).contains("a.ini, lines 94-95").doesNotContain("section_30");
    String expected = text.replace("31]\nsize = 1", "31]\nsize = 9");
    assertThat(testEnvironment.readFile("a.ini")).isEqualTo(expected);
    runTask("Rename it.", selectFiles("edit", "a.ini"), replaceText("[section_7]", "[seven]"));
    assertThat(testEnvironment.readFile("a.ini"))
        .isEqualTo(expected.replace("[section_7]", "[seven]"));
  }

  @Test
  void completesARenameInFilesThatTheModelDidNotSelect() throws Exception {
    testEnvironment.initRepository(
        OFFLINE,
        "a.py",
        "def foo():\n    pass\n",
        "b.py",
        "from a import foo\n",
        "c.py",
        "food = 1\n");
    TaskRunRecorder run =
        runTask(
            "Rename foo to total in a.py.",
            selectFiles("edit", "a.py"),
            writeBlock("def total():\n    pass"),
            writeBlock("from a import total"));
    assertThat(run.model.requests).hasSize(3);
    assertThat(testEnvironment.readFile("b.py")).isEqualTo("from a import total\n");
  }

  @Test
  void sendsAFailedCheckWithTheStagedContent() throws Exception {
    testEnvironment.initRepository(
        OFFLINE + "\nacceptance: {required_check: t}\nchecks: {t: grep -q right a.txt}",
        "a.txt",
        "one\n");
    TaskRunRecorder run =
        testEnvironment.runTask(
            ALLOW_ALL,
            selectFiles("edit", "a.txt"),
            writeBlock("wrong"),
            selectFiles("edit", "a.txt"),
            writeBlock("right"));
    assertThat(getPromptText(run, 3)).contains("Make the change.", "wrong", "check failed");
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("right\n");
  }

  @Test
  void rejectsARepairThatRestoresTheOriginal() throws Exception {
    testEnvironment.initRepository(
        OFFLINE + "\nacceptance: {required_check: t}\nchecks: {t: grep -q right a.txt}",
        "a.txt",
        "one\n");
    TaskRunRecorder run =
        testEnvironment.runTask(
            ALLOW_ALL,
            selectFiles("edit", "a.txt"),
            writeBlock("wrong"),
            selectFiles("edit", "a.txt"),
            writeBlock("one"),
            writeBlock("right"));
    assertThat(getPromptText(run, 4)).contains("already tried");
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("right\n");
  }

  @Test
  void rejectsABlockThatIsLabelledWithAnotherFile() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.c", "int a = 1;\n");
    testEnvironment.runTask(
        ALLOW_ALL,
        selectFiles("edit", "a.c"),
        replyText("a.h\n```\nextern int a;\n```"),
        replyText("a.c\n```\nint a = 2;\n```"));
    assertThat(testEnvironment.readFile("a.c")).isEqualTo("int a = 2;\n");
  }

  @Test
  void acceptsAMissingOpeningFenceAndRevertsAddedSpaces() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.txt", "title\nb = {\nc = 1\n");
    testEnvironment.runTask(
        ALLOW_ALL, selectFiles("edit", "a.txt"), replyText("title\nb =  {\nc  =  2\n```"));
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("title\nb = {\nc = 2\n");
  }

  @Test
  void rejectsASpellingCorrectionThatLeavesTheWord() throws Exception {
    testEnvironment.initRepository(OFFLINE, "a.txt", "a wrod.\n");
    runTask(
        "Fix the typo 'wrod'.",
        selectFiles("edit", "a.txt"),
        writeBlock("a wrod"),
        writeBlock("a word."));
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("a word.\n");
  }

  @Test
  void aReplyWithOneDefinitionReplacesOnlyThatDefinition() throws Exception {
    String otherDefinition = "\n\ndef two():\n    return 2\n";
    testEnvironment.initRepository(OFFLINE, "a.py", "def one():\n    return 0\n" + otherDefinition);
    runTask("Fix one.", selectFiles("edit", "a.py"), writeBlock("def one():\n    return 1"));
    assertThat(testEnvironment.readFile("a.py"))
        .isEqualTo("def one():\n    return 1\n" + otherDefinition);
  }

  @Test
  void stopsAfterSixRejectedReplies() throws Exception {
    TaskRunRecorder run = testEnvironment.initRepository(OFFLINE).runTask(ALLOW_ALL);
    assertThat(run.model.requests).hasSize(6);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
  }

  private void runWithServer(ModelServer server) throws Exception {
    runTask(
        "Go.",
        ModelProvider.OPENAI.createModel(URI.create(server.getUrl()), "", "m", 4096),
        new FakeModel());
  }

  @Test
  void startsWhenTheServerRejectsTools() throws Exception {
    testEnvironment.initRepository("");
    try (var server =
        new ModelServer(
            respondWithStatus(400, "{\"error\":{\"message\":\"m does not support tools\"}}"),
            respondWithOpenAiText(createSelection("create", "b.txt").toString()),
            respondWithOpenAiText("```\nb\n```"))) {
      runWithServer(server);
      assertThat(server.requests.get(1).body().at("/response_format/json_schema/schema/required"))
          .hasToString("[\"files\",\"summary\"]");
      assertThat(testEnvironment.readFile("b.txt")).isEqualTo("b\n");
    }
  }

  @Test
  void startsWhenAModelWithToolsOnlyPrintsCode() throws Exception {
    testEnvironment.initRepository("", "a.txt", "one\n");
    String printedCode = "Here is the updated file:\n```\n1\n```";
    try (var server =
        new ModelServer(
            respondWithOpenAiText(printedCode),
            respondWithOpenAiText(printedCode),
            respondWithOpenAiText(createSelection("edit", "a.txt").toString()),
            respondWithOpenAiText(printedCode))) {
      runWithServer(server);
      assertThat(testEnvironment.readFile("a.txt")).isEqualTo("1\n");
    }
  }
}
