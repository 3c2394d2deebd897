package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.stage.StageStore;
import java.util.List;
import java.util.function.Consumer;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;

/** Lists the retained stages of a workspace: unpublished, quarantined or recently discarded. */
final class StagesDialog {
  private final BackgroundTask backgroundTask = new BackgroundTask();

  @FXML private TableView<StageStore.StageSummary> stageTable;
  @FXML private TableColumn<StageStore.StageSummary, String> taskColumn;
  @FXML private TableColumn<StageStore.StageSummary, String> stateColumn;
  @FXML private TableColumn<StageStore.StageSummary, String> fileCountColumn;
  @FXML private TableColumn<StageStore.StageSummary, String> modifiedTimeColumn;
  @FXML private Label placeholderLabel;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button discardButton;
  @FXML private Button openButton;

  private StagesDialog() {}

  static void show(
      DialogHost dialogHost,
      AgentSessionService sessions,
      Consumer<StageStore.StageSummary> onOpen) {
    var dialog = new StagesDialog();
    Parent view = FxmlViews.load("stages-dialog.fxml", dialog);
    ReadOnlyObjectProperty<StageStore.StageSummary> selectedStage =
        dialog.stageTable.getSelectionModel().selectedItemProperty();
    dialog.bindTable();
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialog.openButton.disableProperty().bind(selectedStage.isNull());
    dialog.openButton.setOnAction(_ -> {
      dialogHost.close();
      onOpen.accept(selectedStage.get());
    });
    dialog
        .discardButton
        .disableProperty()
        .bind(
            selectedStage
                .map(stageSummary -> stageSummary.state() == StageStore.State.DISCARDED)
                .orElse(true));
    dialog.discardButton.setOnAction(_ -> {
      StageStore.StageSummary stageSummary = selectedStage.get();
      dialog.backgroundTask.run(
          () -> {
            sessions.discardStage(stageSummary);
            return sessions.listRetainedStages();
          },
          dialog::setStages);
    });
    dialog.backgroundTask.run(sessions::listRetainedStages, dialog::setStages);
    dialogHost.show(view);
  }

  private void bindTable() {
    stageTable.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    FxmlViews.bindColumn(
        taskColumn, stageSummary -> ControlFactory.abbreviateToFirstLine(stageSummary.task()));
    FxmlViews.bindColumn(
        stateColumn,
        stageSummary -> UiMessages.get("stages." + EnumNames.of(stageSummary.state())));
    FxmlViews.bindColumn(fileCountColumn, stageSummary -> Integer.toString(stageSummary.files()));
    FxmlViews.bindColumn(
        modifiedTimeColumn, stageSummary -> UiMessages.formatTimestamp(stageSummary.changed()));
    FxmlViews.bindOptionalText(errorLabel, backgroundTask.errorMessageProperty());
    placeholderLabel
        .textProperty()
        .bind(
            backgroundTask
                .busyProperty()
                .map(busy -> UiMessages.get(busy ? "busy" : "stages.none")));
  }

  private void setStages(List<StageStore.StageSummary> stages) {
    stageTable.getItems().setAll(stages);
    stageTable.getSelectionModel().selectFirst();
  }
}
