package dev.countersign.agent.context;

import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.Json;
import dev.countersign.action.TaskEvent;
import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.testing.TestImages;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class AttachmentTest {
  private static final byte[] PNG = TestImages.createFile("png", 8, 8);
  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  private final ScriptedAgent externalAgent = new ScriptedAgent(testEnvironment, "test-agent");
  private final FakeModel model = new FakeModel(replyText("Seen."), replyText("Again."));
  private final TaskRunRecorder run = new TaskRunRecorder(model, ALLOW_ALL);
  private String pastedMention;
  private String taskId;

  AttachmentTest() throws IOException {}

  @BeforeEach
  void createWorkspace() throws Exception {
    testEnvironment.initRepository(
        "rules:\n  - deny: {read: private.png}\n",
        "app.properties",
        "name=shop\ndb.password=Zx81-kkq0-77aa\n",
        "fake.png",
        "text");
    Files.write(testEnvironment.workspaceRoot.resolve("logo.png"), PNG);
    Files.write(testEnvironment.workspaceRoot.resolve("private.png"), PNG);
    pastedMention =
        PastedImageStore.formatMention(
            new PastedImageStore(testEnvironment.getApp().getHost().getDataDirectory())
                .saveImage(ImageAttachment.fromBytes(PNG)));
  }

  private void sendMessage(AgentFactory agent, String message) throws Exception {
    try (AgentSession session = testEnvironment.getSessionService().startSession(agent, message)) {
      run.runTask(session, Optional.of(message));
      taskId = session.getTaskId();
    }
  }

  private List<ImageAttachment> listSentImages() {
    return model.requests.getLast().messages().stream()
        .flatMap(message -> message.images().stream())
        .toList();
  }

  @Test
  void imagesPassTheReadRulesAreRecordedAndSurviveARestart() throws Exception {
    sendMessage(
        AgentFactory.of(model),
        "Compare " + pastedMention + " with @logo.png, @private.png and @fake.png");
    assertThat(listSentImages())
        .containsExactly(ImageAttachment.fromBytes(PNG), ImageAttachment.fromBytes(PNG));
    assertThat(run.events.toString())
        .contains(
            "private.png was not attached: the rules",
            "fake.png was not attached: it is not a PNG");
    assertThat(testEnvironment.getApp().getHistoryStore().listTaskEntries(taskId))
        .extracting(HistoryEntry::summary)
        .contains("Attached logo.png", "Attached " + pastedMention.substring(1));

    testEnvironment.restartApp();
    try (AgentSession session =
        testEnvironment
            .getSessionService()
            .continueSession(AgentFactory.of(model), taskId, "More.")) {
      run.runTask(session, Optional.of("More."));
    }
    assertThat(model.requests).hasSize(2);
    assertThat(listSentImages()).hasSize(2);
  }

  @Test
  void pastedImageIsNotSentToATextOnlyModel() throws Exception {
    model.acceptsImages = false;
    sendMessage(AgentFactory.of(model), "See " + pastedMention);
    assertThat(run.endEvent.reason()).contains("does not accept images");
    assertThat(model.requests).isEmpty();
  }

  @Test
  void mentionedImageFileStaysAPathForATextOnlyModel() throws Exception {
    model.acceptsImages = false;
    sendMessage(AgentFactory.of(model), "Rename @logo.png");
    assertThat(run.events.toString()).contains("logo.png was not attached");
    assertThat(listSentImages()).isEmpty();
  }

  @Test
  void externalAgentGetsMaskedFilesAndImages() throws Exception {
    sendMessage(
        externalAgent.createFactory(
            "hello() { answer \"{'protocolVersion':1,'agentCapabilities':{'promptCapabilities':{'image':true}}}\"; }",
            "update \"{'sessionUpdate':'agent_message_chunk','content':{'text':'$(base64 -w0 <<< \"$line\")'}}\""),
        "See @app.properties " + pastedMention);
    JsonNode prompt =
        Json.MAPPER
            .readTree(
                Base64.getDecoder()
                    .decode(
                        run.events.stream()
                            .map(event ->
                                event instanceof TaskEvent.Text(String text) ? text.strip() : "")
                            .collect(joining())))
            .at("/params/prompt");
    assertThat(prompt.get(0))
        .isEqualTo(
            Json.createObject()
                .put("type", "image")
                .put("mimeType", "image/png")
                .put("data", ImageAttachment.fromBytes(PNG).data()));
    assertThat(prompt.toString()).contains("name=shop").doesNotContain("Zx81-kkq0-77aa");
  }

  @Test
  void externalAgentWithoutTheCapabilityGetsNoPrompt() throws Exception {
    sendMessage(externalAgent.createFactory("", "say prompted"), "See " + pastedMention);
    assertThat(run.endEvent.reason()).contains("does not accept images");
    assertThat(run.events.toString()).doesNotContain("prompted");
  }
}
