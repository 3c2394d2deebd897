package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The modes that commands gave to existing directories. Only the base modes are stored here. The
 * new ones are those in the stage's layer, so a rewind restores them.
 */
public record StagedDirectoryModes(Stage stage) {
  private static final int FORMAT = 1;
  private static final String FILE_NAME = "directory-modes.json";

  private record StoredModes(int format, SortedMap<String, Integer> baseModes) {}

  /** Returns the changes to publish. If the developer has changed a mode since, theirs stays. */
  public List<DirectoryModeChange> listChanges() throws IOException {
    List<DirectoryModeChange> changes = new ArrayList<>();
    for (Map.Entry<String, Integer> base : readBaseModes().entrySet()) {
      String path = base.getKey();
      Path realDirectory = stage.getWorkspace().getRoot().resolve(path);
      Path stagedDirectory = stage.getView().findBackingPath(realDirectory).orElse(realDirectory);
      // Every directory in a layer has the owner's permissions.
      if (FileTrees.isDirectory(realDirectory)
          && FileTrees.isDirectory(stagedDirectory)
          && FileTrees.getMode(realDirectory) == base.getValue()
          && (FileTrees.getMode(stagedDirectory) | 0700) != (base.getValue() | 0700)) {
        changes.add(
            new DirectoryModeChange(path, base.getValue(), FileTrees.getMode(stagedDirectory)));
      }
    }
    return changes;
  }

  /** Records the real modes of {@code paths}, whose modes a command has changed. */
  void recordBaseModes(List<String> paths) throws IOException {
    if (paths.isEmpty()) {
      return;
    }
    SortedMap<String, Integer> baseModes = readBaseModes();
    for (String path : paths) {
      baseModes.put(path, FileTrees.getMode(stage.getWorkspace().getRoot().resolve(path)));
      stage.getCheckpoints().markChangedPath(path);
    }
    StoredJson.writeAtomically(getFile(), new StoredModes(FORMAT, baseModes));
  }

  /** Drops the changes after a publish, whether or not it included them. */
  public void clearChanges() throws IOException {
    for (DirectoryModeChange change : listChanges()) {
      FileTrees.setMode(stage.getLayer().getDirectory().resolve(change.path()), change.before());
    }
    Files.deleteIfExists(getFile());
  }

  /** Tests whether the unopened stage in {@code stageDirectory} may have changes. */
  static boolean isStored(Path stageDirectory) {
    return Files.exists(stageDirectory.resolve(FILE_NAME));
  }

  /** A damaged file counts as a change, so that the stage is retained. */
  boolean hasChanges() {
    try {
      return !listChanges().isEmpty();
    } catch (IOException damaged) {
      return true;
    }
  }

  private SortedMap<String, Integer> readBaseModes() throws IOException {
    return Files.exists(getFile())
        ? StoredJson.read(getFile(), StoredModes.class, FORMAT).baseModes()
        : new TreeMap<>();
  }

  private Path getFile() {
    return stage.getDirectory().resolve(FILE_NAME);
  }
}
