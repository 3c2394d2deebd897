package dev.countersign.action;

/** What the agent may do in a task. */
public enum TaskMode {
  /** Reads and runs read-only commands. */
  ASK,
  /** As {@link #ASK} until the developer approves a plan, and then as {@link #EDIT}. */
  PLAN,
  /** Does whatever the policy allows. */
  EDIT
}
