package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads the staged files of earlier steps without changing the stage. */
public record StepSnapshots(Stage stage) {

  /**
   * Returns the steps since the last publish that changed a staged file, oldest first. Those that a
   * rewind abandoned are omitted.
   */
  public List<Checkpoint> listEffectiveSteps() {
    List<Checkpoint> steps = stage.getCheckpoints().listSteps();
    List<Checkpoint> effectiveSteps = new ArrayList<>();
    for (int index = steps.size() - 1;
        index >= 0 && steps.get(index).kind() != Checkpoint.Kind.PUBLISH;
        index = steps.get(index).parentStep()) {
      Checkpoint step = steps.get(index);
      if (step.kind() != Checkpoint.Kind.REWIND && !step.changes().isEmpty()) {
        effectiveSteps.add(step);
      }
    }
    return effectiveSteps.reversed();
  }

  /**
   * Returns the changes that were staged after {@code step}, merged with the files that the
   * developer has saved since. A file whose merge conflicts has the step's version.
   */
  public List<PathChange> computeChanges(int step) throws IOException {
    List<PathChange> changes = new ArrayList<>();
    for (PathChange change : stage.getCheckpoints().listStagedChanges(step)) {
      StageRebaser rebaser = StageRebaser.of(stage, change);
      changes.add(
          rebaser.saved().equals(change.before())
              ? change
              : new PathChange(
                  change.path(),
                  rebaser.saved(),
                  rebaser.computeCleanMerge().orElse(change.after())));
    }
    return changes;
  }
}
