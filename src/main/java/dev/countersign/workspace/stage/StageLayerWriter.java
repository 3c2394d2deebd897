package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Keeps a stage's layer in agreement with its manifest. */
record StageLayerWriter(OverlayLayer layer, StagedChanges manifest, BlobStore blobs) {

  /** Writes {@code changes}, except the deletion of a file that a staged directory has replaced. */
  void writeChanges(List<PathChange> changes) throws IOException {
    layer.applyChanges(
        changes.stream()
            .filter(change ->
                change.after().exists()
                    || manifest.getDescendants(change.path()).stream()
                        .noneMatch(descendant -> descendant.after().exists()))
            .toList(),
        blobs);
  }

  /** Writes every entry of the manifest again. */
  void replayManifest() throws IOException {
    List<PathChange> replayed = new ArrayList<>();
    for (PathChange change : manifest.getEntries().values()) {
      // A directory that replaced a deleted file may be empty or contain scratch files.
      if (change.after().exists()
          || !isPresent(change)
          || !FileTrees.isDirectory(layer.getDirectory().resolve(change.path()))) {
        replayed.add(change);
      }
    }
    writeChanges(replayed);
  }

  /** Restores the whiteouts and files that removing an entry from the layer has removed with it. */
  void restoreExposedChanges() throws IOException {
    List<PathChange> exposedChanges = new ArrayList<>();
    for (PathChange change : manifest.getEntries().values()) {
      if (!change.after().exists() || !isPresent(change)) {
        exposedChanges.add(change);
      }
    }
    writeChanges(exposedChanges);
  }

  private boolean isPresent(PathChange change) throws IOException {
    return layer.lookUpPath(change.path()) == OverlayLayer.LookupResult.PRESENT;
  }
}
