package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.WordPart.ArraySubscript;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import dev.countersign.analysis.shell.WordPart.OpaqueExpansion;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code name=value}, or {@code name+=value} if {@code appends}. */
record AssignmentNode(String name, boolean appends, List<WordPart> value) {
  private static final Pattern PREFIX = Pattern.compile("([A-Za-z_]\\w*+)(\\+?)=");

  /** Returns the assignment that {@code word} spells, if it has that form. */
  static Optional<AssignmentNode> fromWord(WordNode word) {
    List<WordPart> parts = word.parts();
    if (parts.isEmpty() || !(parts.getFirst() instanceof LiteralText first) || first.quoted()) {
      return Optional.empty();
    }
    if (parts.size() > 2
        && parts.get(1) instanceof ArraySubscript
        && parts.get(2) instanceof LiteralText operator
        && !operator.quoted()
        && (operator.text().startsWith("=") || operator.text().startsWith("+="))) {
      return Optional.of(
          new AssignmentNode(first.text() + "[]", false, List.of(new OpaqueExpansion(parts))));
    }
    Matcher prefix = PREFIX.matcher(first.text());
    if (!prefix.lookingAt()) {
      return Optional.empty();
    }
    List<WordPart> value = new ArrayList<>(parts);
    value.set(0, new LiteralText(first.text().substring(prefix.end()), false));
    return Optional.of(new AssignmentNode(prefix.group(1), !prefix.group(2).isEmpty(), value));
  }
}
