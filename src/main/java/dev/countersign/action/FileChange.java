package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A changed file, as displayed for review.
 *
 * @param added the number of added lines
 * @param removed the number of removed lines
 * @param notes what a line diff omits, such as a mode change or lost uncommitted work
 * @param before a file with the old content; null for an added file
 * @param after a file with the new content; null for a deleted file
 * @param modeBefore the git file mode; 0 if the file did not exist
 */
public record FileChange(
    String path,
    Status status,
    int added,
    int removed,
    List<String> notes,
    @JsonIgnore @Nullable Path before,
    @JsonIgnore @Nullable Path after,
    @JsonIgnore int modeBefore,
    @JsonIgnore int modeAfter) {
  /** The type of the change. */
  public enum Status {
    ADDED,
    MODIFIED,
    DELETED
  }

  /** Formats the total added and removed line counts of {@code changes}, as in {@code +5 -0}. */
  public static String formatLineCounts(List<FileChange> changes) {
    return "+"
        + changes.stream().mapToInt(FileChange::added).sum()
        + " -"
        + changes.stream().mapToInt(FileChange::removed).sum();
  }

  /** A deleted file, and the diff from its content to that of the file it was renamed to. */
  public record Rename(FileChange from, FileChange to) {}

  public boolean endsAsRegularFile() {
    return modeAfter >> 12 == 010;
  }
}
