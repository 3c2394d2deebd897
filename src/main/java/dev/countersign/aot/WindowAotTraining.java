package dev.countersign.aot;

import dev.countersign.app.WindowOptions;
import dev.countersign.ui.MainWindow;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javafx.application.Platform;
import javafx.stage.Window;

/** Opens the window long enough to load the classes that the first steps of a task use. */
public final class WindowAotTraining {
  private static final long DURATION_SECONDS = 5;

  private WindowAotTraining() {}

  public static void showWindow(WindowOptions options) {
    try (ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor()) {
      var _ =
          scheduler.schedule(
              () -> Platform.runLater(() -> List.copyOf(Window.getWindows()).forEach(Window::hide)),
              DURATION_SECONDS,
              TimeUnit.SECONDS);
      MainWindow.open(options);
    }
  }
}
