package dev.countersign.task;

import dev.countersign.action.FileChange;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.List;

/** Formats changes as a size-limited patch that omits hidden files and redacts secrets. */
record HistoryPatchFormatter(
    Stage stage, FileEffectAnalyzer fileAnalyzer, SecretRedactor redactor) {
  private static final int MAX_PATCH_LENGTH = 200_000;
  private static final int MAX_SECRET_LENGTH = 100_000;

  String formatPatch(List<FileChange> described) throws IOException {
    var patch = new StringBuilder();
    for (FileChange file : described) {
      if (patch.length() < MAX_PATCH_LENGTH
          && !fileAnalyzer.isHidden(stage.getWorkspace().getRoot().resolve(file.path()))) {
        patch
            .append("--- a/")
            .append(file.path())
            .append("\n+++ b/")
            .append(file.path())
            .append('\n')
            .append(LineDiff.of(file.before(), file.after()).formatPatch());
      }
    }
    boolean isCut = patch.length() > MAX_PATCH_LENGTH + 2 * MAX_SECRET_LENGTH;
    String masked =
        redactor.redactText(
            isCut
                ? patch.substring(0, MAX_PATCH_LENGTH + 2 * MAX_SECRET_LENGTH)
                : patch.toString());
    // The cut may split a secret, whose first part is then not masked.
    return masked.substring(
        0, Math.clamp(masked.length() - (isCut ? MAX_SECRET_LENGTH : 0), 0, MAX_PATCH_LENGTH));
  }
}
