package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.FakeModel.ResponseStep;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Renames and deletions follow from the net change, whichever steps and tools produce it. */
class NetChangeTest {
  private static final String NEVER_DELETE = "permissions: {delete: never}";
  private static final String CONTENT =
      IntStream.range(0, 10).mapToObj(index -> "line " + index + "\n").collect(joining());

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  NetChangeTest() throws Exception {}

  @Test
  void renamesWithEditsNeedNoCardAndAreNotDestructive() throws Exception {
    environment.initRepository("", "a", CONTENT, "Old.java", "final class Old {}\n");
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY,
            callRunCommand(
                "mv a b && mv Old.java New.java && sed -i 's/Old/New/;s/3/x/' b New.java"),
            callEditFile("b", "line 5", "five"));
    assertThat(run.getActionCards()).isEmpty();
    assertThat(run.getPublishCard().destructive()).isFalse();
    assertThat(environment.readFile("New.java")).isEqualTo("final class New {}\n");
  }

  @Test
  void fileToolsCanRenameWhenDeletionIsDenied() throws Exception {
    environment.initRepository(NEVER_DELETE, "a", CONTENT);
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY,
            callDeleteFile("a"),
            callWriteFile("b", CONTENT + "end\n"),
            callDeleteFile("a"));
    assertThat(run.getToolResults().getFirst()).contains("permissions.delete");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(environment.workspaceRoot.resolve("a")).doesNotExist();
  }

  static Stream<ResponseStep> createDestructiveSteps() {
    return Stream.of(
        callRunCommand("rm b"),
        callRunCommand("echo unrelated > b"),
        callDeleteFile("b"),
        callWriteFile("b", "unrelated\n"));
  }

  @ParameterizedTest
  @MethodSource("createDestructiveSteps")
  void removingOrRewritingARenameTargetIsDeniedAndRestoresTheSource(ResponseStep step)
      throws Exception {
    environment.initRepository(NEVER_DELETE, "a", CONTENT);
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY,
            callRunCommand("mv a b"),
            callReadFile("b"),
            step,
            callRunCommand("cat a"));
    assertThat(run.getToolResults().get(2)).contains("permissions.delete", "Restored the source");
    assertThat(run.getToolResults().getLast()).startsWith(CONTENT);
    assertThat(run.getPublishCard().paths()).containsExactly("b");
    assertThat(environment.readFile("a")).isEqualTo(CONTENT);
  }

  @Test
  void anUnrelatedNewFileDoesNotHideADeletion() throws Exception {
    environment.initRepository("", "a", CONTENT);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callRunCommand("mv a b"),
            callWriteFile("c", "unrelated\n"),
            callRunCommand("rm b"));
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("permissions.delete");
    assertThat(run.getActionCards().getFirst().paths()).containsExactly("a");
    assertThat(run.getPublishCard().destructive()).isTrue();
  }
}
