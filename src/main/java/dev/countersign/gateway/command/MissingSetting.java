package dev.countersign.gateway.command;

import dev.countersign.policy.RuleFiles;
import java.util.List;
import java.util.regex.Pattern;

/**
 * An entry under {@code sandbox} that would supply something that a failed command lacked.
 *
 * @param key a key under {@code sandbox}, such as {@code env}
 * @param value one item of that key's list, or {@code true}
 */
public record MissingSetting(String key, String value) {
  /** Starts a note about a restriction that no setting lifts. */
  static final String ADVICE_PREFIX = "Sandbox restriction: ";

  private static final Pattern NOTE =
      Pattern.compile(
          "(?m)^The sandbox hides something that this needs\\. The developer can add (.+) to sandbox\\.(\\w+) in \\S+$");

  /** Returns the sentence that follows the command's output. */
  String formatNote() {
    return "The sandbox hides something that this needs. The developer can add %s to sandbox.%s in %s."
        .formatted(value, key, RuleFiles.CONSTRAINTS);
  }

  /** Returns the notes in a recorded {@code output} about restrictions that no setting lifts. */
  public static List<String> parseAdvice(String output) {
    return output
        .lines()
        .filter(line -> line.startsWith(ADVICE_PREFIX))
        .map(line -> line.substring(ADVICE_PREFIX.length()))
        .toList();
  }

  /** Returns the settings that the notes in a recorded {@code output} name. */
  public static List<MissingSetting> parseNotes(String output) {
    return NOTE.matcher(output)
        .results()
        .map(note -> new MissingSetting(note.group(2), note.group(1)))
        .distinct()
        .toList();
  }
}
