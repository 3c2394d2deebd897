package dev.countersign.workspace.stage;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The change of one key of a map. A null value means that the key is absent. */
record Delta<T>(String path, @Nullable T before, @Nullable T after) {

  /** Returns the deltas that turn {@code before} into {@code after}. */
  static <T> List<Delta<T>> compareMaps(Map<String, T> before, Map<String, T> after) {
    return Stream.concat(
            before.entrySet().stream()
                .filter(entry -> !entry.getValue().equals(after.get(entry.getKey())))
                .map(Map.Entry::getKey),
            after.keySet().stream().filter(path -> !before.containsKey(path)))
        .sorted()
        .map(path -> new Delta<T>(path, before.get(path), after.get(path)))
        .toList();
  }

  /** Returns the deltas that undo the chronological {@code deltas}, sorted by path. */
  static <T> List<Delta<T>> invertAll(Stream<Delta<T>> deltas) {
    SortedMap<String, Delta<T>> inverses = new TreeMap<>();
    deltas.forEachOrdered(delta ->
        inverses.merge(
            delta.path(),
            new Delta<T>(delta.path(), delta.after(), delta.before()),
            (earlier, later) -> new Delta<T>(later.path(), later.before(), earlier.after())));
    return inverses.values().stream()
        .filter(delta -> !Objects.equals(delta.before(), delta.after()))
        .toList();
  }

  void applyTo(Map<String, T> map) {
    if (after == null) {
      map.remove(path);
    } else {
      map.put(path, after);
    }
  }
}
