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

/** The {@code edit_file} tool. */
record EditFileTool(FileEditPlanner planner) implements ToolHandler<Proposal.EditFile> {

  static final ToolDefinition<Proposal.EditFile> DEFINITION =
      new ToolParameters(List.of("path", "old", "new"), List.of("reason"))
          .defineTool(
              "edit_file",
              "Replace old, which must occur exactly once in the file, with new.",
              Proposal.EditFile.class,
              arguments ->
                  new Proposal.EditFile(
                      arguments.path("path").asString(""),
                      arguments.path("old").asString(""),
                      arguments.path("new").asString("")));

  @Override
  public ToolDefinition<Proposal.EditFile> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.EditFile proposal, String reason, EffectAnalysis analysis) throws IOException {
    return planner.planEdit(proposal, analysis.getEffects(FileEffect.class).getFirst());
  }
}
