package dev.countersign.store.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.FieldDigest;
import dev.countersign.action.Verdict;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * Encodes facets as tokens that the full-text tokenizer does not split. The tokens are stored, so
 * they must not change.
 */
final class FacetTokens {
  /** Separates two paths, so that a phrase query cannot span both. */
  static final String PATH_SEPARATOR = "x";

  private FacetTokens() {}

  static String of(Verdict verdict) {
    return switch (verdict) {
      case ALLOW -> "VerdictALLOW";
      case ASK -> "VerdictASK";
      case DENY -> "VerdictDENY";
    };
  }

  static String of(SearchFacets.DecisionSource source) {
    return source.token;
  }

  static String of(SearchFacets.Operation operation) {
    return operation.token;
  }

  static String encodeWorkspace(String root) {
    return "w" + FieldDigest.of(List.of(root)).substring(0, 16);
  }

  /**
   * Returns one token for each segment of {@code path}. A segment's prefix encodes to its token's
   * prefix.
   */
  static String encodePath(String path) {
    return Arrays.stream(path.toLowerCase(Locale.ROOT).split("/"))
        .filter(segment -> !segment.isEmpty() && !segment.equals("."))
        .map(segment -> "p" + HexFormat.of().formatHex(segment.getBytes(UTF_8)))
        .collect(joining(" "));
  }
}
