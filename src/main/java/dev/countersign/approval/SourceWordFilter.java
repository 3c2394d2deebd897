package dev.countersign.approval;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.secrets.SettingsFiles;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Tests whether a word is a name in the project: it occurs in a path, or as an identifier in
 * source.
 */
record SourceWordFilter(Workspace workspace, WorkspaceScanner scanner)
    implements Predicate<String> {
  private static final int MAX_WORD_LENGTH = 15;
  private static final int MAX_FILES = 300;
  private static final int MAX_FILE_BYTES = 64 * 1024;
  private static final Pattern SOURCE_FILE =
      Pattern.compile(
          ".*\\.(?:java|kts?|scala|gradle|[cm]?[jt]sx?|py|go|rs|rb|php|cs|[ch]|cpp|swift|sql)|(?:.*/)?(?:pom\\.xml|package\\.json)");

  @Override
  public boolean test(String word) {
    return scanner.streamScannedPaths().anyMatch(path -> containsWord(path, word))
        || (word.length() <= MAX_WORD_LENGTH
            && scanner
                .streamScannedPaths()
                .filter(SOURCE_FILE.asMatchPredicate())
                .filter(path ->
                    !SettingsFiles.isSettingsFile(path) && !workspace.isScratch(path, false))
                .limit(MAX_FILES)
                .anyMatch(
                    path -> containsWord(readSource(workspace.getRoot().resolve(path)), word)));
  }

  /** After a quote, a colon or an equals sign, the word may be the password itself. */
  private static boolean containsWord(String text, String word) {
    return text.contains(word)
        && Pattern.compile("(?<![A-Za-z0-9\"'`:=])" + Pattern.quote(word) + "(?![a-z0-9])")
            .matcher(text)
            .find();
  }

  private static String readSource(Path file) {
    try {
      return Files.size(file) <= MAX_FILE_BYTES ? Files.readString(file, ISO_8859_1) : "";
    } catch (IOException e) {
      LoggerFactory.getLogger(SourceWordFilter.class).debug("Reading a source file failed", e);
      return "";
    }
  }
}
