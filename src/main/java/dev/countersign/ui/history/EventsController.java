package dev.countersign.ui.history;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.store.history.SearchFacets;
import dev.countersign.ui.history.EventsViewModel.EventRow;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.function.Consumer;
import javafx.application.Platform;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyObjectWrapper;
import javafx.collections.ListChangeListener;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.SplitPane;
import javafx.scene.control.TableCell;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;
import org.jspecify.annotations.Nullable;

/** Binds the table of history entries and the details of the selected entry. */
final class EventsController {
  private final HistoryViewModel history;
  private final EventsViewModel events;
  private final Consumer<String> onOpenTask;

  @FXML private SplitPane eventsSplitPane;
  @FXML private TableView<EventRow> entryTable;
  @FXML private Label placeholderLabel;
  @FXML private TableColumn<EventRow, String> sequenceColumn;
  @FXML private TableColumn<EventRow, String> timeColumn;
  @FXML private TableColumn<EventRow, String> workspaceColumn;
  @FXML private TableColumn<EventRow, String> kindColumn;
  @FXML private TableColumn<EventRow, SearchFacets> decisionColumn;
  @FXML private TableColumn<EventRow, String> summaryColumn;
  @FXML private Label entryTitleLabel;
  @FXML private Button openTaskButton;
  @FXML private LineList detailsList;

  EventsController(HistoryViewModel history, EventsViewModel events, Consumer<String> onOpenTask) {
    this.history = history;
    this.events = events;
    this.onOpenTask = onOpenTask;
  }

  @FXML
  void initialize() {
    history.layout.bindDividerRatio(eventsSplitPane, "historyEvents", 0.68);
    entryTable.setItems(events.events);
    entryTable.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_FLEX_LAST_COLUMN);
    placeholderLabel.textProperty().bind(history.createPlaceholderBinding("history.empty"));
    FxmlViews.bindColumn(sequenceColumn, event -> Long.toString(event.entry().seq()));
    FxmlViews.bindColumn(timeColumn, event -> HistoryViewModel.formatTimestamp(event.entry().at()));
    FxmlViews.bindColumn(
        workspaceColumn, event -> RelativePaths.getFileName(event.entry().workspace()));
    FxmlViews.bindColumn(kindColumn, event -> event.entry().kind());
    FxmlViews.bindColumn(
        summaryColumn, event -> ControlFactory.abbreviateToFirstLine(event.entry().summary()));
    decisionColumn.setCellValueFactory(
        cell -> new ReadOnlyObjectWrapper<>(cell.getValue().facets()));
    decisionColumn.setCellFactory(_ ->
        new TableCell<>() {
          @Override
          protected void updateItem(@Nullable SearchFacets facets, boolean empty) {
            super.updateItem(facets, empty);
            setGraphic(
                facets == null || empty
                    ? null
                    : facets
                        .decision()
                        .map(verdict ->
                            ControlFactory.createBadge(
                                EnumNames.of(verdict)
                                    + facets.by().map(by -> ", " + EnumNames.of(by)).orElse(""),
                                verdict))
                        .orElse(null));
          }

          // updateItem is skipped when a reused cell's new item equals its previous one.
          @Override
          public void updateIndex(int index) {
            super.updateIndex(index);
            // The table also measures the last row, in an invisible cell.
            if (index >= 0 && index == events.events.size() - 1 && getTableRow().isVisible()) {
              Platform.runLater(events::loadOlder);
            }
          }
        });

    ReadOnlyObjectProperty<EventRow> selected =
        entryTable.getSelectionModel().selectedItemProperty();
    events.events.addListener(
        (ListChangeListener<EventRow>)
            change -> {
              if (change.next() && change.getFrom() == 0) {
                Platform.runLater(() -> {
                  entryTable.getSelectionModel().clearAndSelect(0);
                  entryTable.scrollTo(0);
                });
              }
            });
    selected.subscribe(event ->
        detailsList.setLines(
            event == null ? List.of() : EventsViewModel.formatDetails(event.entry())));
    entryTitleLabel
        .textProperty()
        .bind(
            selected
                .map(event ->
                    TextSanitizer.sanitizeLine(
                        "#" + event.entry().seq() + "  " + event.entry().kind()))
                .orElse(UiMessages.get("history.details")));
    FxmlViews.bindVisibility(
        openTaskButton, selected.map(event -> !event.entry().task().isEmpty()).orElse(false));
    openTaskButton.setOnAction(_ -> onOpenTask.accept(selected.get().entry().task()));
    Runnable openSelected =
        () -> {
          if (openTaskButton.isVisible()) {
            openTaskButton.fire();
          }
        };
    ControlFactory.addKeyHandler(entryTable, "Enter", openSelected);
    entryTable.setOnMouseClicked(click -> {
      if (click.getClickCount() == 2) {
        openSelected.run();
      }
    });
  }
}
