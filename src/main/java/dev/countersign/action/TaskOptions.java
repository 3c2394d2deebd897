package dev.countersign.action;

/**
 * The developer's choices for a task.
 *
 * @param defersCards if true, a card whose whole effect stays on the stage is shown after the agent
 *     finishes
 */
public record TaskOptions(TaskMode mode, boolean defersCards) {
  public static final TaskOptions DEFAULT = new TaskOptions(TaskMode.EDIT, false);
}
