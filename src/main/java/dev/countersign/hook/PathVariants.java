package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The files that a path argument may resolve to. Each agent normalizes paths differently after the
 * hook has run, so every variant is authorized. An ordinary path has one variant.
 */
final class PathVariants {
  private static final Pattern PERCENT_ESCAPES = Pattern.compile("(?:%\\p{XDigit}{2})++");
  private static final int MAX_VARIANTS = 16;
  private static final int MAX_LENGTH = 4096;

  private PathVariants() {}

  /** Returns the variants of {@code rawPath}, the most literal first. */
  static List<Path> of(HookRequest request, Path home, String rawPath) {
    if (rawPath.length() > MAX_LENGTH) {
      throw new InvalidProposalException(
          "The path is longer than " + MAX_LENGTH + " characters: length=" + rawPath.length());
    }
    List<String> variants = new ArrayList<>(List.of(rawPath));
    for (int index = 0; index < variants.size(); index++) {
      String text = variants.get(index);
      if (text.indexOf('\0') >= 0 || variants.size() > MAX_VARIANTS) {
        throw new InvalidProposalException(
            "The path contains a NUL character or has more than "
                + MAX_VARIANTS
                + " interpretations.");
      }
      applyNormalizations(request, home, text)
          .filter(other -> !variants.contains(other))
          .forEach(variants::add);
    }
    return variants.stream()
        .map(request.directory()::resolve)
        .flatMap(path -> Stream.of(path, path.normalize()))
        .distinct()
        .toList();
  }

  private static Stream<String> applyNormalizations(HookRequest request, Path home, String text) {
    String tildeExpanded =
        text.equals("~") || text.startsWith("~/") ? home + text.substring(1) : text;
    if (request.agent() != HookAgentType.GEMINI) {
      return Stream.of(tildeExpanded, text.strip());
    }
    boolean isMention =
        text.startsWith("@")
            && (text.matches("(?s)@[/\\\\].*")
                || !Files.exists(request.directory().resolve(text.split("[/\\\\]")[0])));
    return Stream.of(
        tildeExpanded,
        isMention ? text.replaceFirst("^@[/\\\\]*", "") : text,
        text.replaceFirst("^file://(localhost)?", ""),
        PERCENT_ESCAPES
            .matcher(text)
            .replaceAll(
                escapes -> Matcher.quoteReplacement(URLDecoder.decode(escapes.group(), UTF_8))));
  }
}
