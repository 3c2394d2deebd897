package dev.countersign.gateway.command;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.FileChange;
import dev.countersign.action.PathLocation;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.policy.Policy;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Lists the files that a command would delete, for its card. */
public record DeletionPreviewer(Stage stage, FileEffectAnalyzer fileAnalyzer, Policy policy) {
  /** Returns the deletions in {@code analysis}, with each file's current content. */
  public List<FileChange> previewDeletions(EffectAnalysis analysis) throws IOException {
    List<PathChange> deletions = new ArrayList<>();
    for (FileEffect file : analysis.getEffects(FileEffect.class)) {
      if (file.access() == FileAccess.DELETE
          && file.location() == PathLocation.WORKSPACE
          && !file.hasFlag(EffectFlag.DISPOSABLE)
          && !file.hasFlag(EffectFlag.RENAMED)
          && deletions.size() < policy.getLimits().maxFilesChanged()
          && stage
              .getView()
              .stat(fileAnalyzer.getAbsolutePath(file))
              .filter(entry ->
                  (entry.isRegularFile() || entry.isSymbolicLink())
                      && entry.size() <= policy.getLimits().maxFileBytes())
              .isPresent()) {
        deletions.add(
            new PathChange(
                file.path(), stage.captureCurrentVersion(file.path()), FileVersion.ABSENT));
      }
    }
    return new FileChangeFactory(stage).of(deletions);
  }
}
