package dev.countersign.ui.text;

import java.util.Comparator;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A file name or path in a reply, with its 1-based line number, or 0 if it has none. */
public record FileReference(String path, int lineNumber) {
  /** Matches {@code Visit.java:44}, {@code src/Visit.java#L44} and {@code src/Visit.java}. */
  static final Pattern PATTERN =
      Pattern.compile(
          "(?<![\\w./:@-])([\\w./@-]{1,300}\\.[A-Za-z]\\w{0,9})(?:(?::|#L)(\\d{1,7})(?:[-:]L?\\d+)?)?(?![\\w(/])");

  private static final Pattern SOURCE_FILE =
      Pattern.compile(
          ".*\\.(java|kts?|gradle|xml|json|ya?ml|toml|properties|sql|md|txt|html|css|[jt]sx?|py|go|rs|rb|c|h|cpp|cs|sh)");

  /** Returns empty for a dotted identifier such as {@code visit.status}. */
  static Optional<FileReference> from(MatchResult match) {
    return match.group(2) != null || SOURCE_FILE.matcher(match.group(1)).matches()
        ? Optional.of(
            new FileReference(
                match.group(1).replaceFirst("^\\./", ""),
                match.group(2) == null ? 0 : Integer.parseInt(match.group(2))))
        : Optional.empty();
  }

  /** Returns the candidate that equals {@code path}, or else the shortest that ends with it. */
  public Optional<String> resolvePath(Stream<String> candidates) {
    return candidates
        .filter(candidate -> candidate.equals(path) || candidate.endsWith("/" + path))
        .min(Comparator.comparingInt(String::length));
  }
}
