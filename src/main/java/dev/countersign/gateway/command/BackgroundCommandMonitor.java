package dev.countersign.gateway.command;

import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.SessionEvent;
import dev.countersign.sandbox.InteractiveProcess;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.proxy.PortForward;
import dev.countersign.sandbox.proxy.SocketOwnership;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The developer's access to one background command, across its restarts. Thread-safe. */
final class BackgroundCommandMonitor implements BackgroundCommand {
  /** How long a connection waits for a restarted command to listen. */
  private static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(2);

  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

  private final String id;
  private final String command;
  private final SandboxBackend sandbox;
  private final HistoryWriter historyWriter;
  private final UnaryOperator<String> redactor;
  private final BackgroundOutput output = new BackgroundOutput();
  private final Map<Integer, PortForward> forwardsByPort = new HashMap<>();
  private volatile @Nullable InteractiveProcess process;
  private volatile List<Integer> lastPorts = List.of();
  private volatile boolean opened;
  private volatile boolean stoppedByDeveloper;
  private volatile boolean closed;

  BackgroundCommandMonitor(
      String id,
      String command,
      SandboxBackend sandbox,
      HistoryWriter historyWriter,
      UnaryOperator<String> redactor) {
    this.id = id;
    this.command = redactor.apply(command);
    this.sandbox = sandbox;
    this.historyWriter = historyWriter;
    this.redactor = redactor;
  }

  /** Makes {@code newProcess} the current one, and returns its output for the model. */
  BackgroundOutput attachProcess(InteractiveProcess newProcess) {
    process = newProcess;
    var modelOutput = new BackgroundOutput();
    modelOutput.startReading(newProcess.getStdout(), output);
    return modelOutput;
  }

  /** Whether the developer has opened a port and has not stopped the command since. */
  boolean isOpened() {
    return opened;
  }

  boolean wasStoppedByDeveloper() {
    return stoppedByDeveloper;
  }

  @Override
  public String getId() {
    return id;
  }

  @Override
  public String getCommand() {
    return command;
  }

  @Override
  public boolean isRunning() {
    return Optional.ofNullable(process).filter(InteractiveProcess::isAlive).isPresent();
  }

  @Override
  public String drainOutput() throws InterruptedException {
    return redactor.apply(output.drainLines(Duration.ZERO));
  }

  @Override
  public List<Integer> listPorts() {
    updatePorts();
    return closed ? List.of() : lastPorts;
  }

  /** Remembers the current ports, so that they can be opened after the process is stopped. */
  void updatePorts() {
    List<Integer> ports = listCurrentPorts();
    if (!ports.isEmpty()) {
      lastPorts = ports;
    }
  }

  private List<Integer> listCurrentPorts() {
    return Optional.ofNullable(process)
        .filter(InteractiveProcess::isAlive)
        .map(InteractiveProcess::getHandle)
        .map(SocketOwnership::listListeningPorts)
        .orElse(List.of());
  }

  @Override
  public synchronized URI openPort(int port) throws IOException {
    if (!listPorts().contains(port)) {
      throw new ConnectException("%s does not listen on port %d".formatted(id, port));
    }
    PortForward forward = forwardsByPort.get(port);
    if (forward == null) {
      forward = new PortForward(() -> connectToPort(port));
      try {
        historyWriter.record(
            new SessionEvent.PortOpened(command, port, forward.getAddress().toString()));
      } catch (RuntimeException e) {
        forward.close();
        throw e;
      }
      forwardsByPort.put(port, forward);
    }
    opened = true;
    return forward.getAddress();
  }

  /** Connects only while this command has the port, because a check may listen on the same one. */
  private SocketChannel connectToPort(int port) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(STARTUP_TIMEOUT);
    while (!listCurrentPorts().contains(port)) {
      if (!opened || Instant.now().isAfter(deadline)) {
        throw new ConnectException("%s does not listen on port %d".formatted(id, port));
      }
      Thread.sleep(POLL_INTERVAL);
    }
    return sandbox.connectToPort(port);
  }

  @Override
  public void stopProcess() {
    opened = false;
    stoppedByDeveloper = true;
    updatePorts();
    Optional.ofNullable(process).ifPresent(InteractiveProcess::killProcessTree);
  }

  synchronized void closePorts() throws IOException {
    closed = true;
    opened = false;
    IOUtils.close(forwardsByPort.values().toArray(Closeable[]::new));
  }
}
