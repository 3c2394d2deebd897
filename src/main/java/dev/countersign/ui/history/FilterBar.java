package dev.countersign.ui.history;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Verdict;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.SearchFacets.DecisionSource;
import dev.countersign.store.history.SearchFacets.Operation;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.DatePicker;
import javafx.scene.control.TextField;
import javafx.util.converter.LocalDateStringConverter;
import org.jspecify.annotations.Nullable;

/** Builds a history filter from the search field and the filter controls. */
final class FilterBar {
  private enum Period {
    ANY,
    TODAY,
    WEEK,
    MONTH,
    BETWEEN
  }

  private final HistoryViewModel history;
  private boolean resetting;

  @FXML private TextField searchField;
  @FXML private ComboBox<Optional<Path>> workspaceComboBox;
  @FXML private ComboBox<Period> periodComboBox;
  @FXML private DatePicker fromDatePicker;
  @FXML private DatePicker toDatePicker;
  @FXML private ComboBox<Optional<Verdict>> decisionComboBox;
  @FXML private ComboBox<Optional<DecisionSource>> decidedByComboBox;
  @FXML private ComboBox<Optional<Operation>> operationComboBox;
  @FXML private TextField pathField;
  @FXML private Button clearButton;

  FilterBar(HistoryViewModel history) {
    this.history = history;
  }

  @FXML
  void initialize() {
    workspaceComboBox.getItems().add(Optional.empty());
    ControlFactory.setItemFormatter(
        workspaceComboBox,
        root ->
            root.map(path ->
                    ControlFactory.getUniqueName(
                        path, workspaceComboBox.getItems().stream().flatMap(Optional::stream)))
                .orElse(UiMessages.get("filter.workspace.any")));
    periodComboBox.getItems().setAll(Period.values());
    ControlFactory.setItemFormatter(
        periodComboBox, item -> UiMessages.get("filter.period." + EnumNames.of(item)));
    populateChoices(decisionComboBox, Verdict.values(), "filter.decision.");
    populateChoices(decidedByComboBox, DecisionSource.values(), "filter.by.");
    populateChoices(operationComboBox, Operation.values(), "filter.operation.");
    for (ComboBox<?> comboBox : getComboBoxes()) {
      comboBox
          .getSelectionModel()
          .selectedIndexProperty()
          .subscribe(index -> FxmlViews.setPseudoClass(comboBox, "set", index.intValue() > 0));
    }
    reset();
    for (DatePicker datePicker : List.of(fromDatePicker, toDatePicker)) {
      datePicker.setConverter(
          new LocalDateStringConverter(
              DateTimeFormatter.ISO_LOCAL_DATE, DateTimeFormatter.ISO_LOCAL_DATE) {
            // Invalid input retains the previous date.
            @Override
            public @Nullable LocalDate fromString(String text) {
              try {
                return super.fromString(text);
              } catch (DateTimeParseException e) {
                return datePicker.getValue();
              }
            }
          });
      datePicker.valueProperty().subscribe((_, _) -> applyFilter());
    }
    getComboBoxes()
        .forEach(comboBox -> comboBox.valueProperty().subscribe((_, _) -> applyFilter()));
    ControlFactory.debounceInput(searchField.textProperty(), this::applyFilter);
    ControlFactory.debounceInput(pathField.textProperty(), this::applyFilter);
    clearButton.setOnAction(_ -> reset());
    clearButton.visibleProperty().bind(history.filter.isNotEqualTo(HistoryFilter.ALL));
    List.of(fromDatePicker, toDatePicker)
        .forEach(datePicker ->
            FxmlViews.bindVisibility(
                datePicker, periodComboBox.valueProperty().isEqualTo(Period.BETWEEN)));
  }

  private static <E extends Enum<E>> void populateChoices(
      ComboBox<Optional<E>> comboBox, E[] values, String key) {
    comboBox
        .getItems()
        .setAll(
            Stream.concat(Stream.of(Optional.<E>empty()), Arrays.stream(values).map(Optional::of))
                .toList());
    ControlFactory.setItemFormatter(
        comboBox, value -> UiMessages.get(key + value.map(EnumNames::of).orElse("any")));
  }

  private List<ComboBox<?>> getComboBoxes() {
    return List.of(
        workspaceComboBox, periodComboBox, decisionComboBox, decidedByComboBox, operationComboBox);
  }

  /** Spend uses only the workspace. A file's history shows every decision and operation. */
  void disableUnusedFilters(
      ReadOnlyBooleanProperty spendSelected, ReadOnlyBooleanProperty filesSelected) {
    List.of(searchField, periodComboBox, fromDatePicker, toDatePicker, pathField)
        .forEach(control -> control.disableProperty().bind(spendSelected));
    List.of(decisionComboBox, decidedByComboBox, operationComboBox)
        .forEach(control -> control.disableProperty().bind(spendSelected.or(filesSelected)));
  }

  void addWorkspaces(List<Path> roots) {
    roots.stream()
        .map(Optional::of)
        .filter(root -> !workspaceComboBox.getItems().contains(root))
        .toList()
        .forEach(workspaceComboBox.getItems()::add);
  }

  void focusSearch() {
    searchField.requestFocus();
    searchField.selectAll();
  }

  void reset() {
    resetting = true;
    searchField.clear();
    pathField.clear();
    getComboBoxes().forEach(comboBox -> comboBox.getSelectionModel().selectFirst());
    resetting = false;
    applyFilter();
  }

  void applyFilter() {
    if (resetting) {
      return;
    }
    LocalDate today = LocalDate.now(ZoneId.systemDefault());
    Optional<LocalDate> startDate =
        switch (periodComboBox.getValue()) {
          case ANY -> Optional.empty();
          case TODAY -> Optional.of(today);
          case WEEK -> Optional.of(today.minusDays(6));
          case MONTH -> Optional.of(today.minusDays(29));
          case BETWEEN -> Optional.ofNullable(fromDatePicker.getValue());
        };
    var filter =
        new HistoryFilter(
            searchField.getText(),
            workspaceComboBox.getValue(),
            startDate,
            Optional.ofNullable(toDatePicker.getValue())
                .filter(_ -> periodComboBox.getValue() == Period.BETWEEN),
            decisionComboBox.getValue(),
            decidedByComboBox.getValue(),
            operationComboBox.getValue(),
            pathField.getText());
    if (!filter.equals(history.filter.get())) {
      history.filter.set(filter);
    }
  }
}
