package dev.countersign.action;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import org.apache.commons.lang3.ArrayUtils;

/** Finds several literals, each of at least two characters, in one pass over a text. */
public final class LiteralSet {
  private final String[][] literalsByPrefix = new String[1 << 10][0];
  private final boolean ignoresCase;

  public LiteralSet(List<String> literals, boolean ignoresCase) {
    this.ignoresCase = ignoresCase;
    for (String literal : literals) {
      int hash = hashPrefix(literal.charAt(0), literal.charAt(1));
      literalsByPrefix[hash] = ArrayUtils.add(literalsByPrefix[hash], literal);
    }
  }

  /** Returns the indexes of {@code text} at which a literal starts. */
  public BitSet findIndexes(String text) {
    var indexes = new BitSet();
    visitMatches(text, (_, index) -> indexes.set(index));
    return indexes;
  }

  /** Maps each literal that occurs in {@code text} to its number of occurrences. */
  public Map<String, Integer> countMatches(String text) {
    Map<String, Integer> counts = new HashMap<>();
    visitMatches(text, (literal, _) -> counts.merge(literal, 1, Integer::sum));
    return counts;
  }

  private void visitMatches(String text, ObjIntConsumer<String> visitor) {
    char[] characters = text.toCharArray();
    for (int index = 0; index + 1 < characters.length; index++) {
      for (String literal :
          literalsByPrefix[hashPrefix(characters[index], characters[index + 1])]) {
        if (text.regionMatches(ignoresCase, index, literal, 0, literal.length())) {
          visitor.accept(literal, index);
        }
      }
    }
  }

  /** The low five bits of an ASCII letter are the same in both cases. */
  private static int hashPrefix(char first, char second) {
    return (first & 31) << 5 | (second & 31);
  }
}
