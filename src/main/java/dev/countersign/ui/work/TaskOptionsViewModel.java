package dev.countersign.ui.work;

import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;

/** The options that the next message of a task runs with. Confined to the UI thread. */
final class TaskOptionsViewModel {
  final ObjectProperty<TaskMode> mode = new SimpleObjectProperty<>(TaskOptions.DEFAULT.mode());
  final BooleanProperty defersCards = new SimpleBooleanProperty(TaskOptions.DEFAULT.defersCards());

  TaskOptions getOptions() {
    return new TaskOptions(mode.get(), defersCards.get());
  }

  void setOptions(TaskOptions options) {
    mode.set(options.mode());
    defersCards.set(options.defersCards());
  }
}
