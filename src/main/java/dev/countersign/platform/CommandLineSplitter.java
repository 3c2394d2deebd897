package dev.countersign.platform;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Splits a configured command line into arguments, without a shell. */
public final class CommandLineSplitter {
  private static final Pattern SHELL_WORD =
      Pattern.compile("(?:'[^']*+'|\"[^\"]*+\"|[^\\s'\"]++)++");
  private static final Pattern QUOTED_TEXT = Pattern.compile("'([^']*)'|\"([^\"]*)\"");

  private CommandLineSplitter() {}

  /**
   * Removes quotes and expands a leading {@code ~/} to {@code home}.
   *
   * @return empty if {@code commandLine} is blank, or has an unclosed quote or a NUL character
   */
  public static Optional<List<String>> splitArguments(String commandLine, Path home) {
    if (commandLine.isBlank()
        || commandLine.contains("\0")
        || !SHELL_WORD.matcher(commandLine).replaceAll("").isBlank()) {
      return Optional.empty();
    }
    return Optional.of(
        SHELL_WORD
            .matcher(commandLine)
            .results()
            .map(word -> QUOTED_TEXT.matcher(word.group()).replaceAll("$1$2"))
            .map(word -> word.startsWith("~/") ? home + word.substring(1) : word)
            .toList());
  }
}
