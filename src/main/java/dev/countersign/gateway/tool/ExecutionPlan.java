package dev.countersign.gateway.tool;

import dev.countersign.action.Effect;
import dev.countersign.action.FileChange;
import dev.countersign.approval.AuthorizationResult;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** A validated proposal that is ready to execute. Creating one has no persistent effect. */
public interface ExecutionPlan {
  /** Returns {@code effects}, corrected by what is known once the new file content is computed. */
  default List<Effect> refineEffects(List<Effect> effects) throws IOException {
    return effects;
  }

  /** Called instead of the execution if the proposal is refused. Returns the refusal to report. */
  default AuthorizationResult.Refused handleRefusal(AuthorizationResult.Refused refusal)
      throws IOException {
    return refusal;
  }

  /** Returns the file changes that are known before execution. */
  default List<FileChange> previewChanges() throws IOException {
    return List.of();
  }

  /** Returns the text that the card appends to the rule's explanation. */
  default String formatCardNote() throws IOException {
    return "";
  }

  /** Runs after authorization and before the effects are analyzed again. */
  default void prepareExecution() throws IOException, InterruptedException {}

  /** Executes the plan, and streams incremental output to {@code outputListener}. */
  ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
      throws IOException, InterruptedException;
}
