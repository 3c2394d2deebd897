package dev.countersign.app.workspace;

import dev.countersign.action.Decision;
import dev.countersign.action.Grant;
import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.builtin.BuiltInTools;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.policy.PolicyEvaluator;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Decides proposals with the gateway's analysis and rules, without running or recording them. */
public record PolicyDryRun(
    FileEffectAnalyzer analyzer, PolicyEvaluator evaluator, Set<Grant> grants) {

  /** Throws {@link InvalidProposalException} for the same input as a task does. */
  public Decision decideToolCall(String tool, JsonNode arguments) throws IOException {
    return evaluator.decide(
        ToolDefinition.findByName(BuiltInTools.listDefinitions(), tool)
            .analyzeCall(arguments, analyzer)
            .effects(),
        grants);
  }

  /** Returns a dry run that also has the grants that {@code decision} offers. */
  public PolicyDryRun assumeOfferedGrants(Decision decision) {
    Set<Grant> assumedGrants = new HashSet<>(grants);
    if (decision.computeVerdict() == Verdict.ASK) {
      assumedGrants.addAll(decision.listOfferedGrants());
    }
    return new PolicyDryRun(analyzer, evaluator, assumedGrants);
  }

  /** Like {@link #decideToolCall}, for a call whose arguments are all strings. */
  public Decision decideWithStringArguments(String tool, Map<String, String> arguments)
      throws IOException {
    return decideToolCall(tool, Json.toTree(arguments));
  }
}
