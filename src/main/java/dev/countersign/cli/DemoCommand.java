package dev.countersign.cli;

import dev.countersign.app.WindowOptions;
import dev.countersign.app.demo.DemoProject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "demo",
    description = "Opens the window on a sample project with a scripted model.",
    footer = "%nExample: countersign demo")
final class DemoCommand implements Callable<Integer> {
  private final CliContext cliContext;

  DemoCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    Path directory = Files.createTempDirectory("countersign-demo-");
    WindowOptions options =
        DemoProject.createDemo(directory, cliContext.environment(), DemoProject.DEFAULT_WORD_DELAY);
    try (var _ = options.app()) {
      cliContext.windowLauncher().accept(options);
      return 0;
    } finally {
      DemoProject.deleteDemo(directory);
    }
  }
}
