package dev.countersign.ui.settings;

import dev.countersign.app.settings.SettingsStore;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.UiMessages;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;

/** The settings that windows observe. Each change is stored off the UI thread, in order. */
public final class SettingsViewModel {
  private final ObjectProperty<SettingsStore.Theme> theme;
  private final ObjectProperty<Integer> fontSize;
  private final BooleanProperty notificationsEnabled;
  private final ExecutorService saveExecutor =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  private final Consumer<String> onSaveFailed;

  /**
   * @param onSaveFailed receives an error message on the UI thread
   */
  public SettingsViewModel(SettingsStore store, Consumer<String> onSaveFailed) {
    this.onSaveFailed = onSaveFailed;
    theme = new SimpleObjectProperty<>(store.getTheme());
    fontSize = new SimpleObjectProperty<>(store.getFontSize());
    notificationsEnabled = new SimpleBooleanProperty(store.areNotificationsEnabled());
    theme.subscribe((_, value) -> scheduleSave(() -> store.setTheme(value)));
    fontSize.subscribe((_, value) -> scheduleSave(() -> store.setFontSize(value)));
    notificationsEnabled.subscribe(
        (_, value) -> scheduleSave(() -> store.setNotificationsEnabled(value)));
  }

  public ObjectProperty<SettingsStore.Theme> themeProperty() {
    return theme;
  }

  public ObjectProperty<Integer> fontSizeProperty() {
    return fontSize;
  }

  public BooleanProperty notificationsEnabledProperty() {
    return notificationsEnabled;
  }

  /** Adds {@code pixelCount} to the font size, within its limits. */
  public void changeFontSize(int pixelCount) {
    fontSize.set(
        Math.clamp(
            fontSize.get() + (long) pixelCount,
            SettingsStore.MIN_FONT_SIZE,
            SettingsStore.MAX_FONT_SIZE));
  }

  /** Waits for the pending writes. */
  public synchronized void shutDown() {
    saveExecutor.close();
  }

  private synchronized void scheduleSave(Runnable save) {
    if (!saveExecutor.isShutdown()) {
      saveExecutor.execute(() -> {
        try {
          save.run();
        } catch (RuntimeException e) {
          String message = UiMessages.get("settings.saveFailed", BackgroundTask.formatError(e));
          Platform.runLater(() -> onSaveFailed.accept(message));
        }
      });
    }
  }
}
