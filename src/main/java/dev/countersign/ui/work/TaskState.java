package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.UiMessages;
import org.kordamp.ikonli.feather.Feather;

/** The state of a task in the task list. */
enum TaskState {
  IDLE(Feather.CIRCLE),
  RUNNING(Feather.LOADER),
  WAITING(Feather.ALERT_CIRCLE),
  FAILED(Feather.X_CIRCLE),
  DONE(Feather.CHECK_CIRCLE);

  final Feather icon;

  TaskState(Feather icon) {
    this.icon = icon;
  }

  String getLabel() {
    return UiMessages.get("tasks.state." + EnumNames.of(this));
  }
}
