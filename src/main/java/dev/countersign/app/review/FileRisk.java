package dev.countersign.app.review;

import dev.countersign.action.FileChange;
import dev.countersign.action.Permission;
import dev.countersign.analysis.PathClassifier;
import dev.countersign.workspace.diff.LineDiff;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** A reason to review a file before the others, the most serious first. */
public enum FileRisk {
  SECRETS,
  FLAGGED,
  UNPLANNED,
  INFRASTRUCTURE,
  MIGRATIONS,
  DEPENDENCIES,
  BUILD_CONFIG,
  DELETED;

  private static final Set<String> HARMLESS_NOTES =
      Set.of(LineDiff.ONLY_LINE_ENDINGS, LineDiff.BINARY_FILE);

  /** Returns the risks of {@code file}, in order. */
  public static List<FileRisk> listRisks(FileChange file, boolean unplanned) {
    Set<FileRisk> risks = EnumSet.noneOf(FileRisk.class);
    for (Permission kind : PathClassifier.classifyPath(List.of(file.path()), true, false)) {
      risks.addAll(
          switch (kind) {
            case SECRETS -> Set.of(SECRETS);
            case INFRASTRUCTURE -> Set.of(INFRASTRUCTURE);
            case MIGRATIONS -> Set.of(MIGRATIONS);
            case DEPENDENCIES -> Set.of(DEPENDENCIES);
            case BUILD_CONFIG -> Set.of(BUILD_CONFIG);
            default -> Set.of();
          });
    }
    if (!HARMLESS_NOTES.containsAll(file.notes())) {
      risks.add(FLAGGED);
    }
    if (unplanned) {
      risks.add(UNPLANNED);
    }
    if (file.status() == FileChange.Status.DELETED) {
      risks.add(DELETED);
    }
    return List.copyOf(risks);
  }
}
