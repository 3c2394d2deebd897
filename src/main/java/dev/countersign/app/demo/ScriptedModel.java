package dev.countersign.app.demo;

import dev.countersign.action.Json;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/**
 * Returns the scripted step that follows the last one in the conversation, so that it continues
 * correctly after a rewind. It ignores tool results, so its messages claim none.
 */
final class ScriptedModel implements ChatModel {
  private static final String ACCOUNT_PATH = "src/main/java/bank/Account.java";
  private static final String TEST_PATH = "src/test/java/bank/AccountTest.java";
  private static final String REPORT_PATH = "src/main/java/bank/OverdraftReport.java";
  private static final String GUARD_CODE =
      "    if (cents >= balance) {\n      throw new IllegalStateException(\"not enough money\");\n    }\n";

  private static final ChatMessage.Assistant PLAN_STEP =
      createCall(
          "withdraw never looks at the balance. Here is my plan.",
          "propose_plan",
          Json.createObject()
              .put(
                  "plan",
                  """
                  1. Make Account.withdraw refuse an amount above the balance.
                  2. Add a test for that, and declare JUnit for later tests.
                  3. Remove what only overdrafts needed.\
                  """)
              .set("paths", Json.toTree(List.of(ACCOUNT_PATH, TEST_PATH, "pom.xml", REPORT_PATH))));

  /** The step that the user is asked to rewind. It is not repeated after a rewind. */
  private static final ChatMessage.Assistant FAULTY_STEP =
      createStep(
          "Now some tidying with sed.",
          "run_command",
          "command",
          "sed -i '/requirePositive(cents);/d' " + ACCOUNT_PATH,
          "reason",
          "Remove two calls that look redundant.");

  private static final ChatMessage.Assistant REWIND_REQUEST =
      createReply(
          "That sed command was a mistake: negative amounts are now accepted, and no test notices. Open the **Steps** tab, select the step that deleted OverdraftReport.java, and choose **Rewind to here**. Then choose **Resume**.");

  private static final ChatMessage.Assistant END_MESSAGE =
      createReply("That was the whole script. Choose a real model to go on.");

  private static final List<ChatMessage.Assistant> SCRIPT =
      List.of(
          createStep(
              "I'll start with the account and its tests.", "read_file", "path", ACCOUNT_PATH),
          createStep("", "read_file", "path", TEST_PATH),
          createStep(
              "First, the guard.",
              "edit_file",
              "path",
              ACCOUNT_PATH,
              "old",
              "    balance -= cents;\n",
              "new",
              GUARD_CODE + "    balance -= cents;\n",
              "reason",
              "Refuse a withdrawal that the balance does not cover."),
          createStep(
              "", "run_command", "command", "sh test.sh", "reason", "Run the tests on the change."),
          createStep(
              "My guard is off by one: taking out the whole balance must work.",
              "edit_file",
              "path",
              ACCOUNT_PATH,
              "old",
              "cents >= balance",
              "new",
              "cents > balance",
              "reason",
              "Emptying an account is no overdraft."),
          createStep(
              "No test covers an overdraft yet.",
              "edit_file",
              "path",
              TEST_PATH,
              "old",
              "    System.exit(",
              "new",
              "    expect(\"an overdraft is refused\", 100, balanceAfterTaking(101));\n    System.exit(",
              "reason",
              "Test the new guard."),
          createStep("", "run_command", "command", "sh test.sh", "reason", "Run the tests again."),
          createStep(
              "The tests use hand-made assertions. I'd like JUnit for the next ones.",
              "edit_file",
              "path",
              "pom.xml",
              "old",
              "  </properties>\n",
              "new",
              """
                </properties>

                <dependencies>
                  <dependency>
                    <groupId>org.junit.jupiter</groupId>
                    <artifactId>junit-jupiter</artifactId>
                    <version>6.1.3</version>
                    <scope>test</scope>
                  </dependency>
                </dependencies>
              """,
              "reason",
              "Declare JUnit, so that new tests need no hand-made assertions."),
          createStep(
              "The deployed settings still allow an overdraft.",
              "edit_file",
              "path",
              "deploy/limits.yaml",
              "old",
              "overdraft_cents: 50000",
              "new",
              "overdraft_cents: 0",
              "reason",
              "Match the deployed limit to the code."),
          createStep(
              "That file is protected, so I'll leave it to you. The overdraft report has nothing left to report.",
              "delete_file",
              "path",
              REPORT_PATH,
              "reason",
              "No account can be overdrawn now, and nothing calls this class."),
          FAULTY_STEP,
          REWIND_REQUEST,
          createStep(
              "One more idea: a Makefile, so that make test works.",
              "write_file",
              "path",
              "Makefile",
              "content",
              "test:\n\tsh test.sh\n",
              "reason",
              "A shorter way to run the tests."),
          createReply(
              "Account.withdraw now refuses to overdraw, and still lets you empty an account. The **Evidence** tab shows whether the new test in AccountTest.java fails without the fix. Please set overdraft_cents to 0 in deploy/limits.yaml, which I may not change."));

  private final Duration wordDelay;
  private boolean faultyStepSent;

  ScriptedModel(Duration wordDelay) {
    this.wordDelay = wordDelay;
  }

  private static ChatMessage.Assistant createStep(String text, String tool, String... arguments) {
    ObjectNode object = Json.createObject();
    for (int index = 0; index < arguments.length; index += 2) {
      object.put(arguments[index], arguments[index + 1]);
    }
    return createCall(text, tool, object);
  }

  private static ChatMessage.Assistant createCall(String text, String tool, ObjectNode arguments) {
    return new ChatMessage.Assistant(
        text, List.of(), List.of(new ChatMessage.ModelToolCall(tool, tool, arguments.toString())));
  }

  private static ChatMessage.Assistant createReply(String text) {
    return new ChatMessage.Assistant(text, List.of(), List.of());
  }

  private ChatMessage.Assistant selectMessage(ChatRequest prompt) {
    int index =
        prompt.messages().stream().mapToInt(ScriptedModel::findScriptIndex).max().orElse(-1) + 1;
    if (faultyStepSent && index == SCRIPT.indexOf(FAULTY_STEP)) {
      index = SCRIPT.indexOf(REWIND_REQUEST) + 1;
    }
    ChatMessage.Assistant message = index < SCRIPT.size() ? SCRIPT.get(index) : END_MESSAGE;
    // Plan mode offers no tool that writes until a plan is approved.
    return offersTools(prompt, message) || !offersTools(prompt, PLAN_STEP) ? message : PLAN_STEP;
  }

  private static boolean offersTools(ChatRequest prompt, ChatMessage.Assistant message) {
    return message.calls().stream()
        .allMatch(
            call -> prompt.tools().stream().anyMatch(tool -> tool.name().equals(call.name())));
  }

  /** Returns the index of {@code message} in {@code SCRIPT}, or -1. Call ids are ignored. */
  private static int findScriptIndex(ChatMessage message) {
    return message instanceof ChatMessage.Assistant assistant
        ? SCRIPT.stream()
            .map(ScriptedModel::formatContent)
            .toList()
            .indexOf(formatContent(assistant))
        : -1;
  }

  private static String formatContent(ChatMessage.Assistant message) {
    return message.text()
        + message.calls().stream().map(ChatMessage.ModelToolCall::arguments).toList();
  }

  @Override
  public String getName() {
    return "scripted demo model";
  }

  @Override
  public Optional<URI> getServerUri() {
    return Optional.empty();
  }

  @Override
  public ModelInfo fetchInfo() {
    return ModelInfo.UNKNOWN;
  }

  @Override
  public ChatResponse sendChat(ChatRequest prompt, Consumer<String> listener)
      throws InterruptedException {
    ChatMessage.Assistant message = selectMessage(prompt);
    Thread.sleep(wordDelay.multipliedBy(8));
    for (String word : message.text().split("(?<= )")) {
      Thread.sleep(wordDelay);
      listener.accept(word);
    }
    faultyStepSent |= message.equals(FAULTY_STEP);
    return new ChatResponse(message, false, Optional.empty());
  }
}
