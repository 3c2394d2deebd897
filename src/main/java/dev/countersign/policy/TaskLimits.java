package dev.countersign.policy;

import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** The resource limits of one task. */
public record TaskLimits(
    int maxSteps,
    Duration commandTimeout,
    long maxFileBytes,
    int maxFilesChanged,
    long commandMemoryBytes,
    long commandDiskBytes,
    int commandProcesses) {
  private static final long MEGABYTE = 1024 * 1024;

  public static final TaskLimits DEFAULT = fromLayers(List.of());

  /** The keys of {@code limits}, with their defaults. */
  enum Key {
    MAX_STEPS(200),
    COMMAND_TIMEOUT_S(600),
    MAX_FILE_KB(10_240),
    MAX_FILES_CHANGED(2_000),
    COMMAND_MEMORY_MB(16_384),
    COMMAND_DISK_MB(20_480),
    COMMAND_PROCESSES(4_096);

    private final int defaultValue;

    Key(int defaultValue) {
      this.defaultValue = defaultValue;
    }

    private int findMinimum(List<RuleLayer> layers) {
      return layers.stream()
          .map(layer -> layer.limits().get(this))
          .filter(Objects::nonNull)
          .min(Integer::compare)
          .orElse(defaultValue);
    }
  }

  static TaskLimits fromLayers(List<RuleLayer> layers) {
    return new TaskLimits(
        Key.MAX_STEPS.findMinimum(layers),
        Duration.ofSeconds(Key.COMMAND_TIMEOUT_S.findMinimum(layers)),
        Key.MAX_FILE_KB.findMinimum(layers) * 1024L,
        Key.MAX_FILES_CHANGED.findMinimum(layers),
        Key.COMMAND_MEMORY_MB.findMinimum(layers) * MEGABYTE,
        Key.COMMAND_DISK_MB.findMinimum(layers) * MEGABYTE,
        Key.COMMAND_PROCESSES.findMinimum(layers));
  }
}
