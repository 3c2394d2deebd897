package dev.countersign.cli;

import dev.countersign.action.FileChange;
import dev.countersign.action.Json;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.session.StepService;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.CheckpointException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "steps",
    description = "Lists the steps of the last unpublished task.",
    footer = {"%nExample: countersign steps", "Example: countersign steps --diff 3"})
final class StepsCommand implements Callable<Integer> {
  private static final int MAX_LISTED_PATHS = 5;

  private record StepLine(int step, String summary, List<String> paths) {}

  private final CliContext cliContext;

  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  @Option(names = "--json", description = "Print one JSON object for each step.")
  private boolean json;

  @Option(names = "--diff", paramLabel = "STEP", description = "Print the diff of one step.")
  private @Nullable Integer diffStep;

  StepsCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    if (json && diffStep != null) {
      throw new UsageException("Specify --json or --diff, not both.");
    }
    try (Countersign app = cliContext.openApplication()) {
      app.createSessionService(workspaceOption.openWorkspace(app))
          .accessLatestSteps(this::printSteps);
      return 0;
    } catch (CheckpointException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  private void printSteps(StepService steps) throws IOException, CheckpointException {
    if (diffStep != null) {
      for (FileChange file : steps.describeStep(diffStep)) {
        LineDiff diff = LineDiff.of(file.before(), file.after());
        cliContext.printLine(
            "--- a/%1$s\n+++ b/%1$s\n%2$s"
                .formatted(
                    TextSanitizer.sanitizeLine(file.path()),
                    diff.formatPatch() + diff.describeInvisibleChange().orElse("")));
      }
      return;
    }
    for (Checkpoint step : steps.listSteps()) {
      if (json) {
        cliContext
            .out()
            .println(Json.toTree(new StepLine(step.step(), step.summary(), step.listPaths())));
      } else {
        String paths = TextSanitizer.abbreviateList(step.listPaths(), MAX_LISTED_PATHS);
        cliContext.printLine(
            TextSanitizer.sanitizeLine(
                "%4d  %s%s"
                    .formatted(
                        step.step(), step.summary(), paths.isEmpty() ? "" : "  [" + paths + "]")));
      }
    }
  }
}
