package dev.countersign.analysis.shell;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Brace and pathname expansion of patterns, in which a backslash escapes the next character. */
final class PatternExpander {
  private static final int MAX_WORDS = 5_000;
  private static final int MAX_CHARACTERS = 250_000;
  private static final int MAX_GLOB_LENGTH = 4_096;
  private static final Pattern SPECIAL = Pattern.compile("[\\\\*?\\[\\]{},~]");
  private static final Pattern RANGE =
      Pattern.compile("(0|[1-9][0-9]{0,2})\\.\\.(0|[1-9][0-9]{0,2})");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)", Pattern.DOTALL);

  private final WorkspaceView view;
  private final ParseBudget budget;

  PatternExpander(WorkspaceView view, ParseBudget budget) {
    this.view = view;
    this.budget = budget;
  }

  static String escapePattern(String text) {
    return SPECIAL.matcher(text).replaceAll("\\\\$0");
  }

  static String unescapePattern(String pattern) {
    return pattern.indexOf('\\') < 0 ? pattern : ESCAPE.matcher(pattern).replaceAll("$1");
  }

  /** Returns the brace expansion of {@code pattern}, or empty if it is unsupported or too large. */
  static Optional<List<String>> expandBraces(String pattern) {
    List<String> expanded = new ArrayList<>();
    Deque<String> pending = new ArrayDeque<>(List.of(pattern));
    for (long processedLength = 0; !pending.isEmpty(); ) {
      String next = pending.pop();
      processedLength += next.length() + 20;
      Optional<List<String>> alternatives = expandFirstBraces(next);
      if (alternatives.isEmpty() || processedLength > MAX_CHARACTERS) {
        return Optional.empty();
      }
      if (alternatives.get().isEmpty()) {
        expanded.add(next);
      }
      alternatives.get().reversed().forEach(pending::push);
    }
    return Optional.of(expanded);
  }

  /** Expands the brace pair that closes first. Returns an empty list if no pair expands. */
  private static Optional<List<String>> expandFirstBraces(String pattern) {
    Deque<List<Integer>> openBraces = new ArrayDeque<>();
    int lastComma = pattern.lastIndexOf(',');
    for (int index = 0; index < pattern.length(); index++) {
      char character = pattern.charAt(index);
      if (character == '\\') {
        index++;
      } else if (character == '{') {
        openBraces.push(new ArrayList<>(List.of(index)));
      } else if (character == ',' && !openBraces.isEmpty()) {
        openBraces.getFirst().add(index);
      } else if (character == '}' && !openBraces.isEmpty()) {
        List<Integer> delimiterIndexes = openBraces.pop();
        delimiterIndexes.add(index);
        List<String> alternatives =
            IntStream.range(1, delimiterIndexes.size())
                .mapToObj(alternativeIndex ->
                    pattern.substring(
                        delimiterIndexes.get(alternativeIndex - 1) + 1,
                        delimiterIndexes.get(alternativeIndex)))
                .toList();
        if (alternatives.size() == 1 && alternatives.getFirst().contains("..")) {
          Matcher range = RANGE.matcher(alternatives.getFirst());
          if (!range.matches()
              || Integer.parseInt(range.group(1)) > Integer.parseInt(range.group(2))) {
            return Optional.empty();
          }
          alternatives =
              IntStream.rangeClosed(
                      Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)))
                  .mapToObj(Integer::toString)
                  .toList();
        } else if (alternatives.size() == 1) {
          // Bash extends a pair without a comma to a later closing brace.
          if (lastComma > index) {
            return Optional.empty();
          }
          continue;
        }
        String suffix = pattern.substring(index + 1);
        if ((long) alternatives.size() * (delimiterIndexes.getFirst() + suffix.length())
            > MAX_CHARACTERS) {
          return Optional.empty();
        }
        return Optional.of(
            alternatives.stream()
                .map(alternative ->
                    pattern.substring(0, delimiterIndexes.getFirst()) + alternative + suffix)
                .toList());
      }
    }
    return Optional.of(List.of());
  }

  /**
   * Returns the paths that match {@code pattern}, the pattern itself if none does, or empty if they
   * cannot be determined.
   */
  Optional<List<String>> expandGlob(String pattern, @Nullable Path directory) throws IOException {
    try {
      return isGlob(pattern)
          ? findMatchingPaths(pattern, directory)
          : Optional.of(List.of(unescapePattern(pattern)));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  private Optional<List<String>> findMatchingPaths(String pattern, @Nullable Path directory)
      throws IOException {
    if ((directory == null && !pattern.startsWith("/"))
        || pattern.contains("[:")
        || pattern.contains("[=")
        || pattern.contains("[.")
        || pattern.length() > MAX_GLOB_LENGTH) {
      return Optional.empty();
    }
    Path base = requireNonNullElse(directory, Path.of("/"));
    List<String> candidates = List.of("");
    String separator = "";
    for (String segment : pattern.split("/", -1)) {
      List<String> next = new ArrayList<>();
      for (String prefix : candidates) {
        for (String name :
            isGlob(segment)
                ? listMatchingNames(
                    view.resolvePath(PortablePaths.resolvePath(base, prefix + separator), true),
                    segment)
                : List.of(unescapePattern(segment))) {
          next.add(prefix + separator + name);
        }
        budget.consumeUnits(1);
        if (next.size() > MAX_WORDS) {
          return Optional.empty();
        }
      }
      candidates = next;
      separator = "/";
    }
    budget.consumeUnits(candidates.size());
    List<String> existing = new ArrayList<>();
    for (String name : candidates) {
      Path path = view.resolvePath(PortablePaths.resolvePath(base, name), name.endsWith("/"));
      if (name.endsWith("/") ? view.isDirectory(path) : view.stat(path).isPresent()) {
        existing.add(name);
      }
    }
    return Optional.of(existing.isEmpty() ? List.of(unescapePattern(pattern)) : existing);
  }

  private List<String> listMatchingNames(Path directory, String segment) throws IOException {
    if (!view.isDirectory(directory)
        || !Files.isReadable(view.findBackingPath(directory).orElse(directory))) {
      return List.of();
    }
    List<String> names =
        view.listDirectory(directory).stream()
            .map(entry -> entry.getFileName().toString())
            .filter(name -> !name.startsWith(".") || unescapePattern(segment).startsWith("."))
            .toList();
    budget.consumeUnits(names.size() / 32);
    Pattern glob = compileGlob(segment);
    return names.stream().filter(name -> glob.matcher(name).matches()).toList();
  }

  /**
   * Over-approximates a bracket expression that contains anything but letters, digits and their
   * ranges.
   */
  private static Pattern compileGlob(String segment) {
    var regex = new StringBuilder("(?>");
    for (int index = 0; index < segment.length(); index++) {
      char character = segment.charAt(index);
      int closingIndex = character == '[' ? segment.indexOf(']', index + 2) : -1;
      if (character == '*') {
        // The earliest match of each literal run is sufficient, so atomic groups prevent
        // backtracking.
        regex.append(")(?>.*?");
      } else if (character == '?') {
        regex.append('.');
      } else if (closingIndex > 0) {
        String members = segment.substring(index + 1, closingIndex);
        if (!members.matches("(a-z|A-Z|0-9|\\w)++")) {
          return Pattern.compile(regex + ").*", Pattern.DOTALL);
        }
        regex.append('[').append(members).append(']');
        index = closingIndex;
      } else {
        char literal =
            character == '\\' && index + 1 < segment.length() ? segment.charAt(++index) : character;
        regex
            .append(literal < 128 && !Character.isLetterOrDigit(literal) ? "\\" : "")
            .append(literal);
      }
    }
    return Pattern.compile(regex + "\\z)", Pattern.DOTALL);
  }

  static boolean isGlob(String pattern) {
    int lastBracket = pattern.lastIndexOf(']');
    for (int index = 0; index < pattern.length(); index++) {
      char character = pattern.charAt(index);
      if (character == '\\') {
        index++;
      } else if (character == '*'
          || character == '?'
          || (character == '[' && lastBracket >= index + 2)) {
        return true;
      }
    }
    return false;
  }
}
