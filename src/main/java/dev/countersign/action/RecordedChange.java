package dev.countersign.action;

import java.util.List;

/** The stored form of one path's change: content hashes and modes, without content. */
public record RecordedChange(String path, Version before, Version after) {
  /**
   * One side of a change.
   *
   * @param kind {@code absent}, {@code file}, {@code link} or {@code special}
   */
  public record Version(String kind, String hash, int mode) {
    boolean exists() {
      return !kind.equals("absent");
    }
  }

  public static List<String> listPaths(List<RecordedChange> changes) {
    return changes.stream().map(RecordedChange::path).toList();
  }

  /** Returns the path with its status, such as {@code a.txt (added)}. */
  public String describe() {
    return path + (!before.exists() ? " (added)" : after.exists() ? " (modified)" : " (deleted)");
  }
}
