package dev.countersign.gateway.builtin;

import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolResult;
import java.util.List;

/** The {@code ask_developer} tool. The gateway stops the task after it. */
record AskDeveloperTool() implements ToolHandler<Proposal.AskDeveloper> {

  static final ToolDefinition<Proposal.AskDeveloper> DEFINITION =
      new ToolParameters(List.of("question"), List.of())
          .defineTool(
              "ask_developer",
              "Stop and ask the developer a question.",
              Proposal.AskDeveloper.class,
              arguments -> new Proposal.AskDeveloper(arguments.path("question").asString("")));

  @Override
  public ToolDefinition<Proposal.AskDeveloper> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.AskDeveloper proposal, String reason, EffectAnalysis analysis) {
    return (_, _) -> ToolResult.ofSuccess("", "waiting for your answer");
  }
}
