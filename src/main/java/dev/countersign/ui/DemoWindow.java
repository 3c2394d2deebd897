package dev.countersign.ui;

import dev.countersign.app.Countersign;
import dev.countersign.app.demo.DemoProject;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.settings.SettingsViewModel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.stage.Stage;
import org.jspecify.annotations.Nullable;

/**
 * Shows the demo in a separate window. Its temporary directory is deleted when the window closes.
 */
final class DemoWindow {
  private record DemoInstance(Path directory, Countersign app, MainWindow window) {}

  private final AtomicReference<@Nullable DemoInstance> currentInstance = new AtomicReference<>();
  private final BackgroundTask setupTask = new BackgroundTask();

  void show(Map<String, String> environment, SettingsViewModel settings) {
    if (currentInstance.get() == null && !setupTask.busyProperty().get()) {
      setupTask.run(
          () -> {
            Path directory = Files.createTempDirectory("countersign-demo-");
            return Map.entry(
                directory,
                DemoProject.createDemo(directory, environment, DemoProject.DEFAULT_WORD_DELAY));
          },
          demo -> {
            var stage = new Stage();
            stage.setOnHidden(_ -> Thread.startVirtualThread(this::shutDown));
            currentInstance.set(
                new DemoInstance(
                    demo.getKey(),
                    demo.getValue().app(),
                    new MainWindow(
                        stage, demo.getValue(), Optional::empty, Optional.of(settings))));
          });
    }
  }

  ReadOnlyStringProperty errorMessageProperty() {
    return setupTask.errorMessageProperty();
  }

  /** Blocks; must not be called on the UI thread. */
  synchronized void shutDown() {
    if (currentInstance.getAndSet(null)
        instanceof DemoInstance(Path directory, Countersign app, MainWindow window)) {
      try (app) {
        window.shutDown();
        DemoProject.deleteDemo(directory);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
