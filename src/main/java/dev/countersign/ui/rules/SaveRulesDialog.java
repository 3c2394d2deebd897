package dev.countersign.ui.rules;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.PatchFormatter;
import dev.countersign.app.rules.PolicyReports.DecisionDifference;
import dev.countersign.app.rules.RuleFileDraft;
import dev.countersign.policy.RuleFiles;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** Previews a rule edit, and the past decisions that it would change, before saving. */
final class SaveRulesDialog {
  private final DialogHost dialogHost;
  private final RuleFileDraft draft;
  private final String text;
  private final Runnable callback;
  private final CancellableTask replayTask = new CancellableTask();
  private final BackgroundTask saveTask = new BackgroundTask();
  private final ObjectProperty<Optional<RuleFileDraft.Preview>> preview =
      new SimpleObjectProperty<>(Optional.empty());

  @FXML private Label titleLabel;
  @FXML private Label pathLabel;
  @FXML private ProgressPane progressPane;
  @FXML private VBox previewPane;
  @FXML private LineList patchList;
  @FXML private Label replayLabel;
  @FXML private DifferenceList differenceList;
  @FXML private Label trustNoteLabel;
  @FXML private Label errorLabel;
  @FXML private Button keepEditingButton;
  @FXML private Button saveRulesButton;

  private SaveRulesDialog(
      DialogHost dialogHost, RuleFileDraft draft, String text, Runnable callback) {
    this.dialogHost = dialogHost;
    this.draft = draft;
    this.text = text;
    this.callback = callback;
  }

  static void show(DialogHost dialogHost, RuleFileDraft draft, String text, Runnable callback) {
    var dialog = new SaveRulesDialog(dialogHost, draft, text, callback);
    Parent view = FxmlViews.load("save-rules-dialog.fxml", dialog);
    dialogHost.show(view);
    view.parentProperty().subscribe((_, _) -> dialog.replayTask.cancel());
  }

  @FXML
  void initialize() {
    var activationDelay = new ButtonActivationDelay(saveRulesButton);
    titleLabel.setText(UiMessages.get("save.title", TextSanitizer.sanitizeLine(draft.getName())));
    pathLabel.setText(TextSanitizer.sanitizeLine(draft.getFile().toString()));
    progressPane.addTask(replayTask, UiMessages.get("save.replaying"));
    FxmlViews.bindVisibility(previewPane, preview.map(Optional::isPresent));
    FxmlViews.bindOptionalText(errorLabel, saveTask.errorMessageProperty());
    saveRulesButton
        .disableProperty()
        .bind(
            previewPane
                .visibleProperty()
                .not()
                .or(saveTask.busyProperty())
                .or(activationDelay.elapsedProperty().not()));
    saveRulesButton.setOnAction(_ -> saveRules(preview.get().orElseThrow()));
    keepEditingButton.setOnAction(_ -> dialogHost.close());
    replayTask
        .cancelledProperty()
        .subscribe((_, _) ->
            Optional.ofNullable(titleLabel.getScene()).ifPresent(_ -> dialogHost.close()));
    replayTask.run(
        progress -> draft.previewSave(text, progress),
        editPreview -> {
          showPreview(editPreview);
          activationDelay.restart();
        });
  }

  private void showPreview(RuleFileDraft.Preview editPreview) {
    patchList.setLines(PatchFormatter.parsePatch(editPreview.getPatch()));
    List<DecisionDifference> changed = editPreview.getReplayResult().differences();
    replayLabel.setText(
        UiMessages.get(
            editPreview.getReplayResult().decisions() == 0
                ? "save.noDecisions"
                : changed.isEmpty() ? "save.same" : "save.changed",
            editPreview.getReplayResult().decisions(),
            changed.size()));
    differenceList.setDifferences(changed);
    trustNoteLabel.setText(
        UiMessages.get(
            draft.getName().equals(RuleFiles.BASE)
                ? "save.base"
                : editPreview.staysTrusted() ? "save.trusted" : "save.untrusted"));
    preview.set(Optional.of(editPreview));
  }

  private void saveRules(RuleFileDraft.Preview editPreview) {
    saveTask.run(
        () -> {
          draft.saveFile(editPreview);
          return editPreview;
        },
        _ -> {
          if (titleLabel.getScene() != null) {
            dialogHost.close();
          }
          callback.run();
        });
  }
}
