package dev.countersign.task;

import dev.countersign.workspace.stage.Checkpoint;
import java.io.IOException;

/** Lets a driver delimit its steps: one tool call, or one turn of an external agent. */
public final class StepRecorder {
  private final StageSynchronizer synchronizer;

  StepRecorder(StageSynchronizer synchronizer) {
    this.synchronizer = synchronizer;
  }

  /** Merges the developer's saves, and returns the report for the agent or an empty string. */
  public String beginStep() throws IOException {
    return synchronizer.mergeReportedSaves();
  }

  /** Records a checkpoint. The step's result must already be in the conversation. */
  public void endStep(String summary) throws IOException {
    synchronizer.stage().getCheckpoints().recordStep(Checkpoint.Kind.AGENT, summary);
  }
}
