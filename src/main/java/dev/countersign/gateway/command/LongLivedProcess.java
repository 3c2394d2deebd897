package dev.countersign.gateway.command;

import dev.countersign.sandbox.InteractiveProcess;
import dev.countersign.workspace.stage.CommandLayer;
import java.io.Closeable;
import java.io.IOException;

/** A process on its own copy of the stage. Closing it kills the process and discards its writes. */
public record LongLivedProcess(
    InteractiveProcess process,
    CommandLayer layer,
    ActionConnectionAuthorizer connections,
    Restarter restarter)
    implements Closeable {
  /**
   * Starts the same script on the current files. It may only repeat connections that were allowed,
   * so it raises no card.
   */
  public interface Restarter {
    LongLivedProcess restartProcess() throws IOException, InterruptedException;
  }

  @Override
  public void close() throws IOException {
    try (layer) {
      process.close();
    }
  }
}
