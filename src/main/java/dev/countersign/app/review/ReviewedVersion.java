package dev.countersign.app.review;

import dev.countersign.action.FileChange;
import dev.countersign.approval.FileChangeFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A staged file as the user last reviewed it.
 *
 * @param before the original's blob, relative to the stage directory; empty if the file was absent
 * @param after the same for the staged version
 */
public record ReviewedVersion(String before, String after, int modeBefore, int modeAfter) {
  public static ReviewedVersion of(Path stageDirectory, FileChange file) {
    return new ReviewedVersion(
        relativizeBlob(stageDirectory, file.before()),
        relativizeBlob(stageDirectory, file.after()),
        file.modeBefore(),
        file.modeAfter());
  }

  private static String relativizeBlob(Path stageDirectory, @Nullable Path blob) {
    return blob == null ? "" : stageDirectory.relativize(blob).toString();
  }

  private static @Nullable Path resolveBlob(Path stageDirectory, String blob) {
    return blob.isEmpty() ? null : stageDirectory.resolve(blob);
  }

  /** Returns the change from this version to {@code staged}, or empty if its blob is missing. */
  public Optional<FileChange> compareWith(Path stageDirectory, FileChange staged)
      throws IOException {
    Path reviewed = resolveBlob(stageDirectory, after);
    if (reviewed != null && !Files.exists(reviewed)) {
      return Optional.empty();
    }
    FileChange change =
        FileChangeFactory.compareFiles(
            staged.path(), reviewed, staged.after(), modeAfter, staged.modeAfter(), List.of());
    return Optional.of(
        new FileChange(
            change.path(),
            change.status(),
            change.added(),
            change.removed(),
            Stream.concat(change.notes().stream(), staged.notes().stream()).distinct().toList(),
            change.before(),
            change.after(),
            change.modeBefore(),
            change.modeAfter()));
  }

  /** Like {@link #compareWith}, for a {@code path} that is no longer staged. */
  public Optional<FileChange> compareWithOriginal(Path stageDirectory, String path)
      throws IOException {
    Path original = resolveBlob(stageDirectory, before);
    return original != null && !Files.exists(original)
        ? Optional.empty()
        : compareWith(
            stageDirectory,
            new FileChange(
                path, FileChange.Status.MODIFIED, 0, 0, List.of(), null, original, 0, modeBefore));
  }
}
