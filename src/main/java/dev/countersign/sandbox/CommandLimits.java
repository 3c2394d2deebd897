package dev.countersign.sandbox;

import dev.countersign.policy.TaskLimits;

/** The resources that one process tree may use. */
public record CommandLimits(long memoryBytes, long diskBytes, int processCount) {
  public static final CommandLimits DEFAULT = of(TaskLimits.DEFAULT);

  public static CommandLimits of(TaskLimits limits) {
    return new CommandLimits(
        limits.commandMemoryBytes(), limits.commandDiskBytes(), limits.commandProcesses());
  }
}
