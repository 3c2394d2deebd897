package dev.countersign.gateway.builtin;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.file.StageFileReader;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.util.List;

/** The {@code read_file} tool. */
record ReadFileTool(StageFileReader reader) implements ToolHandler<Proposal.ReadFile> {

  static final ToolDefinition<Proposal.ReadFile> DEFINITION =
      new ToolParameters(List.of("path"), List.of("from_line", "to_line"))
          .defineTool(
              "read_file",
              "Read a text file. For a long one, give from_line and to_line.",
              Proposal.ReadFile.class,
              arguments ->
                  new Proposal.ReadFile(
                      arguments.path("path").asString(""),
                      Math.max(1, arguments.path("from_line").asInt(1)),
                      arguments.path("to_line").asInt(0) > 0
                          ? arguments.path("to_line").asInt(0)
                          : Integer.MAX_VALUE));

  @Override
  public ToolDefinition<Proposal.ReadFile> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.ReadFile proposal, String reason, EffectAnalysis analysis) {
    return (_, _) -> reader.readFile(proposal, analysis.getEffects(FileEffect.class).getFirst());
  }
}
