package dev.countersign.action;

/** The tokens and cost of model calls. {@code lastInputTokens} is the size of the latest prompt. */
public record TaskUsage(long inputTokens, long outputTokens, double euros, long lastInputTokens) {
  public static final TaskUsage NONE = new TaskUsage(0, 0, 0, 0);

  public TaskUsage addUsage(TaskUsage later) {
    return new TaskUsage(
        inputTokens + later.inputTokens,
        outputTokens + later.outputTokens,
        euros + later.euros,
        later.lastInputTokens > 0 ? later.lastInputTokens : lastInputTokens);
  }
}
