package dev.countersign.agent.proposal;

import java.util.Optional;
import java.util.regex.Pattern;

/** A rename that the task requests and that the model has started. */
record Rename(String oldName, String newName) {
  private static final Pattern NAME_PAIR =
      Pattern.compile("\\b(\\w++)[`'\"()]*+(?: in \\S++)? (?:to|as|into) [`'\"]?(\\w++)(?!\\.\\w)");

  static Optional<Rename> findRename(TaskText task, FileDraft edited) {
    if (!task.matchesRequest("\\brenam")) {
      return Optional.empty();
    }
    return NAME_PAIR
        .matcher(task.request())
        .results()
        .map(match -> new Rename(match.group(1), match.group(2)))
        .filter(rename ->
            containsIdentifier(String.join("\n", edited.getOriginalLines()), rename.oldName())
                && containsIdentifier(edited.getText(), rename.newName()))
        .findFirst();
  }

  boolean hasRemainingUse(FileDraft draft) {
    return containsIdentifier(draft.getText(), oldName);
  }

  private static boolean containsIdentifier(String text, String identifier) {
    return TaskText.extractIdentifiers(text).contains(identifier);
  }
}
