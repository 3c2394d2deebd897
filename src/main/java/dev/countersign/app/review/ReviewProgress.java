package dev.countersign.app.review;

import dev.countersign.workspace.file.DamagedFileException;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The user's unsent review input, stored beside its stage. Each map is keyed by path.
 *
 * @param viewed the {@link ChangeFingerprints} of the viewed files and hunks
 * @param reviewed the staged files at the time when the user last sent feedback
 */
public record ReviewProgress(
    int format,
    Map<String, Set<String>> viewed,
    Map<String, ReviewedVersion> reviewed,
    Map<String, Rejection> rejections,
    List<LineComment> comments) {
  public static final int FORMAT = 1;
  public static final ReviewProgress EMPTY =
      new ReviewProgress(FORMAT, Map.of(), Map.of(), Map.of(), List.of());

  private static final String FILE_NAME = "review.json";

  /** The rejected hunk indexes of the change with {@code fingerprint}; none rejects the file. */
  public record Rejection(String fingerprint, Set<Integer> hunks) {}

  /** An unsent comment. {@code old} is true if {@code line} refers to the old version. */
  public record LineComment(String path, int line, boolean old, String code, String text) {}

  /**
   * Reads the progress of the stage in {@code stageDirectory}.
   *
   * @throws DamagedFileException if the file is not valid
   */
  public static ReviewProgress load(Path stageDirectory) throws IOException {
    Path file = stageDirectory.resolve(FILE_NAME);
    return Files.exists(file) ? StoredJson.read(file, ReviewProgress.class, FORMAT) : EMPTY;
  }

  /** Replaces the file atomically. It is not synced, because this runs at every key press. */
  public void save(Path stageDirectory) throws IOException {
    Path file = stageDirectory.resolve(FILE_NAME);
    if (equals(EMPTY)) {
      Files.deleteIfExists(file);
    } else {
      FileTrees.moveAtomically(
          Files.write(file.resolveSibling(FILE_NAME + ".new"), StoredJson.serialize(this)), file);
    }
  }
}
