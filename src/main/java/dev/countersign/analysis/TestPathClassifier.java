package dev.countersign.analysis;

import dev.countersign.policy.PathPatterns;
import java.util.stream.Stream;

/** Identifies tests and their data by path. */
public final class TestPathClassifier {
  private static final PathPatterns PATTERNS =
      new PathPatterns(
          TableResourceReader.readLines("test-paths.txt").stream()
              .flatMap(line -> Stream.of(line.split(" +")))
              .toList());

  private TestPathClassifier() {}

  public static boolean isTestPath(String path) {
    return PATTERNS.matchesWithAncestors(path);
  }
}
