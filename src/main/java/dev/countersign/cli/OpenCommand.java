package dev.countersign.cli;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.DesktopNotifier;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.error.ErrorMessages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "open",
    description = "Opens the window.",
    footer = {
      "%nExample: countersign open shop",
      "Example: countersign open shop --agent codex --task \"Fix the failing test\""
    })
final class OpenCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();
  @Mixin private final ModelOptions modelOptions = new ModelOptions();

  @Parameters(arity = "0..1", paramLabel = "DIR", description = "The workspace.")
  private @Nullable Path directory;

  @Option(names = "--task", paramLabel = "TEXT", description = "A task to start.")
  private @Nullable String task;

  OpenCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      Optional<Path> requestedDirectory =
          Optional.ofNullable(directory).or(workspaceOption::getDirectory);
      Optional<Path> root =
          requestedDirectory.isEmpty()
              ? requestedDirectory
              : Optional.of(app.openWorkspace(requestedDirectory.get()).getRoot());
      cliContext
          .windowLauncher()
          .accept(
              new WindowOptions(
                  app, root, modelOptions.findSpecifiedFactory(app), Optional.ofNullable(task)));
      return 0;
    } catch (RuntimeException e) {
      // When started from a desktop menu, standard error is not visible.
      if (ErrorMessages.isStoreFailure(e) && !cliContext.interactive()) {
        DesktopNotifier.createWithoutDataDirectory(cliContext.environment())
            .showNotification(TextSanitizer.sanitizeLine(ErrorMessages.describeFailure(e)));
      }
      throw e;
    }
  }
}
