package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * The difference between the real workspace and a stage, whatever steps led to it. It alone decides
 * whether a removed path was renamed or deleted.
 *
 * @param renames the target path of each rename, keyed by its source path
 */
public record NetChange(List<PathChange> changes, Map<String, String> renames) {
  public static NetChange of(List<PathChange> changes, BlobStore blobs) throws IOException {
    return new NetChange(changes, new RenameDetector(blobs).detectRenames(changes));
  }

  public boolean isRenamed(String sourcePath) {
    return renames.containsKey(sourcePath);
  }

  /** Returns the changes that remove a file which no added file continues. */
  public List<PathChange> getDeletions() {
    return changes.stream()
        .filter(change -> !change.after().exists() && !isRenamed(change.path()))
        .toList();
  }
}
