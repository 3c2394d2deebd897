package dev.countersign.gateway.builtin;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.file.StageFileReader;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.util.List;

/**
 * The {@code list_files} tool. Models often omit {@code path}, which then means the workspace root.
 */
record ListFilesTool(StageFileReader reader) implements ToolHandler<Proposal.ListFiles> {
  private static final ToolParameters PARAMETERS = new ToolParameters(List.of("path"), List.of());
  static final ToolDefinition<Proposal.ListFiles> DEFINITION =
      new ToolDefinition<>(
          "list_files",
          "List the files below a directory (\".\" is the project).",
          PARAMETERS.createSchema(),
          Proposal.ListFiles.class,
          arguments ->
              new Proposal.ListFiles(
                  arguments.isObject() && !arguments.hasNonNull("path")
                      ? ""
                      : PARAMETERS
                          .validateArguments("list_files", arguments)
                          .path("path")
                          .asString("")),
          EffectAnalysis::of);

  @Override
  public ToolDefinition<Proposal.ListFiles> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.ListFiles proposal, String reason, EffectAnalysis analysis) {
    return (_, _) -> reader.listDirectory(analysis.getEffects(FileEffect.class).getFirst());
  }
}
