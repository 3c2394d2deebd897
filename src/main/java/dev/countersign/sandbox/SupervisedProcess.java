package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A child process that is killed, with its descendants, on timeout or abort. */
final class SupervisedProcess {
  private static final Logger LOGGER = LoggerFactory.getLogger(SupervisedProcess.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(25);
  private static final Duration DESCENDANT_SCAN_INTERVAL = Duration.ofMillis(250);
  private static final Duration GRACE_PERIOD = Duration.ofSeconds(2);

  private static final Executor STREAM_THREADS =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("command-output").factory());

  private final ProcessSpec spec;
  private final Process process;
  private final @Nullable WindowsJob job;

  /** Without a PID namespace, reparented descendants can be found only through this set. */
  private final Set<ProcessHandle> knownDescendants = ConcurrentHashMap.newKeySet();

  /** If {@code interactive} is true, stdin stays open and stderr is not merged into stdout. */
  SupervisedProcess(ProcessSpec spec, boolean interactive) throws IOException {
    this.spec = spec;
    var builder =
        new ProcessBuilder(spec.commandLine())
            .directory(spec.workingDirectory().toFile())
            .redirectErrorStream(!interactive);
    builder.environment().clear();
    builder.environment().putAll(spec.environment());
    process = builder.start();
    job = spec.kind() == ProcessSpec.IsolationMode.WINDOWS_JOB ? new WindowsJob(process) : null;
    if (spec.kind() == ProcessSpec.IsolationMode.UNCONFINED) {
      Thread.ofPlatform().daemon().name("command-children").start(this::trackDescendants);
    } else if (!interactive && spec.script().isEmpty()) {
      process.getOutputStream().close();
    }
  }

  Process getProcess() {
    return process;
  }

  /** Writes {@code script}, unless it is empty, to stdin and closes that. */
  void sendScript(String script) {
    if (!script.isEmpty()) {
      // A long script blocks until the sandbox reads it.
      STREAM_THREADS.execute(() -> writeInput(script));
    }
  }

  /** Ends a process that still waits for its script. */
  void discardProcess() {
    writeInput("");
    awaitExit(GRACE_PERIOD);
    killProcessTree();
  }

  private void writeInput(String text) {
    try (OutputStream input = process.getOutputStream()) {
      input.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      // The process has exited, and its output says why.
      LOGGER.debug("Writing the process input failed", e);
    }
  }

  private void trackDescendants() {
    while (process.isAlive()) {
      knownDescendants.removeIf(child -> !child.isAlive());
      process.descendants().forEach(knownDescendants::add);
      awaitExit(DESCENDANT_SCAN_INTERVAL);
    }
  }

  ProcessResult awaitResult(CommandWatchdog watchdog) throws IOException, InterruptedException {
    return awaitResult(watchdog, null);
  }

  /** {@code monitor} is null for a process that has no resource limits. */
  ProcessResult awaitResult(CommandWatchdog watchdog, @Nullable ResourceMonitor monitor)
      throws IOException, InterruptedException {
    var output = new BoundedOutput(spec.startupMarker(), watchdog.getOutputListener());
    CompletableFuture<?> outputReader =
        CompletableFuture.runAsync(
            () -> output.readStream(process.getInputStream()), STREAM_THREADS);
    boolean killed = false;
    try {
      Duration elapsed = Duration.ZERO;
      while (!killed && !process.waitFor(POLL_INTERVAL)) {
        elapsed = watchdog.isPaused() ? elapsed : elapsed.plus(POLL_INTERVAL);
        killed =
            watchdog.isAborted()
                || elapsed.compareTo(watchdog.getTimeout()) >= 0
                || (monitor != null
                    && output.hasStarted()
                    && monitor.exceedsLimit(process.toHandle()));
      }
    } finally {
      if (spec.kind() == ProcessSpec.IsolationMode.HOST && process.isAlive()) {
        requestTermination();
      }
      killProcessTree();
    }
    outputReader.completeOnTimeout(null, GRACE_PERIOD.toMillis(), TimeUnit.MILLISECONDS).join();
    if (!output.hasStarted() && !killed) {
      throw SandboxUnavailableException.fromStartupOutput(output.getText());
    }
    return new ProcessResult(process.exitValue(), output.getText(), killed);
  }

  /** Gives a host process {@link #GRACE_PERIOD} to clean up, for example git's lock files. */
  private void requestTermination() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.toHandle().destroy();
    awaitExit(GRACE_PERIOD);
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  private void awaitExit(Duration timeout) {
    process.onExit().completeOnTimeout(process, timeout.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  /** Kills descendants first, so that bubblewrap exits only after the last sandboxed process. */
  void killProcessTree() {
    if (job != null) {
      job.terminateProcesses();
    }
    for (int iteration = 0; process.isAlive(); iteration++) {
      List<ProcessHandle> descendants = process.descendants().toList();
      descendants.forEach(ProcessHandle::destroyForcibly);
      // The wrapper shell of an unconfined command needs time to kill its process group.
      if (iteration
          > (descendants.isEmpty() && spec.kind() != ProcessSpec.IsolationMode.UNCONFINED
              ? 2
              : 200)) {
        process.destroyForcibly();
      }
      awaitExit(POLL_INTERVAL);
    }
    knownDescendants.forEach(ProcessHandle::destroyForcibly);
  }
}
