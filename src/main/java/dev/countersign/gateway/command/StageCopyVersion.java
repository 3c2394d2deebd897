package dev.countersign.gateway.command;

import dev.countersign.workspace.SavedFileDetector;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The staged changes and the real files from which a long-lived process's copy was made. */
public final class StageCopyVersion implements Closeable {
  private final Stage stage;
  private final List<PathChange> initialChanges;
  private final SavedFileDetector saveDetector;
  private boolean hasSavedFiles;

  /** Create it before the copy, so that a concurrent save is detected. */
  public StageCopyVersion(Stage stage) throws IOException {
    this.stage = stage;
    initialChanges = stage.getChanges();
    saveDetector = new SavedFileDetector(stage.getWorkspace(), _ -> false, stage.getDirectory());
  }

  /** Tests whether the agent or the developer has since changed a file that is not ignored. */
  public boolean isOutdated() {
    if (hasSavedFiles || !initialChanges.equals(stage.getChanges())) {
      return true;
    }
    try {
      hasSavedFiles = !saveDetector.listChangedPaths().isEmpty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return hasSavedFiles;
  }

  @Override
  public void close() throws IOException {
    saveDetector.close();
  }
}
