package dev.countersign.workspace.stage;

import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class StageStoreTest {
  @Test
  void concurrentListingsAllContainTheRetainedStage() throws Exception {
    try (var environment = new TestEnvironment();
        var executor = Executors.newFixedThreadPool(8)) {
      environment.initRepository("").runTask(TaskRunRecorder.DENY_ALL, callWriteFile("a.txt", "x"));
      var workspace = environment.getWorkspaceService();
      StageStore store = workspace.createStageStore(workspace.loadWorkspace());
      Callable<Integer> countStages = () -> store.listStages().size();
      assertThat(executor.invokeAll(Collections.nCopies(200, countStages)))
          .extracting(Future::resultNow)
          .containsOnly(1);
    }
  }
}
