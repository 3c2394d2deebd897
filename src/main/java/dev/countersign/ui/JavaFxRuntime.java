package dev.countersign.ui;

import atlantafx.base.theme.PrimerDark;
import atlantafx.base.theme.PrimerLight;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.settings.SettingsStore;
import dev.countersign.ui.kit.UiMessages;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import javafx.application.Application;
import javafx.application.ColorScheme;
import javafx.application.Platform;

/** Starts the JavaFX toolkit once per process. */
public final class JavaFxRuntime {
  private static final FutureTask<Boolean> STARTUP_TASK =
      new FutureTask<>(JavaFxRuntime::startToolkit, true);

  private static SettingsStore.Theme theme = SettingsStore.Theme.SYSTEM;
  private static boolean themeBound;

  private JavaFxRuntime() {}

  /** Starts the toolkit on a background thread. A failure is reported by {@link #awaitStartup}. */
  public static void preload() {
    Thread.ofPlatform().daemon().name("toolkit").start(STARTUP_TASK);
  }

  static void awaitStartup() {
    STARTUP_TASK.run();
    try {
      STARTUP_TASK.get();
    } catch (ExecutionException | InterruptedException e) {
      throw new UsageException(
          UiMessages.get(
              String.valueOf(e.getMessage()).contains("DISPLAY")
                  ? "start.noDisplay"
                  : "start.noGtk"));
    }
  }

  private static void startToolkit() {
    // The syntax lexers come from a Swing library, which must not initialize the AWT toolkit.
    System.setProperty("java.awt.headless", "true");
    Platform.setImplicitExit(false);
    Platform.startup(() -> setTheme(theme));
  }

  /** Sets the theme of every window. Must be called on the UI thread. */
  static void setTheme(SettingsStore.Theme newTheme) {
    theme = newTheme;
    if (!themeBound) {
      themeBound = true;
      Platform.getPreferences().colorSchemeProperty().subscribe((_, _) -> setTheme(theme));
    }
    boolean dark =
        theme == SettingsStore.Theme.SYSTEM
            ? Platform.getPreferences().getColorScheme() == ColorScheme.DARK
            : theme == SettingsStore.Theme.DARK;
    String stylesheet = (dark ? new PrimerDark() : new PrimerLight()).getUserAgentStylesheet();
    if (!stylesheet.equals(Application.getUserAgentStylesheet())) {
      Application.setUserAgentStylesheet(stylesheet);
    }
  }
}
