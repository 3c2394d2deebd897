package dev.countersign.cli;

import dev.countersign.app.Countersign;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "restore",
    description = "Takes back the last stage that was discarded, within a week.",
    footer = "%nExample: countersign restore -C shop")
final class RestoreCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  RestoreCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      Optional<String> task =
          app.createSessionService(workspaceOption.openWorkspace(app)).restoreDiscardedStage();
      cliContext.printLine(
          task.map(text ->
                  "Restored the stage of: "
                      + text
                      + "\nOpen the directory in the window, or run: countersign run --resume")
              .orElse("No discarded stage is left."));
      return task.isPresent() ? 0 : 1;
    }
  }
}
