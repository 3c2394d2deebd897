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

/** The {@code write_file} tool. */
record WriteFileTool(FileEditPlanner planner) implements ToolHandler<Proposal.WriteFile> {

  static final ToolDefinition<Proposal.WriteFile> DEFINITION =
      new ToolParameters(List.of("path", "content"), List.of("reason"))
          .defineTool(
              "write_file",
              "Create a file, or replace all of one.",
              Proposal.WriteFile.class,
              arguments ->
                  new Proposal.WriteFile(
                      arguments.path("path").asString(""), arguments.path("content").asString("")));

  @Override
  public ToolDefinition<Proposal.WriteFile> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.WriteFile proposal, String reason, EffectAnalysis analysis) throws IOException {
    return planner.planWrite(proposal, analysis.getEffects(FileEffect.class).getFirst());
  }
}
