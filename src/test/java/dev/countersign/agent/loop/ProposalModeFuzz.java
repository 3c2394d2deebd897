package dev.countersign.agent.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.Fuzzer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 1, unit = TimeUnit.DAYS)
class ProposalModeFuzz {
  @Test
  void replyYieldsWorkspaceEditsOrIsRejected() throws Exception {
    try (var testEnvironment =
        new TestEnvironment().initRepository("profile: offline", "a.txt", "one\ntwo\nthree\n")) {
      String selection =
          "{'summary': 's', 'files': [{'action': 'edit', 'path': 'a.txt'}]}".replace('\'', '"');
      new Fuzzer(
              List.of(
                  selection,
                  selection.replace("edit", "delete"),
                  selection.replace("edit", "create").replace("a.txt", "new/b.txt"),
                  "```\none\n2\nthree\n```",
                  "{\"edits\": [{\"search\": \"two\", \"replace\": \"2\"}]}"),
              "\\n  \\r  \\u0000  \\ud800  ../  /  ~  ```  ...  <think>")
          .fuzzTarget(
              "proposed changes",
              reply -> {
                // The input is used as a selection and as the content of a file.
                TaskRunRecorder run =
                    testEnvironment.runTask(
                        TaskRunRecorder.DENY_ALL,
                        FakeModel.replyText(reply),
                        FakeModel.replyText(selection),
                        FakeModel.replyText(reply));
                assertThat(run.endEvent.reason())
                    .as("an unhandled exception")
                    .doesNotContain("Countersign failed");
                assertThat(run.cards)
                    .flatExtracting(Card::paths)
                    .as("a path beyond the project")
                    .noneMatch(path -> path.startsWith("/"));
                for (StageStore.StageSummary retainedStage :
                    testEnvironment.getSessionService().listRetainedStages()) {
                  FileTrees.deleteRecursively(
                      testEnvironment
                          .dataDirectory
                          .resolve("stages")
                          .resolve(Workspace.computeId(testEnvironment.workspaceRoot))
                          .resolve(retainedStage.id()));
                }
              });
    }
  }
}
