package dev.countersign.sandbox;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * The timeout and output listener of one command. Other threads may pause the timer or abort the
 * command.
 */
public final class CommandWatchdog {
  private final Duration timeout;
  private final Consumer<String> outputListener;
  private final AtomicInteger pauseCount = new AtomicInteger();
  private volatile boolean aborted;

  /** {@code outputListener} receives complete lines on another thread. */
  public CommandWatchdog(Duration timeout, Consumer<String> outputListener) {
    this.timeout = timeout;
    this.outputListener = outputListener;
  }

  /** Suspends the timeout while a card is pending. Calls may nest. */
  public void pauseTimer() {
    pauseCount.incrementAndGet();
  }

  public void resumeTimer() {
    pauseCount.decrementAndGet();
  }

  public void abortCommand() {
    aborted = true;
  }

  Duration getTimeout() {
    return timeout;
  }

  Consumer<String> getOutputListener() {
    return outputListener;
  }

  public boolean isPaused() {
    return pauseCount.get() > 0;
  }

  public boolean isAborted() {
    return aborted;
  }
}
