package dev.countersign.gateway.builtin;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.file.StageFileSearcher;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.util.List;

/** The {@code search} tool. */
record SearchTool(StageFileSearcher searcher) implements ToolHandler<Proposal.Search> {

  static final ToolDefinition<Proposal.Search> DEFINITION =
      new ToolParameters(List.of("pattern"), List.of("path"))
          .defineTool(
              "search",
              "Find the lines that match a regular expression.",
              Proposal.Search.class,
              arguments ->
                  new Proposal.Search(
                      arguments.path("pattern").asString(""), arguments.path("path").asString("")));

  @Override
  public ToolDefinition<Proposal.Search> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.Search proposal, String reason, EffectAnalysis analysis) {
    return (_, _) ->
        searcher.searchFiles(proposal, analysis.getEffects(FileEffect.class).getFirst());
  }
}
