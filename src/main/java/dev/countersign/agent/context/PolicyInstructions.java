package dev.countersign.agent.context;

import dev.countersign.policy.PathPatterns;
import dev.countersign.policy.Policy;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.policy.WriteScope;
import java.util.List;
import java.util.stream.Stream;

/** Renders the parts of the effective policy that a model needs before its first edit. */
public final class PolicyInstructions {
  private PolicyInstructions() {}

  /** Returns the write scope and the required check, or an empty string if neither is set. */
  public static String describeConstraints(PolicyEvaluator evaluator) {
    Policy policy = evaluator.getPolicy();
    List<WriteScope> agentScopes = policy.getAgentScopes(evaluator.getContext().agent());
    var text = new StringBuilder();
    // A path must match one of the layers' allow lists, and the allow list of each agent scope.
    Stream.concat(
            Stream.of(joinPatterns(policy.getAllowScopes().stream())),
            agentScopes.stream().map(scope -> joinPatterns(Stream.of(scope.allow()))))
        .filter(patterns -> !patterns.isEmpty())
        .forEach(patterns ->
            text.append("Your scope: ")
                .append(patterns)
                .append(". A change to any other path needs the developer's approval.\n"));
    Stream.concat(policy.getDenyScopes().stream(), agentScopes.stream().map(WriteScope::deny))
        .filter(patterns -> !patterns.isEmpty())
        .forEach(patterns ->
            text.append("Out of scope, never change: ")
                .append(joinPatterns(Stream.of(patterns)))
                .append('\n'));
    policy
        .getCheckCommand()
        .ifPresent(command ->
            text.append("Required check, which runs after your last change and must pass: ")
                .append(command)
                .append('\n'));
    return text.toString();
  }

  public static String describeStateDirectories(Policy policy) {
    return "State directory, for your own notes only (saved without review): "
        + joinPatterns(policy.getZones().listStatePatterns().stream())
        + "\n";
  }

  private static String joinPatterns(Stream<PathPatterns> patternLists) {
    return String.join(
        ", ",
        patternLists
            .flatMap(patterns -> patterns.lines().stream())
            // A model would read the gitignore anchor as the root of the file system.
            .map(line -> line.replaceFirst("^(!?)/", "$1./").replaceFirst("^!", "except "))
            .toList());
  }
}
