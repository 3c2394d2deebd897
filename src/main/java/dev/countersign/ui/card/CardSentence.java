package dev.countersign.ui.card;

import dev.countersign.action.Card;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/**
 * Derives one sentence on what a card would allow, from its effects and never from the agent's
 * reason.
 */
final class CardSentence {
  private static final int MAX_MANIFEST_BYTES = 200_000;
  private static final int MAX_PATH_LENGTH = 48;

  /** By file name, a dependency declaration. Group 1 and 2 are its name and group 3 its version. */
  private static final Map<String, Pattern> DECLARATIONS =
      Map.of(
          "pom.xml",
              Pattern.compile(
                  "<dependency>\\s*<groupId>([^<]+)</groupId>\\s*<artifactId>([^<]+)</artifactId>\\s*(?:<version>([^<]+)</version>\\s*)?(?:<scope>test</scope>\\s*)?</dependency>"),
          "build.gradle",
              Pattern.compile(
                  "(?m)^[ \\t]*\\w+[ (]*['\"]([\\w.-]+):([\\w.-]+)(?::([\\w.+-]+))?['\"]\\)?"),
          "package.json",
              Pattern.compile("\"(?!version\")([@\\w./-]+)()\":\\s*\"([~^]?\\d[\\w.+-]*)\",?"),
          "requirements.txt", Pattern.compile("(?m)^(\\w[\\w.-]*)()(?:==([\\w.]+))?$"));

  private CardSentence() {}

  static String describeCard(Card card) {
    if (card.command() != null) {
      String command =
          StringUtils.abbreviate(ControlFactory.abbreviateToFirstLine(card.command()), 70);
      return card.destructive() && !card.paths().isEmpty()
          ? UiMessages.get("sentence.runDestructive", command, formatNames(card.paths()))
          : card.network().isEmpty()
              ? UiMessages.get("sentence.run", command)
              : UiMessages.get("sentence.runNetwork", command, formatNames(card.network()));
    }
    if (card.files().size() == 1) {
      FileChange file = card.files().getFirst();
      return describeDependencies(file)
          .orElseGet(() ->
              UiMessages.get(
                  "sentence." + EnumNames.of(file.status()),
                  abbreviatePath(file.path()),
                  file.added(),
                  file.removed()));
    }
    List<String> subjects =
        Stream.of(card.paths(), card.network(), card.credentials())
            .flatMap(List::stream)
            .distinct()
            .toList();
    return subjects.isEmpty() ? card.title() : card.title() + ": " + formatNames(subjects);
  }

  /** Omits leading directories of a long path, which the card's Path field displays in full. */
  private static String abbreviatePath(String path) {
    int separatorIndex = path.indexOf('/', path.length() - MAX_PATH_LENGTH);
    return path.length() <= MAX_PATH_LENGTH || !path.contains("/")
        ? path
        : "\u2026" + path.substring(separatorIndex < 0 ? path.lastIndexOf('/') : separatorIndex);
  }

  private static String formatNames(List<String> names) {
    return TextSanitizer.abbreviateList(names, 2);
  }

  /** Returns empty unless {@code file} is a manifest in which only dependencies change. */
  private static Optional<String> describeDependencies(FileChange file) {
    Pattern pattern =
        DECLARATIONS.get(Strings.CS.removeEnd(RelativePaths.getFileName(file.path()), ".kts"));
    String before = pattern == null ? null : readManifest(file.before());
    String after = pattern == null ? null : readManifest(file.after());
    if (pattern == null
        || before == null
        || after == null
        || !removeDeclarations(pattern, before).equals(removeDeclarations(pattern, after))) {
      return Optional.empty();
    }
    List<String> added =
        subtractAll(listDependencies(pattern, after), listDependencies(pattern, before));
    List<String> removed =
        subtractAll(listDependencies(pattern, before), listDependencies(pattern, after));
    return added.isEmpty() && removed.isEmpty()
        ? Optional.empty()
        : Optional.of(
            UiMessages.get(
                removed.isEmpty()
                    ? "sentence.addDependency"
                    : added.isEmpty() ? "sentence.removeDependency" : "sentence.replaceDependency",
                file.path(),
                formatNames(added),
                formatNames(removed)));
  }

  private static List<String> subtractAll(List<String> values, List<String> subtracted) {
    List<String> remaining = new ArrayList<>(values);
    subtracted.forEach(remaining::remove);
    return remaining;
  }

  private static String removeDeclarations(Pattern pattern, String manifest) {
    return pattern.matcher(manifest).replaceAll("").replaceAll("\\s|</?dependencies>", "");
  }

  private static List<String> listDependencies(Pattern pattern, String manifest) {
    return pattern
        .matcher(manifest)
        .results()
        .map(match ->
            match.group(1)
                + (match.group(2).isEmpty() ? "" : ":" + match.group(2))
                + (match.group(3) == null ? "" : " " + match.group(3)))
        .toList();
  }

  private static @Nullable String readManifest(@Nullable Path file) {
    try {
      return file == null || Files.size(file) > MAX_MANIFEST_BYTES ? null : Files.readString(file);
    } catch (IOException e) {
      // The sentence then gives the line counts, and the diff reports a file that it cannot read.
      return null;
    }
  }
}
