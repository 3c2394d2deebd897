package dev.countersign.gateway.command;

import dev.countersign.action.Effect;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.ShimChannel;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Provides the shims of one task, and serves their calls. */
public interface ShimServer {
  /**
   * The action whose process calls a shim.
   *
   * @param approvedEffects the effects that the action's own authorization covers
   * @param watchdog its timer is paused while a card is pending
   * @param startTime when the process started
   */
  record Caller(
      String reason, List<Effect> approvedEffects, CommandWatchdog watchdog, Instant startTime) {}

  /** Returns the mount that contains the shims, or empty if there is no sandbox. */
  Optional<SandboxRequest.BindMount> getMount() throws IOException;

  /** Decides and answers the call on {@code channel}; returns whether a program ran on the host. */
  boolean serveCall(ShimChannel channel, Caller caller) throws IOException, InterruptedException;
}
