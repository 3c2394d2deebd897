package dev.countersign.gateway.builtin;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.file.FileEditPlanner;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.io.IOException;
import java.util.List;

/** The {@code delete_file} tool. */
record DeleteFileTool(FileEditPlanner planner) implements ToolHandler<Proposal.DeleteFile> {

  static final ToolDefinition<Proposal.DeleteFile> DEFINITION =
      new ToolParameters(List.of("path"), List.of("reason"))
          .defineTool(
              "delete_file",
              "Delete one file.",
              Proposal.DeleteFile.class,
              arguments -> new Proposal.DeleteFile(arguments.path("path").asString("")));

  @Override
  public ToolDefinition<Proposal.DeleteFile> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.DeleteFile proposal, String reason, EffectAnalysis analysis) throws IOException {
    return planner.planDeletion(analysis.getEffects(FileEffect.class).getFirst());
  }
}
