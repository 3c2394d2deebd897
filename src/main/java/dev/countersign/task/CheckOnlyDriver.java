package dev.countersign.task;

import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.sandbox.ProcessResult;
import java.io.IOException;
import java.util.function.Consumer;

/** Makes a task run the required check on the unmodified workspace, with no agent and no review. */
public record CheckOnlyDriver(Consumer<ProcessResult> resultListener) implements AgentDriver {
  public static final String NAME = "doctor";

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public String processMessage(String message, boolean fromDeveloper, DriverContext context) {
    return "";
  }

  TaskEvent.End runCheck(RequiredCheck requiredCheck) throws IOException, InterruptedException {
    ProcessResult result = requiredCheck.runBaseline();
    resultListener.accept(result);
    return new TaskEvent.End(
        TaskOutcome.UNCHANGED, "The required check ended: " + result.describeExit() + ".");
  }
}
