package dev.countersign.policy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Rejects patterns that name the workspace's files by an absolute path. Those files are matched by
 * their relative paths, so such a pattern would protect nothing.
 */
record AbsolutePatternValidator(Path workspaceRoot) {
  private static final Pattern ABSOLUTE_PATH =
      Pattern.compile("(?:[\\s'\"\\[,!~]|[A-Za-z]:)/[^/\\s]");
  private static final Pattern OTHER_MACHINE_PATH =
      Pattern.compile("~/.*|[A-Za-z]:/.*|/(?:home|Users)/[^/*]+/[^/*]+/.+");

  void validateFile(String file, String text) {
    if (!ABSOLUTE_PATH.matcher(text).find()) {
      return;
    }
    YamlValue document = YamlValue.parse(file, text);
    Stream.of("scope.*", "zones.*", "agents.*.scope.*")
        .flatMap(keys -> selectItems(document, List.of(keys.split("\\."))))
        .forEach(item -> validatePattern(item, true));
    selectItems(document, List.of("sandbox", "secrets"))
        .forEach(item -> validatePattern(item, !item.asString().startsWith("~/")));
    Stream.of("secrets", "rules.*.read", "rules.*.write")
        .flatMap(keys -> selectItems(document, List.of(keys.split("\\."))))
        .forEach(item -> validatePattern(item, false));
  }

  private static Stream<YamlValue> selectItems(YamlValue value, List<String> keys) {
    if (keys.isEmpty()) {
      return value.asList().stream();
    }
    return value.asList().stream()
        .flatMap(item -> item.asMap().entrySet().stream())
        .filter(entry ->
            keys.getFirst().equals(entry.getKey())
                || (keys.getFirst().equals("*")
                    && !Set.of("because", "examples", "not_examples").contains(entry.getKey())))
        .flatMap(entry -> selectItems(entry.getValue(), keys.subList(1, keys.size())));
  }

  private void validatePattern(YamlValue item, boolean isWorkspaceOnly) {
    String negation = item.asString().startsWith("!") ? "!" : "";
    String pattern = item.asString().substring(negation.length());
    Optional<String> relativePattern = findRelativePattern(pattern);
    if (relativePattern.isPresent()) {
      throw item.createError(
          "has the absolute path \"%s\", which matches no file. Patterns start at the workspace: write \"%s%s\"."
              .formatted(pattern, negation, relativePattern.get()));
    }
    if (isWorkspaceOnly
        && OTHER_MACHINE_PATH.matcher(pattern).matches()
        && !startsInWorkspace(pattern)) {
      throw item.createError(
          "has \"%s\", which is outside the workspace and matches no file. Write a path that starts at the workspace, or a read or write rule."
              .formatted(pattern));
    }
  }

  /**
   * Returns the part of {@code pattern} below the workspace, if a prefix of it is the workspace.
   */
  private Optional<String> findRelativePattern(String pattern) {
    String path = pattern.startsWith("~/") ? getHomeDirectory() + pattern.substring(1) : pattern;
    if (!path.matches("([A-Za-z]:)?/.+")) {
      return Optional.empty();
    }
    for (int end = path.length(); end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (isWorkspaceRoot(path.substring(0, end)) && !startsInWorkspace(path)) {
        return Optional.of(end >= path.length() - 1 ? "**" : path.substring(end));
      }
    }
    return Optional.empty();
  }

  /** A workspace at /app may have a directory app, for which /app/** is an ordinary pattern. */
  private boolean startsInWorkspace(String pattern) {
    String firstName = StringUtils.substringBefore(pattern.substring(1), '/');
    return pattern.startsWith("/")
        && firstName.matches("[\\w.-]+")
        && Files.exists(workspaceRoot.resolve(firstName));
  }

  private static String getHomeDirectory() {
    return System.getenv().getOrDefault("HOME", System.getProperty("user.home")).replace('\\', '/');
  }

  private boolean isWorkspaceRoot(String path) {
    try {
      return Files.isSameFile(Path.of(path), workspaceRoot);
    } catch (IOException | InvalidPathException _) {
      return false;
    }
  }
}
