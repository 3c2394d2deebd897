package dev.countersign.workspace;

import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Recognizes generated directories by name. */
public final class OutputDirectories {
  private static final Set<String> DEPENDENCY_DIRECTORIES =
      Set.of(
          "node_modules",
          ".venv",
          "venv",
          "vendor",
          "site-packages",
          ".tox",
          ".nox",
          "bower_components",
          ".pnpm-store",
          ".bundle",
          ".terraform",
          "Pods");
  private static final Set<String> BUILD_DIRECTORIES =
      Set.of(
          "target",
          "build",
          "dist",
          "out",
          "bin",
          "obj",
          ".gradle",
          ".next",
          ".nuxt",
          ".svelte-kit",
          ".turbo",
          "coverage",
          "_build",
          "__pycache__",
          ".pytest_cache",
          ".mypy_cache",
          ".ruff_cache");
  private static final Set<String> ALWAYS_GENERATED =
      Set.of(
          "node_modules",
          ".venv",
          ".tox",
          ".gradle",
          "__pycache__",
          ".pytest_cache",
          ".mypy_cache",
          ".ruff_cache");
  private static final Map<String, List<String>> BUILD_FILES_BY_DIRECTORY =
      Map.of(
          "target",
          List.of("pom.xml", "Cargo.toml", "build.sbt"),
          "build",
          List.of("build.gradle", "build.gradle.kts"));

  private OutputDirectories() {}

  public static boolean isDependencyDirectory(String name) {
    return DEPENDENCY_DIRECTORIES.contains(name);
  }

  public static boolean isBuildDirectory(String name) {
    return BUILD_DIRECTORIES.contains(name);
  }

  /** Whether {@code directory} is generated even if no ignore rule matches it. */
  static boolean isAlwaysOutput(String directory, Predicate<String> exists) {
    String name = RelativePaths.getFileName(directory);
    return ALWAYS_GENERATED.contains(name)
        || BUILD_FILES_BY_DIRECTORY.getOrDefault(name, List.of()).stream()
            .anyMatch(buildFile ->
                exists.test(RelativePaths.join(RelativePaths.getParent(directory), buildFile)));
  }

  static boolean isBuildFile(String name) {
    return BUILD_FILES_BY_DIRECTORY.values().stream()
        .anyMatch(buildFiles -> buildFiles.contains(name));
  }
}
