package dev.countersign.platform;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.SystemUtils;

/**
 * Converts paths to and from the form with {@code /} that rules, cards and shells use. On Windows
 * it also handles Git Bash drive prefixes and ambiguous file names.
 */
public final class PortablePaths {
  private static final Pattern DRIVE = Pattern.compile("^/([a-zA-Z])(?:/|$)");

  /** Windows strips a trailing dot, and maps reserved names to devices. */
  private static final Pattern AMBIGUOUS_NAME =
      Pattern.compile(
          "(?i)(?!\\.\\.?$).*\\.|(CON|PRN|AUX|NUL|CON(IN|OUT)\\$|(COM|LPT)[0-9\u00B9\u00B2\u00B3]) *(\\..*)?");

  private PortablePaths() {}

  public static String of(Path path) {
    return path.toString().replace(File.separatorChar, '/');
  }

  /**
   * Resolves {@code text} against {@code directory}.
   *
   * @throws InvalidPathException if {@code text} is invalid, ambiguous or on a remote share
   */
  public static Path resolvePath(Path directory, String text) {
    if (!SystemUtils.IS_OS_WINDOWS) {
      return directory.resolve(text);
    }
    Path path = Path.of(DRIVE.matcher(text).replaceFirst("$1:/"));
    // Any access to a remote share would send it the user's credentials.
    if (path.toString().startsWith("\\\\")
        && !Objects.equals(path.getRoot(), directory.getRoot())) {
      throw new InvalidPathException(text, "It is on another machine");
    }
    if (isAmbiguous(of(path))) {
      throw new InvalidPathException(text, "Windows would take it for another file");
    }
    return path.getRoot() == null ? directory.resolve(path) : path.toAbsolutePath();
  }

  /** Tests whether this system could resolve a name in {@code path} to a different file. */
  public static boolean isAmbiguous(String path) {
    return SystemUtils.IS_OS_WINDOWS && isAmbiguousOnWindows(path);
  }

  /** Returns a regular expression for {@code absolutePath} as a shell command may spell it. */
  public static String toSpellingRegex(Path absolutePath) {
    String nativeSpelling = Pattern.quote(absolutePath.toString());
    return SystemUtils.IS_OS_WINDOWS
        ? nativeSpelling
            + "|(?i)[a-z]:?"
            + Pattern.quote(StringUtils.substringAfter(of(absolutePath), ':'))
        : nativeSpelling;
  }

  static boolean isAmbiguousOnWindows(String path) {
    return Arrays.stream(path.split("/")).anyMatch(AMBIGUOUS_NAME.asMatchPredicate());
  }

  /**
   * Parses an environment variable's {@code value}, which Windows allows to be quoted; empty if it
   * is invalid.
   */
  public static Optional<Path> parseVariable(String value) {
    try {
      return Optional.of(Path.of(StringUtils.strip(value, "\"")));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
