package dev.countersign.agent.loop;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Json;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.Protocol;
import dev.countersign.model.ReplayItem;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ConversationTest {
  private static final ChatRequest REQUEST_TEMPLATE = new ChatRequest("System.", List.of(), null);

  private final List<TaskEvent> events = new ArrayList<>();
  private final TaskEventEmitter timeline = new TaskEventEmitter(events::add, new SecretRedactor());
  private final Conversation conversation = new Conversation();

  private void addStep(String tool, String path, int contentBytes, int resultBytes) {
    var call =
        new ChatMessage.ModelToolCall(
            path,
            tool,
            Json.createObject()
                .put("path", path)
                .put("content", "c".repeat(contentBytes))
                .toString());
    var thinking =
        new ReplayItem(
            Protocol.ANTHROPIC_MESSAGES,
            ReplayItem.Kind.PREFIX_BOUND_REASONING,
            Json.createObject());
    conversation.addMessage(new ChatMessage.Assistant("", List.of(thinking), List.of(call)));
    conversation.addMessage(new ChatMessage.ToolOutput(call, "r".repeat(resultBytes), false));
  }

  private ChatRequest buildRequest(int contextTokens) {
    return conversation.buildRequest(REQUEST_TEMPLATE, OptionalInt.of(contextTokens), timeline);
  }

  private static long countThinkingBlocks(ChatRequest request) {
    return request.messages().stream()
        .mapToLong(message ->
            message instanceof ChatMessage.Assistant reply ? reply.replayItems().size() : 0)
        .sum();
  }

  /** Returns the share of all input bytes that repeat a prefix of the preceding request. */
  private static double computeCacheableShare(List<ChatRequest> requests) {
    long cacheableBytes = 0;
    for (int index = 1; index < requests.size(); index++) {
      ChatRequest previous = requests.get(index - 1);
      ChatRequest current = requests.get(index);
      if (previous.withMessages(List.of()).equals(current.withMessages(List.of()))) {
        int sharedCount = 0;
        while (sharedCount < Math.min(previous.messages().size(), current.messages().size())
            && previous.messages().get(sharedCount).equals(current.messages().get(sharedCount))) {
          sharedCount++;
        }
        cacheableBytes +=
            current.withMessages(current.messages().subList(0, sharedCount)).countBytes();
      }
    }
    return (double) cacheableBytes / requests.stream().mapToLong(ChatRequest::countBytes).sum();
  }

  @Test
  void requestsOnlyAppendAcrossAFailedCheckAndAFollowUp() throws Exception {
    List<FakeModel.ResponseStep> steps = new ArrayList<>();
    for (int index = 0; index < 40; index++) {
      steps.add(
          switch (index) {
            case 10 -> callWriteFile("billing/rate.txt", "wrong\n");
            case 11, 30 -> replyText("Done.");
            case 15 -> FakeModel.callTool("write_file", "path", "a.txt");
            case 16 -> replyText("<think>Next.</think>");
            case 20 -> callEditFile("billing/rate.txt", "wrong", "right");
            default ->
                FakeModel.callTool("read_file", "path", "data.txt", "from_line", "" + (index + 1));
          });
    }
    var model = new FakeModel(steps.toArray(FakeModel.ResponseStep[]::new));
    try (var testEnvironment = new TestEnvironment()) {
      testEnvironment.initRepository(
          "acceptance: {required_check: t}\nchecks: {t: 'echo expected right; grep -q right billing/rate.txt'}",
          "AGENTS.md",
          "Be brief.\n",
          "billing/AGENTS.md",
          "Round half to even.\n",
          "data.txt",
          "tax rate\n".repeat(200));
      try (AgentSession session =
          testEnvironment
              .getSessionService()
              .startSession(AgentFactory.of(model), "Set the rate.")) {
        new TaskRunRecorder(model, DENY_ALL).runTask(session, Optional.of("Set the rate."));
        new TaskRunRecorder(model, DENY_ALL).runTask(session, Optional.of("Verify the tax."));
      }
    }
    assertThat(model.requests).hasSize(41);
    assertThat(model.requests.get(12).messages().getLast().text()).contains("expected right");
    assertThat(model.requests.get(31).messages().getLast().text()).endsWith("Verify the tax.");
    for (int index = 1; index < model.requests.size(); index++) {
      ChatRequest previous = model.requests.get(index - 1);
      ChatRequest current = model.requests.get(index);
      assertThat(current.withMessages(current.messages().subList(0, previous.messages().size())))
          .isEqualTo(previous);
    }
    assertThat(computeCacheableShare(model.requests)).isGreaterThan(0.9);
  }

  @Test
  void inputStaysCacheableWhenTheContextFills() {
    conversation.addPinnedMessage("The task.");
    List<ChatRequest> requests = new ArrayList<>();
    for (int index = 0; index < 40; index++) {
      addStep("read_file", "file" + index, 0, 2_500);
      requests.add(buildRequest(32_768));
    }
    assertThat(requests.getLast().toString()).contains("Summary of your earlier steps");
    assertThat(computeCacheableShare(requests)).isGreaterThan(0.9);
  }

  @Test
  void compactionIsReportedAndRetainsDeveloperMessagesRulesAndEdits() {
    conversation.addPinnedMessage("The task.");
    addStep("write_file", "first.txt", 100, 10);
    conversation.attachRules("Round half to even.");
    conversation.addPinnedMessage("A correction.");
    for (int index = 0; index < 100; index++) {
      addStep("read_file", "file" + index, 0, 1_000);
      buildRequest(4_096);
    }
    assertThat(buildRequest(4_096).messages().getFirst().text())
        .containsSubsequence(
            "The task.", "A correction.", "- write_file first.txt: ok", "Round half to even.")
        .containsOnlyOnce("Summary of")
        .doesNotContain("file0:");
    assertThat(events)
        .anyMatch(
            event -> event instanceof TaskEvent.Notice notice && notice.text().contains("summary"))
        .anyMatch(event ->
            event instanceof TaskEvent.Output output && output.text().contains("first.txt"));
  }

  @Test
  void signedThinkingIsDroppedOnlyWhenItsPrefixChanges() {
    conversation.addPinnedMessage("The task.");
    buildRequest(4_096);
    addStep("read_file", "a", 0, 6_000);
    assertThat(countThinkingBlocks(buildRequest(4_096))).isEqualTo(1);
    addStep("read_file", "b", 0, 6_000);
    assertThat(countThinkingBlocks(buildRequest(4_096))).isZero();
    addStep("read_file", "c", 0, 10);
    assertThat(countThinkingBlocks(buildRequest(4_096))).isEqualTo(1);
    var editedTemplate = new ChatRequest("Edited rules.", List.of(), null);
    assertThat(
            countThinkingBlocks(
                conversation.buildRequest(editedTemplate, OptionalInt.empty(), timeline)))
        .isZero();
  }

  @Test
  void everyRequestFitsAndPairsEachCallWithItsResult() {
    var random = new Random(1);
    conversation.addPinnedMessage("The task.");
    for (int index = 0; index < 500; index++) {
      addStep("write_file", "file" + index, 1 << random.nextInt(15), 1 << random.nextInt(15));
      ChatRequest request = buildRequest(4_096);
      assertThat(request.countBytes())
          .isLessThanOrEqualTo(conversation.getRequestLimit(OptionalInt.of(4_096)));
      assertThat(request.messages().getFirst().text()).startsWith("The task.");
      assertThat(request.toString()).contains("file" + index);
      List<ChatMessage> messages = request.messages();
      assertThat(messages.size()).isOdd();
      for (int messageIndex = 1; messageIndex < messages.size(); messageIndex += 2) {
        assertThat(((ChatMessage.Assistant) messages.get(messageIndex)).calls())
            .containsExactly(((ChatMessage.ToolOutput) messages.get(messageIndex + 1)).call());
      }
    }
  }

  @Test
  void haltsIfTheTaskAloneExceedsTheContext() {
    conversation.addPinnedMessage("t".repeat(20_000));
    assertThatThrownBy(() -> buildRequest(4_096))
        .isInstanceOfSatisfying(
            TaskHaltedException.class,
            halt -> assertThat(halt.getMessage()).contains("Raise the context size"));
  }
}
