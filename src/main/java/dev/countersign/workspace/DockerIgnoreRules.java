package dev.countersign.workspace;

import java.util.List;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/**
 * The patterns of a {@code .dockerignore} file. Unlike git's, each is relative to the context
 * directory.
 */
public final class DockerIgnoreRules {
  private final List<FastIgnoreRule> rules;

  public DockerIgnoreRules(String text) {
    rules =
        text.lines()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .map(line -> new FastIgnoreRule(line.replaceFirst("^(!?)(\\.?/)?", "$1/")))
            .toList();
  }

  /**
   * Tests whether the directory {@code path} is excluded, or all its entries are, as by {@code
   * dist/*}.
   */
  public boolean excludesDirectory(String path) {
    return rules.reversed().stream()
        .filter(rule -> rule.isMatch(path, true) || rule.isMatch(path + "/*", false))
        .findFirst()
        .map(FastIgnoreRule::getResult)
        .orElse(false);
  }
}
