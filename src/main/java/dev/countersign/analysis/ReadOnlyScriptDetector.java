package dev.countersign.analysis;

import static java.util.stream.Collectors.joining;

import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Detects read-only scripts for programs such as sed, awk and jq. An unrecognized script is not
 * read-only.
 */
final class ReadOnlyScriptDetector {
  private static final int MAX_LENGTH = 500;
  private static final String SED_ADDRESS =
      "(?:[0-9]+(?:~[0-9]+)?|\\$|/" + buildSedRegex("/") + "/I?)";
  private static final String SED_SUBSTITUTION =
      Stream.of("/", "\\|", "#", ",", ":", "@")
          .map(delimiter ->
              delimiter
                  + buildSedRegex(delimiter)
                  + delimiter
                  + "(?:[^\\\\\\n"
                  + delimiter
                  + "]|\\\\.)*+"
                  + delimiter)
          .collect(joining("|", "s(?:", ")[gpiImM0-9]*"));
  private static final Pattern SED =
      Pattern.compile(
          "(?:[\\s;]*+(?:"
              + SED_ADDRESS
              + "(?:, ?(?:"
              + SED_ADDRESS
              + "|\\+[0-9]+))?)? *!? *(?:\\{|(?:[pdqQnNPDhHgGxl=}]|"
              + SED_SUBSTITUTION
              + ") *(?=[;}\\n]|$)))*+[\\s;]*");
  private static final Pattern AWK_SIDE_EFFECTS =
      Pattern.compile(
          "system|getline|ENVIRON|ARGV|SYMTAB|BEGINFILE|@|\\\\\\n|print.*[>|]", Pattern.DOTALL);
  private static final Pattern JQ_SIDE_EFFECTS =
      Pattern.compile("(?<![.\\w])env\\b|\\$ *ENV|import|include");

  private static final Pattern PRINTF_ASSIGNMENT = Pattern.compile("%[^a-zA-Z%]*+[hjlLtz]*+n");

  private ReadOnlyScriptDetector() {}

  /**
   * Never matches a bracket expression containing {@code delimiter}, which sed implementations
   * parse differently.
   */
  private static String buildSedRegex(String delimiter) {
    return "(?:[^\\\\\\n\\["
        + delimiter
        + "]|\\\\.|\\[\\^?+(?:\\[:[a-z]+:]|[^\\]\\[\\\\\\n"
        + delimiter
        + "])++])*+";
  }

  static boolean isReadOnly(String language, String script) {
    boolean withinLengthLimit = script.length() <= MAX_LENGTH;
    return switch (language) {
      case "printf" -> !PRINTF_ASSIGNMENT.matcher(script).find();
      case "sed" -> withinLengthLimit && SED.matcher(script).matches();
      case "awk" -> withinLengthLimit && !AWK_SIDE_EFFECTS.matcher(script).find();
      case "jq" -> withinLengthLimit && !JQ_SIDE_EFFECTS.matcher(script).find();
      case "date" -> script.startsWith("+");
      case "set" -> Set.of("pipefail", "errexit", "nounset").contains(script);
      default -> false;
    };
  }
}
