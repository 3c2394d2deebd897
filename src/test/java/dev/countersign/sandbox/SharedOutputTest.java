package dev.countersign.sandbox;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A package's build output in the enclosing repository must not outlive its sources. */
class SharedOutputTest {
  /** Like Cargo, it connects to the proxy and rebuilds only if the source is newer. */
  private static final String BUILD_SCRIPT =
      """
      curl -s -o /dev/null "$http_proxy"
      [ ../target/library -nt library ] || cp library ../target/library
      cat ../target/library
      grep -q fixed ../target/library
      """;

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  SharedOutputTest() throws IOException {}

  private void initRepository(boolean usesCopy, String rules) throws Exception {
    if (usesCopy) {
      environment.useOldBubblewrap();
    }
    environment.initRepository(
        "",
        "Cargo.toml",
        "[workspace]\n",
        "target/log",
        "",
        "app/constraints.yaml",
        rules,
        "app/library",
        "broken\n",
        "app/print.sh",
        "cat ../target/library",
        "app/build.sh",
        BUILD_SCRIPT);
  }

  private TaskRunRecorder runTask(
      TaskRunRecorder.CardResponder reviewer, FakeModel.ResponseStep... steps) throws Exception {
    WorkspaceService workspace =
        environment.getApp().openWorkspace(environment.workspaceRoot.resolve("app"));
    workspace.trustRules(workspace.loadPolicy());
    var model = new FakeModel(steps);
    try (AgentSession session =
        environment
            .getApp()
            .createSessionService(workspace)
            .startSession(AgentFactory.of(model), "Fix it.")) {
      return new TaskRunRecorder(
              model, card -> card.kind() == Card.Kind.PUBLISH ? reviewer.answer(card) : ONCE)
          .runTask(session, Optional.of("Fix it."));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theCheckDoesNotReuseTheBuildOfARejectedFile(boolean usesCopy) throws Exception {
    initRepository(usesCopy, "acceptance: {required_check: t}\nchecks: {t: bash build.sh}\n");

    TaskRunRecorder run =
        runTask(
            card ->
                new CardAnswer(
                    CardAnswer.Choice.ONCE,
                    "",
                    card.files().stream()
                        .filter(file -> file.path().equals("library"))
                        .<ReviewAction>map(file -> new ReviewAction.RejectChange(file, Set.of()))
                        .toList()),
            callWriteFile("library", "fixed\n"),
            callWriteFile("notes", "It is fixed.\n"));

    assertThat(run.cards).anyMatch(card -> card.kind() == Card.Kind.PUBLISH);
    assertThat(run.getOutcome()).as("%s", run.endEvent).isEqualTo(TaskOutcome.FAILED);
    assertThat(environment.readFile("app/notes")).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCommandDoesNotReuseTheBuildOfADeniedTask(boolean usesCopy) throws Exception {
    initRepository(usesCopy, "");

    assertThat(
            runTask(
                    TaskRunRecorder.DENY_ALL,
                    callWriteFile("library", "fixed\n"),
                    callRunCommand("bash build.sh"),
                    callRunCommand("bash print.sh"))
                .getToolResults())
        .elements(1, 2)
        .allMatch(result -> result.startsWith("fixed\n"));
    assertThat(runTask(TaskRunRecorder.DENY_ALL, callRunCommand("bash build.sh")).getToolResults())
        .singleElement()
        .asString()
        .startsWith("broken\n");
  }
}
