package dev.countersign.task;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.countersign.action.FileChange;
import dev.countersign.action.MergeConflict;
import dev.countersign.action.TaskEvent;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.ScratchFiles;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageRebaser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Emits the stage's contents whenever they change. */
public final class StageChangeNotifier {
  private final Stage stage;
  private final ConflictAttribution attribution;
  private final Consumer<TaskEvent> listener;
  private final FileChangeFactory changeFactory;
  private List<PathChange> emittedChanges = List.of();

  public StageChangeNotifier(
      Stage stage, ConflictAttribution attribution, Consumer<TaskEvent> listener) {
    this.attribution = attribution;
    this.stage = stage;
    this.listener = listener;
    this.changeFactory = new FileChangeFactory(stage);
  }

  boolean hasUnreportedChanges() {
    return !stage.getChanges().equals(emittedChanges);
  }

  void emitIfChanged() throws IOException {
    if (hasUnreportedChanges()) {
      emitState(List.of(), List.of());
    }
  }

  /** Also includes scratch paths and merge conflicts, which are slower to compute. */
  public TaskEvent.Staged emitFullState() throws IOException {
    List<String> conflicts =
        stage.getChanges().isEmpty() || stage.findAbandonedBranch().isPresent()
            ? List.of()
            : stage.detectConflicts();
    List<MergeConflict> mergeConflicts = new ArrayList<>();
    for (PathChange change : stage.getChanges()) {
      if (conflicts.contains(change.path())) {
        StageRebaser rebaser = StageRebaser.of(stage, change);
        mergeConflicts.add(
            new MergeConflict(
                FileChangeFactory.describeUnstaged(change, stage.getBlobStore()),
                FileChangeFactory.findBlobFile(rebaser.saved(), stage.getBlobStore()),
                rebaser.isLineMergeable(),
                attribution.findTaskTitle(change.path())));
      }
    }
    return emitState(
        stage.getChanges().isEmpty() ? List.of() : ScratchFiles.listScratchPaths(stage),
        mergeConflicts);
  }

  private TaskEvent.Staged emitState(List<String> scratch, List<MergeConflict> mergeConflicts)
      throws IOException {
    emittedChanges = stage.getChanges();
    List<FileChange> files = changeFactory.of(emittedChanges);
    var event =
        new TaskEvent.Staged(
            files, describeRenames(files), scratch, mergeConflicts, stage.getDirectory());
    listener.accept(event);
    return event;
  }

  private List<FileChange.Rename> describeRenames(List<FileChange> files) throws IOException {
    Map<String, FileChange> filesByPath =
        files.stream().collect(toMap(FileChange::path, file -> file));
    List<FileChange.Rename> renames = new ArrayList<>();
    for (var rename : stage.computeNetChange(List.of()).renames().entrySet()) {
      FileChange source = requireNonNull(filesByPath.get(rename.getKey()));
      FileChange target = requireNonNull(filesByPath.get(rename.getValue()));
      LineDiff diff =
          Objects.equals(source.before(), target.after())
              ? LineDiff.of(null, null)
              : LineDiff.of(source.before(), target.after());
      renames.add(
          new FileChange.Rename(
              source,
              new FileChange(
                  target.path(),
                  FileChange.Status.MODIFIED,
                  diff.countAddedLines(),
                  diff.countRemovedLines(),
                  target.notes(),
                  source.before(),
                  target.after(),
                  source.modeBefore(),
                  target.modeAfter())));
    }
    return renames;
  }
}
