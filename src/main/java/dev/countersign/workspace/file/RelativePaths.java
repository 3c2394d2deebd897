package dev.countersign.workspace.file;

import java.util.ArrayList;
import java.util.List;

/** Segment-wise operations on workspace-relative paths. */
public final class RelativePaths {
  private RelativePaths() {}

  public static String join(String directory, String name) {
    return directory.isEmpty() ? name : directory + "/" + name;
  }

  public static String getParent(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  public static String getFileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Returns the ancestors of {@code path}, outermost first, excluding the workspace root. */
  public static List<String> getAncestors(String path) {
    List<String> ancestors = new ArrayList<>();
    for (int slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1)) {
      ancestors.add(path.substring(0, slash));
    }
    return ancestors;
  }

  /** Whether {@code path} is {@code directory} or a descendant of it. */
  public static boolean isWithin(String path, String directory) {
    return directory.isEmpty()
        || (path.startsWith(directory)
            && (path.length() == directory.length() || path.charAt(directory.length()) == '/'));
  }
}
