package dev.countersign.cli;

import dev.countersign.app.Countersign;
import dev.countersign.app.workspace.WorkspaceService;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that names the workspace. */
final class WorkspaceOption {
  @Option(
      names = "-C",
      paramLabel = "DIR",
      description = "The workspace; by default the current directory.")
  private @Nullable Path directory;

  Optional<Path> getDirectory() {
    return Optional.ofNullable(directory);
  }

  WorkspaceService openWorkspace(Countersign app) throws IOException {
    return app.openWorkspace(getDirectory().orElse(Path.of("").toAbsolutePath()));
  }
}
