package dev.countersign.workspace.git;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The change of one ref, index entry or stash. An empty value means that it is absent. */
public record Transition(String name, String before, String after) {
  /** Returns the differences between two maps, in the order of their keys. */
  static List<Transition> listDifferences(Map<String, String> before, Map<String, String> after) {
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .map(name ->
            new Transition(name, before.getOrDefault(name, ""), after.getOrDefault(name, "")))
        .filter(transition -> !transition.before.equals(transition.after))
        .toList();
  }

  /** Returns the net effect of {@code first} followed by {@code second}. */
  static List<Transition> compose(List<Transition> first, List<Transition> second) {
    Map<String, Transition> combined = new LinkedHashMap<>();
    Stream.concat(first.stream(), second.stream())
        .forEach(next ->
            combined.merge(
                next.name,
                next,
                (earlier, later) -> new Transition(later.name, earlier.before, later.after)));
    return combined.values().stream()
        .filter(transition -> !transition.before.equals(transition.after))
        .toList();
  }

  /** Whether {@code current} has a value that is neither {@code before} nor {@code after}. */
  boolean conflictsWith(Map<String, String> current) {
    return !List.of(before, after).contains(current.getOrDefault(name, ""));
  }

  boolean isAppliedIn(Map<String, String> current) {
    return after.equals(current.getOrDefault(name, ""));
  }

  Transition reverse() {
    return new Transition(name, after, before);
  }
}
