package dev.countersign.ui.work;

import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.session.AgentSession;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import javafx.application.Platform;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleIntegerProperty;

/**
 * Runs the jobs of one task sequentially on one thread and delivers their events on the UI thread.
 */
final class TaskExecutor {
  /** An operation that runs on the executor thread. */
  interface Job {
    void run() throws IOException;
  }

  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(AgentSession.createWorkerFactory());
  private final IntegerProperty pendingJobCount = new SimpleIntegerProperty();
  private final BooleanBinding running = pendingJobCount.greaterThan(0);
  private final Queue<TaskEvent> events = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean drainScheduled = new AtomicBoolean();
  private final Consumer<TaskEvent> listener;

  TaskExecutor(Consumer<TaskEvent> listener) {
    this.listener = listener;
  }

  BooleanBinding runningProperty() {
    return running;
  }

  synchronized void submit(Job job) {
    if (!executor.isShutdown()) {
      pendingJobCount.set(pendingJobCount.get() + 1);
      executor.execute(() -> {
        runJob(job);
        Platform.runLater(() -> pendingJobCount.set(pendingJobCount.get() - 1));
      });
    }
  }

  /**
   * Runs {@code finalJob}, shuts down and waits for termination. Must not be called on the UI
   * thread.
   */
  void shutDownAfter(Job finalJob) {
    synchronized (this) {
      if (!executor.isShutdown()) {
        executor.execute(() -> runJob(finalJob));
        executor.shutdown();
      }
    }
    executor.close();
  }

  private void runJob(Job job) {
    try {
      job.run();
    } catch (IOException | RuntimeException | Error e) {
      emitEvent(new TaskEvent.End(TaskOutcome.FAILED, ErrorMessages.describeFailure(e)));
    }
  }

  /**
   * Queues {@code event} from any thread. Consecutive events are delivered in one UI thread
   * callback.
   */
  void emitEvent(TaskEvent event) {
    events.add(event);
    if (!drainScheduled.getAndSet(true)) {
      Platform.runLater(this::drainEvents);
    }
  }

  void drainEvents() {
    drainScheduled.set(false);
    for (TaskEvent event = events.poll(); event != null; event = events.poll()) {
      listener.accept(event);
    }
  }
}
