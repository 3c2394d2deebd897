package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.eclipse.jgit.ignore.FastIgnoreRule;
import org.jspecify.annotations.Nullable;

/** A list of path patterns in {@code .gitignore} syntax. */
public final class PathPatterns {
  private static final Pattern CLASS_OR_ESCAPE = Pattern.compile("[\\[\\\\]");
  private static final Pattern WILDCARD = Pattern.compile("[*?/!\\s]");

  public static final PathPatterns NONE = new PathPatterns(List.of());

  private final List<String> lines;
  private final List<CompiledPattern> reversedPatterns;

  /** The bigram mask of each reversed pattern's required literal. */
  private final long[] requiredBigramMasks;

  private @Nullable PathPatterns lowerCasePatterns;

  /** A pattern and a literal that every matching path contains, which is a fast prefilter. */
  private record CompiledPattern(String requiredLiteral, FastIgnoreRule rule) {
    CompiledPattern(String pattern) {
      this(
          Arrays.stream(WILDCARD.split(CLASS_OR_ESCAPE.split(pattern, 2)[0]))
              .max(Comparator.comparingInt(String::length))
              .orElse(""),
          new FastIgnoreRule(pattern));
    }
  }

  public PathPatterns(List<String> lines) {
    this.lines = List.copyOf(lines);
    this.reversedPatterns = lines.reversed().stream().map(CompiledPattern::new).toList();
    this.requiredBigramMasks =
        reversedPatterns.stream()
            .mapToLong(line -> computeBigramMask(line.requiredLiteral()))
            .toArray();
  }

  public List<String> lines() {
    return lines;
  }

  public boolean isEmpty() {
    return lines.isEmpty();
  }

  /**
   * Returns whether git would ignore {@code path}: a negated pattern has no effect below a matched
   * directory.
   */
  public boolean matchesWithAncestors(String path) {
    long bigramMask = isEmpty() ? 0 : computeBigramMask(path);
    if (findNextCandidate(0, bigramMask) < 0) {
      return false;
    }
    for (int slashIndex = path.indexOf('/', 1);
        slashIndex > 0;
        slashIndex = path.indexOf('/', slashIndex + 1)) {
      if (evaluateLastMatch(path.substring(0, slashIndex), bigramMask, true, true)) {
        return true;
      }
    }
    return evaluateLastMatch(path, bigramMask, false, true);
  }

  /**
   * Returns whether the last pattern matching {@code path} is positive, so every negation applies.
   * Used for allow lists.
   */
  public boolean matchesByLastPattern(String path) {
    return evaluateLastMatch(path, computeBigramMask(path), false, false);
  }

  /**
   * Returns whether git would ignore any name of {@code file}, using its file system's case
   * sensitivity.
   */
  public boolean matchesAnyName(Effect.FileEffect file) {
    boolean ignoreCase = file.flags().contains(EffectFlag.CASELESS);
    for (String name : file.listNames()) {
      if (matchesWithAncestors(name)
          || (ignoreCase && toLowerCase().matchesWithAncestors(name.toLowerCase(Locale.ROOT)))) {
        return true;
      }
    }
    return false;
  }

  static boolean anyMatchesFile(List<PathPatterns> lists, Effect.FileEffect file) {
    for (PathPatterns patterns : lists) {
      if (!patterns.isEmpty() && patterns.matchesAnyName(file)) {
        return true;
      }
    }
    return false;
  }

  /** Returns these patterns in lower case, for matching lower-case paths. */
  public PathPatterns toLowerCase() {
    if (lowerCasePatterns == null) {
      lowerCasePatterns =
          new PathPatterns(lines.stream().map(line -> line.toLowerCase(Locale.ROOT)).toList());
    }
    return lowerCasePatterns;
  }

  /**
   * Sets one bit for each pair of adjacent characters. The mask of {@code text} includes the mask
   * of every substring.
   */
  private static long computeBigramMask(String text) {
    long bits = 0;
    int previous = text.isEmpty() ? 0 : text.charAt(0);
    for (int index = 1; index < text.length(); index++) {
      char character = text.charAt(index);
      bits |= 1L << (previous * 11 + character);
      previous = character;
    }
    return bits;
  }

  /**
   * Returns the index of the next pattern that a path with {@code bigramMask} could match, or -1.
   */
  private int findNextCandidate(int startIndex, long bigramMask) {
    for (int index = startIndex; index < requiredBigramMasks.length; index++) {
      if ((requiredBigramMasks[index] & ~bigramMask) == 0) {
        return index;
      }
    }
    return -1;
  }

  private boolean evaluateLastMatch(
      String path, long bigramMask, boolean isDirectory, boolean wholePath) {
    for (int index = findNextCandidate(0, bigramMask);
        index >= 0;
        index = findNextCandidate(index + 1, bigramMask)) {
      CompiledPattern line = reversedPatterns.get(index);
      if (path.contains(line.requiredLiteral())
          && line.rule().isMatch(path, isDirectory, wholePath)) {
        return line.rule().getResult();
      }
    }
    return false;
  }
}
