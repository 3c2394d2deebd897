package dev.countersign.platform;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import org.apache.commons.lang3.SystemUtils;

/**
 * The user's home directory and environment variables, injected so that tests can replace them.
 *
 * @param data the real path of Countersign's data directory
 */
public record HostEnvironment(Path home, Path data, Map<String, String> environment) {

  public HostEnvironment {
    // Variable names are case-insensitive on Windows.
    Map<String, String> variables =
        new TreeMap<>(
            SystemUtils.IS_OS_WINDOWS
                ? String.CASE_INSENSITIVE_ORDER
                : Comparator.<String>naturalOrder());
    variables.putAll(environment);
    environment = Collections.unmodifiableMap(variables);
  }

  public DataDirectory getDataDirectory() {
    return new DataDirectory(data);
  }

  /**
   * Returns the absolute path in a setting's {@code value}, which may start at the home directory.
   */
  public Optional<Path> expandPath(String value) {
    return PortablePaths.parseVariable(
            value.replaceFirst(
                "^(~|\\$\\{(user\\.home|(env\\.)?HOME)})(?=/|$)",
                Matcher.quoteReplacement(home.toString())))
        .filter(Path::isAbsolute);
  }

  public List<Path> getSearchPath() {
    return Arrays.stream(
            environment
                .getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin")
                .split(File.pathSeparator))
        .flatMap(directory -> PortablePaths.parseVariable(directory).stream())
        .filter(Path::isAbsolute)
        .toList();
  }

  /**
   * Finds {@code name} on the PATH, excluding {@code workspace}, which an agent may have modified.
   */
  public Optional<Path> findProgram(String name, Path workspace) throws IOException {
    for (Path directory : getSearchPath()) {
      Path candidate =
          directory.resolve(
              SystemUtils.IS_OS_WINDOWS ? name.replaceFirst("(?i)(\\.exe)?$", ".exe") : name);
      if (Files.isRegularFile(candidate)
          && Files.isExecutable(candidate)
          && !directory.toRealPath().startsWith(workspace)
          && !candidate.toRealPath().startsWith(workspace)) {
        return Optional.of(candidate);
      }
    }
    return Optional.empty();
  }
}
