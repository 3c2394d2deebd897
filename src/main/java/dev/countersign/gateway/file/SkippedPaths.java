package dev.countersign.gateway.file;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** The paths that one search did not read, by reason. Thread-safe. */
final class SkippedPaths {
  private static final int MAX_NAMES = 5;

  enum SkipReason {
    TOO_LARGE("larger than limits.max_file_kb; use grep"),
    UNREADABLE("unreadable"),
    BINARY("binary"),
    SYMBOLIC_LINK("symbolic links"),
    IGNORED("ignored by git; pass one as path to search it"),
    SECRET("hidden by the rules");

    private final String description;

    SkipReason(String description) {
      this.description = description;
    }
  }

  private final Map<SkipReason, List<Path>> paths = new EnumMap<>(SkipReason.class);

  synchronized void addPath(SkipReason reason, Path path) {
    paths.computeIfAbsent(reason, _ -> new ArrayList<>()).add(path);
  }

  /**
   * One line for each reason, with the count and the first names. Secret paths are only counted.
   *
   * @param isNameable is slow, so it is called only until enough names are found
   */
  synchronized String formatReport(Predicate<Path> isNameable, Function<Path, String> formatPath) {
    var report = new StringBuilder();
    paths.forEach((reason, skipped) -> {
      List<Path> named =
          reason == SkipReason.SECRET
              ? List.of()
              : skipped.stream().sorted().filter(isNameable).limit(MAX_NAMES).toList();
      report.append("\n[skipped " + skipped.size() + " (" + reason.description + ")");
      if (!named.isEmpty()) {
        report.append(named.stream().map(formatPath).collect(joining(", ", ": ", "")));
        report.append(named.size() < skipped.size() ? ", ..." : "");
      }
      report.append(']');
    });
    return report.toString();
  }
}
