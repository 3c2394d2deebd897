package dev.countersign.ui.history;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.store.spend.DailySpend;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.nio.file.Path;
import java.util.Optional;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;
import javafx.scene.layout.Pane;

/** Binds the daily spend chart and the table with the same data. */
final class SpendController {
  private final HistoryViewModel history;

  @FXML private ComboBox<Integer> dayCountComboBox;
  @FXML private Label todayLabel;
  @FXML private Label totalLabel;
  @FXML private Label capLabel;
  @FXML private Label capNoteLabel;
  @FXML private Pane noSpendPane;
  @FXML private Pane dataPane;
  @FXML private DailySpendChart chart;
  @FXML private TableView<DailySpend> spendTable;
  @FXML private TableColumn<DailySpend, String> dayColumn;
  @FXML private TableColumn<DailySpend, String> costColumn;
  @FXML private TableColumn<DailySpend, String> capPercentColumn;
  @FXML private TableColumn<DailySpend, String> callCountColumn;
  @FXML private TableColumn<DailySpend, String> inputTokensColumn;
  @FXML private TableColumn<DailySpend, String> outputTokensColumn;
  @FXML private TableColumn<DailySpend, String> modelsColumn;

  SpendController(HistoryViewModel history) {
    this.history = history;
  }

  @FXML
  void initialize() {
    dayCountComboBox.getItems().setAll(7, 30, 90);
    dayCountComboBox.setValue(30);
    ControlFactory.setItemFormatter(
        dayCountComboBox, dayCount -> UiMessages.get("spend.days", dayCount));
    dayCountComboBox.valueProperty().subscribe((_, _) -> loadSpend());
    spendTable.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_FLEX_LAST_COLUMN);
    FxmlViews.bindColumn(dayColumn, DailySpend::day);
    FxmlViews.bindColumn(
        costColumn, dailySpend -> UiMessages.get("spend.euros", dailySpend.euros()));
    FxmlViews.bindColumn(
        callCountColumn, dailySpend -> UiMessages.get("spend.count", dailySpend.callCount()));
    FxmlViews.bindColumn(
        inputTokensColumn, dailySpend -> UiMessages.get("spend.count", dailySpend.inputTokens()));
    FxmlViews.bindColumn(
        outputTokensColumn, dailySpend -> UiMessages.get("spend.count", dailySpend.outputTokens()));
    FxmlViews.bindColumn(modelsColumn, dailySpend -> String.join(", ", dailySpend.models()));
    FxmlViews.bindVisibility(dataPane, Bindings.isNotEmpty(spendTable.getItems()));
    FxmlViews.bindVisibility(
        noSpendPane,
        Bindings.isEmpty(spendTable.getItems()).and(history.searchTask.busyProperty().not()));
  }

  void loadSpend() {
    Optional<Path> workspace = history.filter.get().workspace();
    int dayCount = dayCountComboBox.getValue();
    history.searchTask.run(
        _ -> history.app.getHistoryQueries().querySpend(workspace, dayCount),
        spend -> showSpend(spend, workspace.isPresent()));
  }

  private void showSpend(HistoryQueryService.Spend spend, boolean oneWorkspace) {
    todayLabel.setText(UiMessages.get("spend.euros", spend.days().getLast().euros()));
    totalLabel.setText(UiMessages.get("spend.euros", spend.sumEuros()));
    capLabel.setText(
        spend
            .cap()
            .map(lowestCap -> UiMessages.get("spend.euros", lowestCap.euros()))
            .orElse(
                UiMessages.get(spend.errorMessage().isEmpty() ? "spend.none" : "spend.unknown")));
    capNoteLabel.setText(
        !spend.errorMessage().isEmpty()
            ? TextSanitizer.sanitizeLine(spend.errorMessage())
            : spend
                .cap()
                .map(lowestCap ->
                    lowestCap.allWorkspaces() && oneWorkspace ? UiMessages.get("spend.shared") : "")
                .orElse(oneWorkspace ? "" : UiMessages.get("spend.chooseOne")));
    chart.showSpend(spend);
    FxmlViews.bindColumn(
        capPercentColumn,
        dailySpend ->
            spend
                .cap()
                .filter(lowestCap -> lowestCap.euros() > 0)
                .map(lowestCap ->
                    UiMessages.get("spend.percent", dailySpend.euros() / lowestCap.euros()))
                .orElse(""));
    spendTable
        .getItems()
        .setAll(
            spend.days().reversed().stream()
                .filter(dailySpend -> dailySpend.callCount() > 0)
                .toList());
    spendTable.refresh();
  }
}
