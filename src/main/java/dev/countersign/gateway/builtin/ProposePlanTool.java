package dev.countersign.gateway.builtin;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.PlanApprover;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolResult;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code propose_plan} tool, which is registered in Plan mode. */
public record ProposePlanTool(PlanApprover planApprover)
    implements ToolHandler<Proposal.ProposePlan> {
  private static final int MAX_PATHS = 1_000;
  private static final Pattern PATHS_HEADING = Pattern.compile("(?im)^[#* ]*+paths\\**:\\**");
  private static final ToolDefinition<Proposal.ProposePlan> DEFINITION =
      new ToolDefinition<>(
          "propose_plan",
          "Ask the developer to approve your plan, with the paths that you expect to change. Nothing can be changed before that.",
          createSchema(),
          Proposal.ProposePlan.class,
          ProposePlanTool::parseArguments,
          (_, _) -> new EffectAnalysis(List.of(), List.of()));

  /** Parses the plan of an agent that lacks this tool: its text, "Paths:", and then the paths. */
  public static Optional<Proposal.ProposePlan> parseReply(String reply) {
    return PATHS_HEADING
        .matcher(reply)
        .results()
        .reduce((_, last) -> last)
        .map(heading ->
            new Proposal.ProposePlan(
                reply.strip(),
                reply
                    .substring(heading.end())
                    .strip()
                    .lines()
                    .takeWhile(line -> !line.isBlank())
                    .flatMap(line -> Stream.of(line.split(",")))
                    .map(ProposePlanTool::stripMarkup)
                    .filter(path -> !path.isEmpty())
                    .limit(MAX_PATHS)
                    .toList()));
  }

  private static String stripMarkup(String item) {
    String[] codeSpanParts = item.split("`", -1);
    return codeSpanParts.length > 2
        ? codeSpanParts[1]
        : item.strip().replaceFirst("^([-*]|[0-9]+\\.) +", "");
  }

  private static ObjectNode createSchema() {
    ObjectNode schema = new ToolParameters(List.of("plan", "paths"), List.of()).createSchema();
    schema
        .withObject("/properties/paths")
        .put("type", "array")
        .putObject("items")
        .put("type", "string");
    return schema;
  }

  private static Proposal.ProposePlan parseArguments(JsonNode arguments) {
    JsonNode plan = arguments.path("plan");
    JsonNode paths = arguments.path("paths");
    if (!plan.isString()
        || plan.asString("").isBlank()
        || !paths.isArray()
        || paths.size() > MAX_PATHS
        || !paths.valueStream().allMatch(path -> path.isString() && !path.asString("").isBlank())) {
      throw new InvalidProposalException(
          "propose_plan needs plan as a string that is not empty, and paths as an array of at most "
              + MAX_PATHS
              + " such strings.");
    }
    return new Proposal.ProposePlan(
        plan.asString(""), paths.valueStream().map(path -> path.asString("")).toList());
  }

  @Override
  public ToolDefinition<Proposal.ProposePlan> getDefinition() {
    return DEFINITION;
  }

  @Override
  public ExecutionPlan createPlan(
      Proposal.ProposePlan proposal, String reason, EffectAnalysis analysis) {
    return (_, _) -> {
      String message = planApprover.requestApproval(proposal);
      return ToolResult.ofSuccess(message, "answered");
    };
  }
}
