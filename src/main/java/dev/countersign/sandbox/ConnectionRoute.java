package dev.countersign.sandbox;

import java.io.Closeable;

/** Delivers the connections of one process tree to its authorizer. Closing it terminates them. */
public interface ConnectionRoute extends Closeable {
  /** The route of a process whose connections are not proxied. */
  ConnectionRoute NONE = () -> {};

  /** Identifies the root of the process tree, once it has started. */
  default void attachProcess(ProcessHandle rootProcess) {}

  /** Tests whether the process tree has requested any connection. */
  default boolean hasConnections() {
    return false;
  }
}
