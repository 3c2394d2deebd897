package dev.countersign.ui.work;

import dev.countersign.app.Countersign;
import dev.countersign.app.SandboxState;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.UiMessages;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** The sandbox availability displayed in the status bar. */
public final class SandboxStatus {
  private final StringProperty description = new SimpleStringProperty("");
  private final BooleanProperty available = new SimpleBooleanProperty(true);

  public ReadOnlyStringProperty descriptionProperty() {
    return description;
  }

  public ReadOnlyBooleanProperty availableProperty() {
    return available;
  }

  void probeSandbox(Countersign app, Consumer<String> onWarning) {
    new BackgroundTask()
        .run(
            () -> SandboxState.detectState(app.getHost()),
            state -> {
              available.set(state.unavailableReason().isEmpty());
              description.set(
                  UiMessages.get(
                      state.unavailableReason().isPresent()
                          ? "status.sandboxOff"
                          : state.usesOverlays() ? "status.sandboxOn" : "status.sandboxOnCopy"));
              state.unavailableReason().ifPresent(onWarning);
            });
  }
}
