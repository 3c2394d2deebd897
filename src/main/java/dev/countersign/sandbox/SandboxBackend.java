package dev.countersign.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;

/**
 * Runs the processes of one task. Implementations are thread-safe: several processes may run at
 * once, each with the layer and the connection authorizer of its own {@link SandboxRequest}.
 * Processes that have network access share one loopback interface.
 *
 * <p>Close the backend after its processes have ended.
 */
public interface SandboxBackend extends Closeable {
  SandboxCapabilities getCapabilities();

  /**
   * Runs a command until it exits, {@code watchdog} expires or the thread is interrupted. After a
   * normal return, the request's layer contains all of the command's writes.
   */
  ProcessResult run(SandboxRequest request, CommandWatchdog watchdog)
      throws IOException, InterruptedException;

  /** Starts a long-lived process, which the caller must close before it reads the layer. */
  InteractiveProcess start(SandboxRequest request) throws IOException;

  /** Connects to {@code port} on the loopback interface that the processes share. */
  SocketChannel connectToPort(int port) throws IOException;
}
