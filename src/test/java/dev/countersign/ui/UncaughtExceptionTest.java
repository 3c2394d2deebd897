package dev.countersign.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import javafx.application.Platform;
import org.junit.jupiter.api.Test;

class UncaughtExceptionTest extends KeyboardWindowFixture {
  UncaughtExceptionTest() throws IOException {}

  @Test
  void exceptionInAnEventHandlerIsShownUntilDismissed() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    Thread uiThread = callOnUiThread(Thread::currentThread);
    try {
      robot.interact(window::installExceptionHandler);
      Platform.runLater(() -> {
        // Outside a shutdown, this type is reported like any other.
        throw new RejectedExecutionException("queue is full");
      });
      waitForText(
          "Countersign failed: java.util.concurrent.RejectedExecutionException: queue is full");
      pressButton(".dismiss-notice");
      waitUntilTextHidden("queue is full");
    } finally {
      uiThread.setUncaughtExceptionHandler(null);
    }
  }

  @Test
  void rejectedFrameIsOmittedOnlyDuringShutdown() {
    var output = new ByteArrayOutputStream();
    var shuttingDown = new AtomicBoolean();
    var filter = new RejectedFrameFilter(new PrintStream(output, true, UTF_8), shuttingDown::get);
    new RejectedExecutionException("before").printStackTrace(filter);
    assertThat(output.toString(UTF_8)).contains("before", "\tat ");

    output.reset();
    shuttingDown.set(true);
    new RejectedExecutionException("frame").printStackTrace(filter);
    assertThat(output.size()).isZero();
    new IllegalStateException("other").printStackTrace(filter);
    assertThat(output.toString(UTF_8)).contains("other", "\tat ");
  }
}
