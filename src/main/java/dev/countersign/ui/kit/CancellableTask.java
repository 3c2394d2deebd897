package dev.countersign.ui.kit;

import dev.countersign.store.ProgressListener;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyDoubleProperty;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.concurrent.Task;

/** A {@link BackgroundTask} with progress and cancellation. A new job cancels the previous one. */
public final class CancellableTask {
  /** After cancellation, the job's next call of {@code progress} throws CancellationException. */
  public interface Job<T> {
    T run(ProgressListener progress) throws Exception;
  }

  private final BackgroundTask backgroundTask = new BackgroundTask();
  private final DoubleProperty progress = new SimpleDoubleProperty(-1);
  private final BooleanProperty cancelled = new SimpleBooleanProperty();

  public ReadOnlyBooleanProperty busyProperty() {
    return backgroundTask.busyProperty();
  }

  public ReadOnlyStringProperty errorMessageProperty() {
    return backgroundTask.errorMessageProperty();
  }

  /** From 0 to 1, or -1 while the progress is indeterminate. */
  ReadOnlyDoubleProperty progressProperty() {
    return progress;
  }

  public ReadOnlyBooleanProperty cancelledProperty() {
    return cancelled;
  }

  public <T> void run(Job<T> job, Consumer<T> onSuccess) {
    Task<T> task =
        new Task<>() {
          @Override
          protected T call() throws Exception {
            return job.run((completed, total) -> {
              if (isCancelled()) {
                throw new CancellationException();
              }
              updateProgress(completed, total);
            });
          }
        };
    backgroundTask.cancelLatestTask();
    cancelled.set(false);
    progress.bind(task.progressProperty());
    backgroundTask.startTask(Thread.ofVirtual().factory(), task, onSuccess);
  }

  public void cancel() {
    if (busyProperty().get()) {
      cancelled.set(true);
      backgroundTask.reset();
    }
  }
}
