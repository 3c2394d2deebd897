package dev.countersign.ui.work;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.diff.DiffController;
import dev.countersign.ui.diff.DiffViewModel;
import dev.countersign.ui.diff.HunkSteps;
import dev.countersign.ui.diff.ReviewAnnotations;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import dev.countersign.ui.work.StepsViewModel.StepRow;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.Checkpoint;
import java.util.List;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.SplitPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/** Binds the Steps tab: the list of checkpoints, and the diff and actions of the selected one. */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
final class StepsController {
  private static final int MAX_LISTED_FILES = 3;

  private final StepsViewModel steps;
  private final LayoutState layout;

  @FXML private SplitPane stepsPane;
  @FXML private ListView<StepRow> checkpointList;
  @FXML private Button rewindButton;
  @FXML private Button revertButton;
  @FXML private ComboBox<FileChange> stepFileBox;
  @FXML private Label stepErrorLabel;
  @FXML private Label stepHintLabel;
  @FXML private StackPane stepDiffPane;

  StepsController(StepsViewModel steps, LayoutState layout) {
    this.steps = steps;
    this.layout = layout;
  }

  @FXML
  void initialize() {
    layout.bindDivider(stepsPane, "steps", 290);
    bindList();
    bindDiff();
    FxmlViews.bindOptionalText(stepErrorLabel, steps.errorMessage);
    BooleanBinding unavailable = steps.selectedRow.isNull().or(steps.busy);
    rewindButton.disableProperty().bind(unavailable);
    rewindButton.setOnAction(_ -> steps.rewindToStep(requireNonNull(steps.selectedRow.get())));
    revertButton
        .disableProperty()
        .bind(
            unavailable.or(
                Bindings.createBooleanBinding(
                    () ->
                        steps.selectedRow.get() instanceof StepRow row
                            && (row.abandoned()
                                || row.checkpoint().changes().isEmpty()
                                || row.checkpoint().kind() == Checkpoint.Kind.MERGE),
                    steps.selectedRow)));
    revertButton.setOnAction(_ -> steps.revertStep(requireNonNull(steps.selectedRow.get())));
  }

  private void bindList() {
    checkpointList.setItems(steps.rows);
    checkpointList.setCellFactory(_ ->
        new WrapCell<>(
            StepsController::createRowView,
            row ->
                "%d, %s, %s"
                    .formatted(
                        row.checkpoint().step(), row.checkpoint().summary(), formatDetails(row))));
    var selection = checkpointList.getSelectionModel();
    steps.selectedRow.subscribe(row -> {
      if (row == null) {
        selection.clearSelection();
      } else if (!row.equals(selection.getSelectedItem())) {
        selection.select(row);
        checkpointList.scrollTo(Math.max(0, selection.getSelectedIndex() - 2));
      }
    });
    selection.selectedItemProperty().subscribe((_, row) -> steps.selectedRow.set(row));
  }

  private void bindDiff() {
    stepFileBox.setItems(steps.files);
    ControlFactory.setItemFormatter(stepFileBox, file -> TextSanitizer.sanitizeLine(file.path()));
    Runnable selectFirstFile =
        () -> stepFileBox.setValue(steps.files.isEmpty() ? null : steps.files.getFirst());
    steps.files.subscribe(selectFirstFile);
    selectFirstFile.run();
    FxmlViews.bindVisibility(stepFileBox, Bindings.size(steps.files).greaterThan(1));
    Parent diffView =
        DiffController.load(
            new DiffViewModel(
                stepFileBox
                    .valueProperty()
                    .map(file ->
                        new DiffViewModel.DiffInput(
                            requireNonNull(file), UiMessages.get("steps.fileState"), false, false)),
                new SimpleBooleanProperty(),
                new ReviewAnnotations(),
                new HunkSteps()),
            new SimpleIntegerProperty(),
            _ -> {});
    stepDiffPane.getChildren().add(diffView);
    FxmlViews.bindVisibility(diffView, Bindings.isNotEmpty(steps.files));
    FxmlViews.bindOptionalText(
        stepHintLabel,
        steps
            .selectedRow
            .map(row ->
                requireNonNull(row).checkpoint().changes().isEmpty()
                    ? UiMessages.get("steps.noFiles")
                    : "")
            .orElse(UiMessages.get("steps.hint")));
  }

  private static Region createRowView(StepRow row) {
    Label numberLabel =
        ControlFactory.createSingleLineLabel(Integer.toString(row.checkpoint().step()), "muted");
    numberLabel.getStyleClass().add("checkpoint-number");
    var textPane = new VBox(ControlFactory.createSingleLineLabel(row.checkpoint().summary()));
    String details = formatDetails(row);
    if (!details.isEmpty()) {
      textPane
          .getChildren()
          .add(ControlFactory.createSingleLineLabel(details, "muted", "small-text"));
    }
    textPane.setMinWidth(0);
    var view = new HBox(numberLabel, textPane);
    view.setId("checkpoint-" + row.checkpoint().step());
    view.getStyleClass().add("checkpoint-row");
    FxmlViews.setPseudoClass(view, "abandoned", row.abandoned());
    return view;
  }

  private static String formatDetails(StepRow row) {
    List<String> fileNames =
        row.checkpoint().listPaths().stream().map(RelativePaths::getFileName).toList();
    String details = TextSanitizer.abbreviateList(fileNames, MAX_LISTED_FILES);
    return row.abandoned() ? UiMessages.get("steps.abandoned", details).strip() : details;
  }
}
