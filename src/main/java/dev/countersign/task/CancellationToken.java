package dev.countersign.task;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Cancels one run of a task by interrupting its worker thread, except during a publish. */
public final class CancellationToken {
  /** Code that must not be interrupted. */
  interface CriticalSection {
    void run() throws IOException;
  }

  private @Nullable Thread worker;
  private boolean cancelled;
  private boolean uninterruptible;

  /** Never blocks, and may be called before the worker has started. */
  public synchronized void cancel() {
    cancelled = true;
    interruptIfCancelled();
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  synchronized void attachWorker() {
    worker = Thread.currentThread();
    interruptIfCancelled();
  }

  /** Called by the worker, which is not interrupted afterwards. */
  synchronized void detachWorker() {
    worker = null;
    Thread.interrupted();
  }

  void runUninterruptibly(CriticalSection section) throws IOException {
    synchronized (this) {
      uninterruptible = true;
      Thread.interrupted();
    }
    try {
      section.run();
    } finally {
      synchronized (this) {
        uninterruptible = false;
        interruptIfCancelled();
      }
    }
  }

  private void interruptIfCancelled() {
    if (cancelled && !uninterruptible && worker != null) {
      worker.interrupt();
    }
  }
}
