package dev.countersign.workspace.stage;

import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A stage's directory, accessed without its workspace, which may no longer exist. */
public record StoredStage(Path directory) {
  /** Returns the stages of all workspaces below {@code stagesRoot}. */
  public static List<StoredStage> listAll(Path stagesRoot) throws IOException {
    List<StoredStage> stages = new ArrayList<>();
    for (Path workspaceDirectory : FileTrees.listEntriesOrEmpty(stagesRoot)) {
      FileTrees.listEntriesOrEmpty(workspaceDirectory).stream()
          .filter(FileTrees::isDirectory)
          .forEach(stageDirectory -> stages.add(new StoredStage(stageDirectory)));
    }
    return stages;
  }

  public String getId() {
    return directory.getFileName().toString();
  }

  public String getWorkspaceId() {
    return requireNonNull(directory.getParent()).getFileName().toString();
  }

  public boolean isDiscarded() {
    return Files.exists(directory.resolve(StageStore.DISCARDED_MARKER));
  }

  /** Returns the staged paths, or empty if the manifest is unreadable or not yet written. */
  public Optional<List<String>> findChangedPaths() {
    try {
      return StageManifest.read(directory)
          .map(manifest ->
              manifest.changes().stream()
                  .filter(change -> !change.isNoOp())
                  .map(PathChange::path)
                  .toList());
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }
}
