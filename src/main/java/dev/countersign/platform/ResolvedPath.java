package dev.countersign.platform;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A path's real location, and the symbolic links that lead there. A sandbox that mounts {@code
 * realPath} and recreates the links resolves the path as the host does.
 *
 * @param links maps the real location of each link to its target, as stored
 */
public record ResolvedPath(Path realPath, Map<Path, Path> links) {
  private static final int MAX_LINKS = 40;

  /**
   * Resolves the absolute {@code path}, which need not exist. Returns empty for a link cycle or a
   * link that cannot be read.
   */
  public static Optional<ResolvedPath> of(Path path) {
    Map<Path, Path> links = new LinkedHashMap<>();
    Deque<Path> segments = new ArrayDeque<>();
    path.forEach(segments::add);
    Path resolved = requireNonNull(path.getRoot());
    for (int linkCount = 0; !segments.isEmpty(); ) {
      Path next = resolved.resolve(segments.pop()).normalize();
      if (!Files.isSymbolicLink(next)) {
        resolved = next;
        continue;
      }
      if (++linkCount > MAX_LINKS) {
        return Optional.empty();
      }
      try {
        Path target = Files.readSymbolicLink(next);
        links.put(next, target);
        for (int index = target.getNameCount() - 1; index >= 0; index--) {
          segments.push(target.getName(index));
        }
        resolved = requireNonNullElse(target.getRoot(), resolved);
      } catch (IOException _) {
        return Optional.empty();
      }
    }
    return Optional.of(new ResolvedPath(resolved, links));
  }
}
