package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.FxmlViews;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.javafx.FontIcon;

/** One entry of the task list: its state icon, title and state. */
final class TaskRow extends HBox {
  // These fields keep the bindings reachable.
  private final ObservableValue<TaskState> state;
  private final ObservableValue<Boolean> selected;

  TaskRow(
      ObservableValue<String> title,
      ObservableValue<TaskState> state,
      ObservableValue<Boolean> selected,
      ObservableValue<Boolean> collapsed,
      Runnable onSelect) {
    this.state = state;
    this.selected = selected;
    var icon = new FontIcon();
    var titleLabel = new Label();
    titleLabel.textProperty().bind(title);
    var stateLabel = new Label();
    stateLabel.getStyleClass().add("task-state");
    var labels = new VBox(titleLabel, stateLabel);
    labels.setMinWidth(0);
    FxmlViews.bindVisibility(labels, collapsed.map(isCollapsed -> !isCollapsed));
    var content = new HBox(icon, labels);
    var button = new Button("", content);
    button.getStyleClass().setAll("task-name");
    button.accessibleTextProperty().bind(title);
    button.accessibleHelpProperty().bind(stateLabel.textProperty());
    button.setTooltip(new Tooltip());
    button
        .getTooltip()
        .textProperty()
        .bind(Bindings.concat(title, "\n", stateLabel.textProperty()));
    button.setMinWidth(0);
    button.setPrefWidth(0);
    button.setMaxWidth(Double.MAX_VALUE);
    button.setOnAction(_ -> onSelect.run());
    content.prefWidthProperty().bind(button.widthProperty().subtract(16));
    setHgrow(button, Priority.ALWAYS);
    getChildren().add(button);
    getStyleClass().add("task-row");
    this.state.subscribe(current -> {
      icon.setIconCode(current.icon);
      stateLabel.setText(current.getLabel());
      Stream.of(TaskState.values())
          .forEach(value -> FxmlViews.setPseudoClass(this, EnumNames.of(value), value == current));
    });
    this.selected.subscribe(
        isSelected -> FxmlViews.setPseudoClass(this, "selected-item", isSelected));
  }
}
