package dev.countersign.ui.kit;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.error.ErrorMessages;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.concurrent.Task;
import org.jspecify.annotations.Nullable;

/**
 * Runs each operation as a {@link Task} on a virtual thread and delivers the result of the latest
 * one on the UI thread. Unlike {@link javafx.concurrent.Service}, it never interrupts a superseded
 * operation, which may be writing a file.
 */
public final class BackgroundTask {
  private final BooleanProperty busy = new SimpleBooleanProperty();
  private final StringProperty errorMessage = new SimpleStringProperty("");
  private @Nullable Task<?> latestTask;

  public ReadOnlyBooleanProperty busyProperty() {
    return busy;
  }

  /** The error message of the latest operation, or an empty string if it has not failed. */
  public ReadOnlyStringProperty errorMessageProperty() {
    return errorMessage;
  }

  public <T> void run(Callable<T> operation, Consumer<T> onSuccess) {
    runOn(Thread.ofVirtual().factory(), operation, onSuccess);
  }

  /** Like {@link #run}, on a thread from {@code threadFactory}. */
  public <T> void runOn(ThreadFactory threadFactory, Callable<T> operation, Consumer<T> onSuccess) {
    startTask(
        threadFactory,
        new Task<>() {
          @Override
          protected T call() throws Exception {
            return operation.call();
          }
        },
        onSuccess);
  }

  <T> void startTask(ThreadFactory threadFactory, Task<T> task, Consumer<T> onSuccess) {
    latestTask = task;
    busy.set(true);
    errorMessage.set("");
    task.setOnSucceeded(_ -> completeIfLatest(task, () -> onSuccess.accept(task.getValue())));
    task.setOnFailed(
        _ -> completeIfLatest(task, () -> errorMessage.set(formatError(task.getException()))));
    threadFactory.newThread(task).start();
  }

  /** Marks the latest task as cancelled, without interrupting it, and discards its result. */
  void cancelLatestTask() {
    if (latestTask != null) {
      latestTask.cancel(false);
      latestTask = null;
    }
  }

  /** Like {@link #cancelLatestTask}, for when no other task follows. */
  void reset() {
    cancelLatestTask();
    busy.set(false);
  }

  private void completeIfLatest(Task<?> task, Runnable callback) {
    if (task.equals(latestTask)) {
      latestTask = null;
      busy.set(false);
      callback.run();
    }
  }

  public static String formatError(Throwable failure) {
    return TextSanitizer.sanitizeText(ErrorMessages.describeFailure(failure));
  }
}
