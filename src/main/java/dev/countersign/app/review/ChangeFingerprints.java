package dev.countersign.app.review;

import dev.countersign.action.FileChange;
import dev.countersign.workspace.diff.LineDiff;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** Identifies a file's change, or a hunk, by its content. */
public final class ChangeFingerprints {
  private ChangeFingerprints() {}

  public static String computeForFile(FileChange file) {
    return getHash(file.before()) + ":" + getHash(file.after()) + ":" + file.modeAfter();
  }

  /** A blob's file name is the hash of its content. */
  private static String getHash(@Nullable Path blob) {
    return blob == null ? "" : String.valueOf(blob.getFileName());
  }

  /**
   * Returns one fingerprint for each hunk. It does not depend on line numbers, so it survives a
   * change elsewhere in the file. Identical hunks are distinguished by their order.
   */
  public static List<String> computeForHunks(LineDiff diff) {
    Map<String, Integer> occurrences = new HashMap<>();
    return diff.listHunkContents().stream()
        .map(DigestUtils::sha256Hex)
        .map(hash -> hash + "#" + occurrences.merge(hash, 1, Integer::sum))
        .toList();
  }
}
