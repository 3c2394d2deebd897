package dev.countersign.ui.diff;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.app.review.ChangeFingerprints;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.workspace.diff.DiffRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/** The displayed file, its rows, and the user's decisions on its hunks and lines. */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
public final class DiffViewModel {
  /**
   * A file to display.
   *
   * @param state the status text next to the path
   * @param staged if true, the new version is the staged one, and its lines can be commented on
   * @param incremental if true, the old version is that of the last review; these hunks are not the
   *     staged ones, so they cannot be rejected
   */
  public record DiffInput(
      FileChange file, String state, boolean staged, boolean renamed, boolean incremental) {
    public DiffInput(FileChange file, String state, boolean staged, boolean renamed) {
      this(file, state, staged, renamed, false);
    }
  }

  /** The selected characters of one line, as offsets in its display text. */
  record TextSelection(DiffRow.SourceLine line, int start, int end) {}

  final BooleanProperty unified = new SimpleBooleanProperty();
  final StringProperty searchTerm = new SimpleStringProperty("");
  final DoubleProperty width = new SimpleDoubleProperty();
  final ObjectProperty<@Nullable FileDiffModel> fileDiff = new SimpleObjectProperty<>();
  final ObjectProperty<@Nullable DiffGeometry> geometry = new SimpleObjectProperty<>();
  final ObjectProperty<List<DisplayRow>> rows = new SimpleObjectProperty<>(List.of());
  final ObjectProperty<@Nullable TextSelection> textSelection = new SimpleObjectProperty<>();

  /** The comment whose editor is open. A new comment has no text. */
  final ObjectProperty<ReviewAnnotations.@Nullable Comment> editedComment =
      new SimpleObjectProperty<>();

  /** Incremented to re-render the cells when the rows are unchanged. */
  final IntegerProperty renderVersion = new SimpleIntegerProperty();

  final BackgroundTask loadTask = new BackgroundTask();
  final ObservableValue<@Nullable DiffInput> input;
  final ReviewAnnotations annotations;
  final HunkSteps hunkSteps;

  private final ObservableValue<Boolean> revisable;
  private List<DiffRow> diffRows = new ArrayList<>();

  /** Computed on first use, so that the first paint does not wait for them. */
  private @Nullable List<String> hunkFingerprints;

  /**
   * Creates the view model.
   *
   * @param revisable whether the user can currently modify the stage
   */
  public DiffViewModel(
      ObservableValue<@Nullable DiffInput> input,
      ObservableValue<Boolean> revisable,
      ReviewAnnotations annotations,
      HunkSteps hunkSteps) {
    this.hunkSteps = hunkSteps;
    this.input = input;
    this.revisable = revisable;
    this.annotations = annotations;
    Stream.of(
            searchTerm,
            textSelection,
            revisable,
            annotations.rejectedProperty(),
            annotations.getViewedMarks().fingerprintsProperty(),
            hunkSteps.steps)
        .forEach(value -> value.subscribe((_, _) -> renderVersion.set(renderVersion.get() + 1)));
    Stream.of(width, hunkSteps.steps)
        .forEach(value ->
            value.subscribe((_, _) -> {
              if (fileDiff.get() instanceof FileDiffModel model
                  && !computeGeometry(model).equals(geometry.get())) {
                layOutRows();
              }
            }));
    annotations.getComments().subscribe(this::layOutRows);
    editedComment.subscribe((_, _) -> layOutRows());
    unified.subscribe((_, _) -> rebuildDiffRows());
    input.subscribe(_ -> loadDiff());
  }

  private void loadDiff() {
    DiffInput current = input.getValue();
    fileDiff.set(null);
    hunkFingerprints = null;
    diffRows = new ArrayList<>();
    textSelection.set(null);
    rows.set(List.of());
    loadTask.run(
        () ->
            current == null
                ? Optional.<FileDiffModel>empty()
                : Optional.of(FileDiffModel.of(current.file())),
        loaded ->
            loaded.ifPresent(model -> {
              if (requireNonNull(current).staged()) {
                annotations.relocateComments(model.file().path(), model.diff().getLines(false));
              }
              fileDiff.set(model);
              rebuildDiffRows();
            }));
  }

  private void rebuildDiffRows() {
    if (fileDiff.get() instanceof FileDiffModel model) {
      diffRows = new ArrayList<>(model.diff().buildRows(unified.get()));
      List<ReviewAnnotations.Comment> comments = listComments();
      if (!comments.isEmpty()) {
        unfoldRows(lines -> comments.stream().anyMatch(comment -> comment.isAttachedTo(lines)));
      }
      layOutRows();
    }
  }

  private DiffGeometry computeGeometry(FileDiffModel model) {
    return DiffGeometry.of(
        model,
        unified.get(),
        width.get(),
        (hasStagedHunks() ? DiffGeometry.VIEWED_MARK_WIDTH : 0)
            + (hasHunkSteps() ? DiffGeometry.STEP_LINK_WIDTH : 0));
  }

  private void layOutRows() {
    if (fileDiff.get() instanceof FileDiffModel model) {
      DiffGeometry newGeometry = computeGeometry(model);
      geometry.set(newGeometry);
      rows.set(
          new DisplayRowBuilder(newGeometry, listComments(), editedComment.get())
              .buildRows(diffRows));
      renderVersion.set(renderVersion.get() + 1);
    }
  }

  private List<ReviewAnnotations.Comment> listComments() {
    return input.getValue() instanceof DiffInput current && current.staged()
        ? annotations.getComments().stream()
            .filter(comment ->
                comment.path().equals(current.file().path())
                    && !(comment.old() && current.incremental()))
            .toList()
        : List.of();
  }

  /** Expands the folds that contain a line for which {@code condition} holds. */
  void expandFolds(Predicate<DiffRow.LinePair> condition) {
    if (unfoldRows(condition)) {
      layOutRows();
    }
  }

  private boolean unfoldRows(Predicate<DiffRow.LinePair> condition) {
    List<DiffRow> expanded = new ArrayList<>();
    for (DiffRow row : diffRows) {
      if (row instanceof DiffRow.CollapsedRows fold
          && fold.getRows().stream().map(DiffRow.LinePair.class::cast).anyMatch(condition)) {
        expanded.addAll(fold.getRows());
      } else {
        expanded.add(row);
      }
    }
    boolean changed = expanded.size() != diffRows.size();
    diffRows = expanded;
    return changed;
  }

  void expandFold(DiffRow.CollapsedRows fold) {
    int index = diffRows.indexOf(fold);
    if (index >= 0) {
      diffRows.remove(index);
      diffRows.addAll(index, fold.getRows());
      layOutRows();
    }
  }

  boolean isAnnotatable() {
    return revisable.getValue()
        && input.getValue() instanceof DiffInput current
        && current.staged();
  }

  /** Whether the displayed hunks are those of the staged change. */
  boolean hasStagedHunks() {
    return input.getValue() instanceof DiffInput current
        && current.staged()
        && !current.incremental();
  }

  boolean hasHunkSteps() {
    return hasStagedHunks() && !hunkSteps.steps.get().isEmpty();
  }

  boolean canRejectHunks() {
    return isAnnotatable() && hasStagedHunks();
  }

  boolean isRejected(DiffRow.LinePair lines) {
    return lines.isChanged()
        && hasStagedHunks()
        && fileDiff.get() instanceof FileDiffModel model
        && (annotations.isFileRejected(model.file())
            || annotations.getRejectedHunks(model.file()).contains(lines.hunk()));
  }

  void toggleRejected(DiffRow.LinePair lines) {
    if (canRejectHunks() && lines.isChanged() && fileDiff.get() instanceof FileDiffModel model) {
      FileChange file = model.file();
      annotations.toggleHunk(
          file,
          lines.hunk(),
          model.diff().countHunks(),
          !model.hasTwoSides()
              || new ReviewAction.RejectChange(file, Set.of(lines.hunk())).coversWholeFile()
              || (file.modeBefore() == file.modeAfter()
                  && !requireNonNull(input.getValue()).renamed()));
    }
  }

  boolean isViewed(DiffRow.LinePair lines) {
    if (lines.isChanged() && hasStagedHunks() && fileDiff.get() instanceof FileDiffModel model) {
      Set<String> marks = annotations.getViewedMarks().getFingerprints(model.file());
      return !marks.isEmpty()
          && (annotations.getViewedMarks().isViewed(model.file())
              || marks.contains(getHunkFingerprints(model).get(lines.hunk())));
    }
    return false;
  }

  void toggleViewed(DiffRow.LinePair lines) {
    if (lines.isChanged() && hasStagedHunks() && fileDiff.get() instanceof FileDiffModel model) {
      annotations
          .getViewedMarks()
          .toggleHunk(model.file(), getHunkFingerprints(model), lines.hunk());
    }
  }

  private List<String> getHunkFingerprints(FileDiffModel model) {
    if (hunkFingerprints == null) {
      hunkFingerprints = ChangeFingerprints.computeForHunks(model.diff());
    }
    return hunkFingerprints;
  }

  /** Opens the editor for a new comment on {@code lines}. */
  void startComment(DiffRow.LinePair lines) {
    boolean old = lines.getLine(false) == null;
    if (isAnnotatable() && (!old || hasStagedHunks())) {
      editedComment.set(
          ReviewAnnotations.Comment.of(
              requireNonNull(input.getValue()).file().path(),
              requireNonNull(lines.getLine(old)),
              old,
              ""));
    }
  }

  /** Closes the editor and stores {@code text}. A blank text removes the comment. */
  void finishComment(String text) {
    if (editedComment.get() instanceof ReviewAnnotations.Comment comment) {
      editedComment.set(null);
      annotations.getComments().remove(comment);
      if (!text.isBlank()) {
        annotations.getComments().add(comment.withText(text.strip()));
      }
    }
  }
}
