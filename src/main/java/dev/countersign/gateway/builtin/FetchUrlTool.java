package dev.countersign.gateway.builtin;

import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.util.List;
import java.util.function.BiFunction;

/**
 * The {@code fetch_url} tool.
 *
 * @param planFactory creates the plan from the URL and the reason
 */
record FetchUrlTool(BiFunction<String, String, ExecutionPlan> planFactory)
    implements ToolHandler<Proposal.FetchUrl> {

  static final ToolDefinition<Proposal.FetchUrl> DEFINITION =
      new ToolParameters(List.of("url"), List.of("reason"))
          .defineTool(
              "fetch_url",
              "Get a web page as text.",
              Proposal.FetchUrl.class,
              arguments -> new Proposal.FetchUrl(arguments.path("url").asString("")));

  @Override
  public ToolDefinition<Proposal.FetchUrl> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.FetchUrl proposal, String reason, EffectAnalysis analysis) {
    return planFactory.apply(proposal.url(), reason);
  }
}
