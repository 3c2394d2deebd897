package dev.countersign.ui;

import java.io.PrintStream;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Omits the stack trace of a frame that is rejected during shutdown. On a signal, JavaFX's shutdown
 * hook stops the renderer while a pulse may be pending, and JavaFX prints the resulting exception
 * itself, bypassing every exception handler.
 */
final class RejectedFrameFilter extends PrintStream {
  private final BooleanSupplier shuttingDown;
  private boolean omittingTrace;

  RejectedFrameFilter(PrintStream output, BooleanSupplier shuttingDown) {
    super(output, true, output.charset());
    this.shuttingDown = shuttingDown;
  }

  /** {@link Throwable#printStackTrace} passes the exception, then each frame as a string. */
  @Override
  public synchronized void println(@Nullable Object line) {
    omittingTrace =
        line instanceof RejectedExecutionException
            ? shuttingDown.getAsBoolean()
            : omittingTrace && line instanceof String frame && frame.startsWith("\tat ");
    if (!omittingTrace) {
      super.println(line);
    }
  }
}
