package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The parsed content of one rule file, before merging. */
record RuleLayer(
    Source source,
    Optional<Profile> profile,
    Map<Permission, Verdict> permissions,
    WriteScope scope,
    Map<String, WriteScope> agents,
    PathPatterns system,
    PathPatterns state,
    PathPatterns secrets,
    List<Rule> rules,
    List<String> productionMarkers,
    List<HostRuleMatcher> productionHosts,
    List<Effect.SandboxResourceEffect> sandboxResources,
    Map<TaskLimits.Key, Integer> limits,
    Budget budget,
    Optional<String> requiredCheck,
    boolean pullRequestOnly,
    Optional<Boolean> validatesTestsBeforeReview,
    Map<String, String> checks,
    List<McpServerConfig> mcpServers) {

  /** The three kinds of rule file, in the order in which they merge. */
  enum Source {
    BASE,
    CONSTRAINTS,
    OVERRIDE
  }

  /**
   * Returns only the settings that restrict the agent, which are all that apply from an untrusted
   * file.
   */
  RuleLayer retainRestrictions() {
    Map<Permission, Verdict> restrictedLevels = new HashMap<>(permissions);
    restrictedLevels.values().removeIf(level -> level == Verdict.ALLOW);
    return new RuleLayer(
        source,
        profile.filter(candidate -> candidate == Profile.OFFLINE),
        restrictedLevels,
        scope,
        agents,
        system,
        PathPatterns.NONE,
        secrets,
        rules.stream().filter(rule -> rule.verdict() != Verdict.ALLOW).toList(),
        productionMarkers,
        productionHosts,
        List.of(),
        Map.of(),
        new Budget(budget.caps(), Map.of()),
        Optional.empty(),
        pullRequestOnly,
        Optional.empty(),
        Map.of(),
        List.of());
  }
}
