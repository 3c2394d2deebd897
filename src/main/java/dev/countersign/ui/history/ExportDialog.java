package dev.countersign.ui.history;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.EvidenceReport;
import dev.countersign.app.history.ExportFormat;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.io.File;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Optional;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.RadioButton;
import javafx.scene.control.TextField;
import javafx.scene.control.ToggleGroup;
import javafx.stage.FileChooser;

/** Exports the matching entries, or the evidence report of one task, to a new file. */
final class ExportDialog {
  private final ScreenContext context;
  private final HistoryFilter filter;
  private final Optional<TaskHistory> taskHistory;
  private final CancellableTask exportTask = new CancellableTask();
  private final StringProperty resultMessage = new SimpleStringProperty("");

  @FXML private Label scopeLabel;
  @FXML private ToggleGroup formatGroup;
  @FXML private RadioButton csvOption;
  @FXML private RadioButton markdownOption;
  @FXML private TextField exportFileField;
  @FXML private Button browseButton;
  @FXML private ProgressPane progressPane;
  @FXML private Label resultLabel;
  @FXML private Button copyReportButton;
  @FXML private Button closeExportButton;
  @FXML private Button saveExportButton;

  private ExportDialog(
      ScreenContext context, HistoryFilter filter, Optional<TaskHistory> taskHistory) {
    this.context = context;
    this.filter = filter;
    this.taskHistory = taskHistory;
  }

  static void show(
      ScreenContext context,
      HistoryFilter filter,
      Optional<TaskHistory> taskHistory,
      boolean asReport) {
    var dialog = new ExportDialog(context, filter, taskHistory);
    Parent view = FxmlViews.load("export-dialog.fxml", dialog);
    if (asReport) {
      dialog.markdownOption.setSelected(true);
    }
    context.dialogHost().show(view);
    view.parentProperty().subscribe((_, _) -> dialog.exportTask.cancel());
  }

  @FXML
  void initialize() {
    markdownOption.setDisable(taskHistory.isEmpty());
    exportFileField.setText("~/countersign-" + LocalDate.now(ZoneId.systemDefault()) + ".jsonl");
    formatGroup
        .selectedToggleProperty()
        .subscribe(format -> {
          if (format != null) {
            exportFileField.setText(
                exportFileField
                    .getText()
                    .replaceFirst("\\.(jsonl|csv|md)$", "." + format.getUserData()));
            scopeLabel.setText(
                format.equals(markdownOption)
                    ? UiMessages.get(
                        "export.task",
                        ControlFactory.abbreviateToFirstLine(
                            taskHistory.orElseThrow().task().title()))
                    : UiMessages.get(
                        filter.equals(HistoryFilter.ALL) ? "export.all" : "export.filtered"));
          }
        });
    progressPane.addTask(exportTask, UiMessages.get("export.writing"));
    FxmlViews.bindOptionalText(resultLabel, resultMessage);
    exportTask.busyProperty().subscribe(busy -> resultMessage.set(busy ? "" : resultMessage.get()));
    FxmlViews.bindVisibility(copyReportButton, markdownOption.selectedProperty());
    copyReportButton.setOnAction(_ ->
        exportTask.run(
            this::buildReport,
            text -> {
              ControlFactory.copyToClipboard(text);
              resultMessage.set(UiMessages.get("export.copied"));
            }));
    browseButton.setOnAction(_ -> {
      var chooser = new FileChooser();
      chooser.setInitialFileName(RelativePaths.getFileName(exportFileField.getText()));
      Optional.ofNullable(chooser.showSaveDialog(browseButton.getScene().getWindow()))
          .map(File::getPath)
          .ifPresent(exportFileField::setText);
    });
    saveExportButton.disableProperty().bind(exportFileField.textProperty().isEmpty());
    saveExportButton.setOnAction(_ -> saveExport());
    exportFileField.setOnAction(_ -> saveExportButton.fire());
    closeExportButton.setOnAction(_ -> context.dialogHost().close());
  }

  private void saveExport() {
    if (exportTask.busyProperty().get()) {
      return;
    }
    String name = exportFileField.getText().strip().replaceFirst("^~/", "");
    boolean asReport = markdownOption.isSelected();
    ExportFormat format = csvOption.isSelected() ? ExportFormat.CSV : ExportFormat.JSONL;
    exportTask.run(
        progress ->
            HistoryQueryService.writeNewFile(
                context.app().getHost().home().resolve(name),
                asReport
                    ? out -> out.append(buildReport(progress))
                    : out ->
                        context
                            .app()
                            .getHistoryQueries()
                            .exportEntries(format, filter, out, progress)),
        file ->
            resultMessage.set(
                UiMessages.get("export.saved", TextSanitizer.sanitizeLine(file.toString()))));
  }

  private String buildReport(ProgressListener progress) {
    return EvidenceReport.of(
        taskHistory.orElseThrow(),
        context.app().getHistoryQueries().verifyChain(Optional.empty(), progress));
  }
}
