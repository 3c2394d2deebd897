package dev.countersign.action;

import java.io.IOException;
import java.net.URI;
import java.util.List;

/**
 * A task's background command, as the developer observes and controls it. Every method is
 * thread-safe and may block.
 */
public interface BackgroundCommand {
  String getId();

  /** Returns the command line, with secrets masked. */
  String getCommand();

  boolean isRunning();

  /** Removes and returns the output lines since the previous call, with secrets masked. */
  String drainOutput() throws InterruptedException;

  /**
   * Returns the sorted TCP ports on which it listens, or listened when it was stopped. Empty after
   * the task has ended.
   */
  List<Integer> listPorts();

  /**
   * Forwards a loopback port of the host to {@code port} until the task ends, and returns its
   * address. From then on the command is restarted for each review.
   */
  URI openPort(int port) throws IOException;

  /** Kills the process tree, and cancels the restarts. */
  void stopProcess();
}
