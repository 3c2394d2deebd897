package dev.countersign.analysis;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Proposal;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.NetChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Derives file effects from the net change of a stage, which separates renames from deletions. */
public record NetChangeAnalyzer(Stage stage, FileEffectAnalyzer fileAnalyzer) {
  /** Returns the effects of publishing exactly {@code changes}. */
  public List<FileEffect> analyzePublish(List<PathChange> changes) throws IOException {
    NetChange netChange = NetChange.of(changes, stage.getBlobStore());
    List<FileEffect> effects = new ArrayList<>();
    for (PathChange change : changes) {
      effects.add(analyzeChange(change, netChange));
    }
    return effects;
  }

  /**
   * Returns the effects of staging {@code steps}. A step that removes or replaces the target of a
   * staged rename also deletes its source, so the result has an entry for that source too.
   */
  public Map<PathChange, FileEffect> analyzeSteps(List<PathChange> steps) throws IOException {
    NetChange current = stage.computeNetChange(List.of());
    NetChange next = stage.computeNetChange(steps);
    Map<PathChange, FileEffect> effects = new LinkedHashMap<>();
    for (PathChange step : steps) {
      effects.put(step, analyzeChange(step, next));
    }
    for (PathChange deletion : next.getDeletions()) {
      if (current.isRenamed(deletion.path())) {
        effects.put(deletion, analyzeChange(deletion, next));
      }
    }
    return effects;
  }

  /**
   * Returns the least that {@code proposal} can need before it is planned: deleting a file may turn
   * out to complete a rename.
   */
  public static List<Effect> getMinimumEffects(Proposal proposal, List<Effect> effects) {
    return proposal instanceof Proposal.DeleteFile
            && effects.getFirst() instanceof FileEffect target
            && target.location() == PathLocation.WORKSPACE
        ? List.of(FileEffectAnalyzer.withFlag(target, EffectFlag.RENAMED))
        : effects;
  }

  /** Corrects the {@code effects} of a file tool by the net change after its {@code step}. */
  public List<Effect> refineEffects(List<Effect> effects, PathChange step) throws IOException {
    Map<PathChange, FileEffect> netEffects = analyzeSteps(List.of(step));
    boolean renamed = requireNonNull(netEffects.remove(step)).hasFlag(EffectFlag.RENAMED);
    List<Effect> refined = new ArrayList<>();
    for (Effect effect : effects) {
      if (stage.wouldRestore(step) && effect instanceof FileEffect file && file.isModification()) {
        refined.add(FileEffectAnalyzer.withFlag(file, EffectFlag.DISPOSABLE));
        continue;
      }
      refined.add(
          renamed && effect instanceof FileEffect file && file.access() == FileAccess.DELETE
              ? FileEffectAnalyzer.withFlag(file, EffectFlag.RENAMED)
              : effect);
    }
    refined.addAll(netEffects.values());
    return refined;
  }

  private FileEffect analyzeChange(PathChange change, NetChange netChange) throws IOException {
    FileEffect effect = fileAnalyzer.analyzeObservedChange(change);
    return netChange.isRenamed(change.path())
        ? FileEffectAnalyzer.withFlag(effect, EffectFlag.RENAMED)
        : effect;
  }
}
