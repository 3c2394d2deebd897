package dev.countersign.gateway.builtin;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.command.CommandExecutor;
import dev.countersign.gateway.host.HostCommandPlanner;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * The {@code run_command} tool. A command runs in the sandbox unless it only has an effect on the
 * host.
 */
record RunCommandTool(
    CommandExecutor executor, HostCommandPlanner hostPlanner, BackgroundCommands backgroundCommands)
    implements ToolHandler<Proposal> {

  static final ToolDefinition<Proposal> DEFINITION =
      new ToolParameters(List.of("command"), List.of("background", "reason"))
          .defineTool(
              "run_command",
              "Run a bash command in the project directory. It gets no input, and nothing it starts outlives it. For a server, set background.",
              Proposal.class,
              RunCommandTool::parseArguments);

  private static Proposal parseArguments(JsonNode arguments) {
    String command = arguments.path("command").asString("");
    // Small models send a boolean as a string.
    return switch (arguments.hasNonNull("background")
        ? arguments.get("background").asString("")
        : "false") {
      case "true" -> new Proposal.StartCommand(command);
      case "false" -> new Proposal.RunCommand(command);
      default ->
          throw new InvalidProposalException(
              "run_command needs true or false for background, not "
                  + arguments.get("background")
                  + ".");
    };
  }

  @Override
  public ToolDefinition<Proposal> getDefinition() {
    return new ToolDefinition<>(
        DEFINITION.name(),
        DEFINITION.description(),
        DEFINITION.parameters(),
        Proposal.class,
        DEFINITION.parser(),
        (proposal, fileAnalyzer) ->
            backgroundCommands.removeSandboxConnections(EffectAnalysis.of(proposal, fileAnalyzer)));
  }

  @Override
  public boolean acceptsProposal(Proposal proposal) {
    return proposal instanceof Proposal.RunCommand || proposal instanceof Proposal.StartCommand;
  }

  @Override
  public ExecutionPlan createPlan(Proposal proposal, String reason, EffectAnalysis analysis)
      throws IOException {
    if (proposal instanceof Proposal.StartCommand) {
      return backgroundCommands.createPlan(proposal.subject(), analysis);
    }
    if (analysis.needsDirectExecution()) {
      return hostPlanner.createPlan(analysis);
    }
    return analysis.needsPublish()
        ? hostPlanner.createSplitPlan(
            proposal.subject(), segment -> executor.createPlan(segment, reason, analysis))
        : executor.createPlan(proposal.subject(), reason, analysis);
  }
}
