package dev.countersign.cli;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.StepService;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.CheckpointException;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rewind",
    description = "Restores the last unpublished task to its state after a step.",
    footer = {"%nExample: countersign rewind 3", "Example: countersign rewind --only 3"})
final class RewindCommand implements Callable<Integer> {
  private final CliContext cliContext;

  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  @Option(names = "--only", description = "Revert that one step, and retain the later ones.")
  private boolean revertsOnly;

  @Parameters(paramLabel = "STEP", description = "A number from countersign steps.")
  private int step;

  RewindCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      app.createSessionService(workspaceOption.openWorkspace(app))
          .accessLatestSteps(this::rewindStage);
      return 0;
    } catch (CheckpointException e) {
      cliContext.printWarning(String.valueOf(e.getMessage()));
      return 1;
    }
  }

  private void rewindStage(StepService steps) throws IOException, CheckpointException {
    Checkpoint result = revertsOnly ? steps.revertStep(step) : steps.rewindToStep(step);
    cliContext.printLine(
        (revertsOnly ? "Reverted step " : "Rewound to step ")
            + step
            + ".\nTo reverse this: countersign rewind "
            + (result.step() - 1)
            + "\nTo go on: countersign run --resume [REPLY]");
  }
}
