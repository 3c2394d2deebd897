package dev.countersign.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running process with open stdin and stdout. Closing it terminates the process tree. */
public final class InteractiveProcess implements Closeable {
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(2);

  private static final Duration MONITOR_INTERVAL = Duration.ofMillis(200);
  private static final Logger LOGGER = LoggerFactory.getLogger(InteractiveProcess.class);

  private final ProcessSpec spec;
  private final Path workingDirectory;
  private final ConnectionRoute route;
  private final Closeable cacheLease;
  private final SupervisedProcess supervised;
  private final BoundedOutput stderr;
  private final Thread stderrReader;
  private final ResourceMonitor monitor;

  private boolean closed;

  InteractiveProcess(
      ProcessSpec spec,
      Path workingDirectory,
      ConnectionRoute route,
      Closeable cacheLease,
      ResourceMonitor monitor)
      throws IOException {
    this.spec = spec;
    this.workingDirectory = workingDirectory;
    this.route = route;
    this.cacheLease = cacheLease;
    this.supervised = new SupervisedProcess(spec, true);
    route.attachProcess(supervised.getProcess().toHandle());
    this.stderr = new BoundedOutput(spec.startupMarker(), _ -> {});
    this.stderrReader =
        Thread.ofPlatform()
            .daemon()
            .name("process-stderr")
            .start(() -> stderr.readStream(supervised.getProcess().getErrorStream()));
    this.monitor = monitor;
    Thread.ofPlatform().daemon().name("process-limits").start(this::enforceLimits);
  }

  private void enforceLimits() {
    Process process = supervised.getProcess();
    try {
      while (!process.waitFor(MONITOR_INTERVAL)) {
        if (stderr.hasStarted() && monitor.exceedsLimit(process.toHandle())) {
          supervised.killProcessTree();
        }
      }
    } catch (IOException | InterruptedException e) {
      LOGGER.warn("Monitoring a process failed", e);
      supervised.killProcessTree();
    }
  }

  /** Returns the path at which the process sees the workspace. */
  public Path getWorkingDirectory() {
    return workingDirectory;
  }

  public boolean isAlive() {
    return supervised.getProcess().isAlive();
  }

  /** Returns the listening TCP ports in the process's network namespace. */
  public Set<Integer> listListeningPorts() {
    return ListeningPorts.listPorts(supervised.getProcess().toHandle());
  }

  public ProcessHandle getHandle() {
    return supervised.getProcess().toHandle();
  }

  /** Kills the process tree from any thread. The owner must still close the process. */
  public void killProcessTree() {
    supervised.killProcessTree();
  }

  public OutputStream getStdin() {
    return supervised.getProcess().getOutputStream();
  }

  public InputStream getStdout() {
    return supervised.getProcess().getInputStream();
  }

  /**
   * Waits up to {@link #EXIT_TIMEOUT} for the process to exit, then kills it. The result contains
   * its stderr.
   */
  public ProcessResult awaitTermination() throws IOException, InterruptedException {
    boolean killed = !supervised.getProcess().waitFor(EXIT_TIMEOUT);
    supervised.killProcessTree();
    stderrReader.join(EXIT_TIMEOUT);
    if (!stderr.hasStarted() && !killed) {
      throw SandboxUnavailableException.fromStartupOutput(stderr.getText());
    }
    return monitor.annotateResult(
        new ProcessResult(supervised.getProcess().exitValue(), stderr.getText(), killed));
  }

  /** After this call, the layer contains all of the process's writes. */
  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      try (cacheLease) {
        supervised.killProcessTree();
        route.close();
        monitor.finishRun(spec);
      }
    }
  }
}
