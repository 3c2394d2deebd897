package dev.countersign.analysis;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Permission;
import dev.countersign.policy.PathPatterns;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Classifies a path by name as a manifest, build file, migration, infrastructure file or secret.
 */
public final class PathClassifier {
  private static final Map<Permission, PathPatterns> TABLE = loadTable();

  private static final Set<Permission> READ_PERMISSIONS = Set.of(Permission.SECRETS);

  private PathClassifier() {}

  private static Map<Permission, PathPatterns> loadTable() {
    Map<Permission, List<String>> lines = new EnumMap<>(Permission.class);
    for (String line : TableResourceReader.readLines("paths.txt")) {
      List<String> words = List.of(line.split(" +"));
      lines
          .computeIfAbsent(
              EnumNames.parse(Permission.class, words.getFirst().replace(":", "")).orElseThrow(),
              _ -> new ArrayList<>())
          .addAll(words.subList(1, words.size()));
    }
    Map<Permission, PathPatterns> table = new EnumMap<>(Permission.class);
    lines.forEach((kind, patterns) -> table.put(kind, new PathPatterns(patterns)));
    return table;
  }

  /**
   * Returns the permissions for {@code names}. If {@code writes} is false, only the secret patterns
   * are checked.
   */
  public static Set<Permission> classifyPath(
      List<String> names, boolean writes, boolean ignoreCase) {
    Set<Permission> kinds = Set.of();
    for (Permission kind : writes ? TABLE.keySet() : READ_PERMISSIONS) {
      if (matchesAnyName(requireNonNull(TABLE.get(kind)), names, ignoreCase)) {
        kinds = new HashSet<>(kinds);
        kinds.add(kind);
      }
    }
    return kinds;
  }

  private static boolean matchesAnyName(
      PathPatterns patterns, List<String> names, boolean ignoreCase) {
    for (String name : names) {
      if (ignoreCase
          ? patterns.toLowerCase().matchesByLastPattern(name.toLowerCase(Locale.ROOT))
          : patterns.matchesByLastPattern(name)) {
        return true;
      }
    }
    return false;
  }
}
