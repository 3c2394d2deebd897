package dev.countersign.policy;

import static dev.countersign.action.Verdict.ALLOW;
import static dev.countersign.action.Verdict.ASK;
import static dev.countersign.action.Verdict.DENY;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Grant;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Verdict;
import dev.countersign.policy.Rule.Match;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Computes a decision as a pure function of effects, rules, grants and trust. The precedence for
 * each effect is: built-in denials, configured denials, approvals that no grant replaces, allow
 * rules and grants, the write scope, the permission level.
 */
public final class PolicyEvaluator {
  private static final Map<EffectFlag, String> ALWAYS_ASK_REASONS =
      new EnumMap<>(
          Map.of(
              EffectFlag.UNREADABLE,
              "What this runs cannot be read from its text.",
              EffectFlag.PRIVILEGED,
              "It asks for more privileges or changes ownership.",
              EffectFlag.DOCKER,
              "Docker can act outside the sandbox.",
              EffectFlag.RECONFIGURES,
              "It can change what programs run later.",
              EffectFlag.DISCARDS_WORK,
              "It would discard your uncommitted work.",
              EffectFlag.WRITE_PROTECTED,
              "The file is read-only."));

  private final Policy policy;
  private final EvaluationContext context;
  private final PathZones zones;
  private final List<PathPatterns> denyScopes;
  private final PermissionLevelEvaluator levelEvaluator;
  private final List<WriteScope> agentScopes;

  public PolicyEvaluator(Policy rules, EvaluationContext context) {
    this.policy = context.trusted() ? rules : rules.toUntrusted();
    this.context = context;
    this.zones = policy.getZones();
    this.denyScopes = policy.getDenyScopes();
    this.levelEvaluator = new PermissionLevelEvaluator(policy, context);
    this.agentScopes = policy.getAgentScopes(context.agent());
  }

  /** Returns the policy in effect for the workspace's trust state. */
  public Policy getPolicy() {
    return policy;
  }

  public EvaluationContext getContext() {
    return context;
  }

  public Decision decide(List<? extends Effect> effects, Set<Grant> grants) {
    Set<Grant> effectiveGrants = context.trusted() ? grants : Set.of();
    return new Decision(
        effects.stream().map(effect -> evaluateEffect(effect, effectiveGrants)).toList());
  }

  /** Returns whether the file is hidden from commands and searches unless an action names it. */
  public boolean isHidden(Effect.FileEffect readEffect) {
    return zones.isSecret(readEffect)
        || findRuleDecision(readEffect, DENY, Match.YES)
            .or(() -> findRuleDecision(readEffect, ASK, Match.YES))
            .isPresent();
  }

  private EffectDecision evaluateEffect(Effect effect, Set<Grant> grants) {
    List<Grant> requiredGrants = RequiredPermissions.of(effect, zones);
    return findBuiltInDenial(effect)
        .or(() -> findConfiguredDenial(effect, requiredGrants))
        .or(() -> findMandatoryApproval(effect))
        // An allow rule for a program does not cover secrets that it reads recursively.
        .or(() ->
            findRuleDecision(effect, ALLOW, Match.YES)
                .filter(_ -> !effect.hasFlag(EffectFlag.SWEEPS_SECRETS)))
        .orElseGet(() -> levelEvaluator.evaluateEffect(effect, requiredGrants, grants));
  }

  private Optional<EffectDecision> findBuiltInDenial(Effect effect) {
    if (policy.getProductionDetector().targetsProduction(effect, zones)) {
      return createDecision(
          effect,
          DENY,
          EffectDecision.PRODUCTION_RULE_ID,
          "An agent never acts on production. The developer can do this by hand.");
    }
    if (effect.hasFlag(EffectFlag.PRINTS_CREDENTIAL)) {
      return createDecision(
          effect,
          DENY,
          "credential",
          "This prints the developer's credential. Run the program itself, which is signed in.");
    }
    if ((effect instanceof Effect.FileEffect file && file.location() == PathLocation.OWN_DATA)
        || effect.hasFlag(EffectFlag.OWN_COMMAND)) {
      return createDecision(
          effect,
          DENY,
          "countersign",
          "Countersign's own data and settings are the developer's alone.");
    }
    if (effect instanceof Effect.FileEffect file && file.isModification() && zones.isSystem(file)) {
      return createDecision(
          effect,
          DENY,
          "zones.system",
          "This path holds rules, which no agent may change. Ask the developer, or propose a rule in "
              + RuleFiles.OVERRIDES
              + "/.");
    }
    boolean isNonSecretRead =
        effect instanceof Effect.FileEffect file
            && !file.isModification()
            && file.isInWorkspace()
            && !zones.isSecret(file);
    if (!context.trusted() && !isNonSecretRead && !(effect instanceof Effect.RemoteModelEffect)) {
      return createDecision(
          effect,
          DENY,
          "trust",
          "This directory or its current rules are not trusted, so it can only be read. The developer can trust it.");
    }
    return Optional.empty();
  }

  private Optional<EffectDecision> findConfiguredDenial(Effect effect, List<Grant> requiredGrants) {
    if (effect instanceof Effect.FileEffect file && file.isModification() && file.isInWorkspace()) {
      String reason =
          "This path is out of scope. Work elsewhere, or ask the developer to change it by hand.";
      if (PathPatterns.anyMatchesFile(denyScopes, file)) {
        return createDecision(effect, DENY, "scope.deny", reason);
      }
      if (agentScopes.stream().anyMatch(scope -> scope.deny().matchesAnyName(file))) {
        return createDecision(effect, DENY, "agents." + context.agent() + ".scope.deny", reason);
      }
    }
    if (policy.isPullRequestOnly() && effect.hasFlag(EffectFlag.DEFAULT_BRANCH)) {
      return createDecision(
          effect,
          DENY,
          "acceptance.merge",
          "Changes reach the default branch only by pull request. Create a branch first.");
    }
    boolean isPrivateNetworkModel =
        effect instanceof Effect.RemoteModelEffect remoteModel && remoteModel.onPrivateNetwork();
    return findRuleDecision(effect, DENY, Match.YES)
        .or(() ->
            requiredGrants.stream()
                .filter(requiredGrant ->
                    policy.getLevel(requiredGrant.permission()) == DENY && !isPrivateNetworkModel)
                .findFirst()
                .flatMap(requiredGrant ->
                    createDecision(
                        effect,
                        DENY,
                        "permissions." + EnumNames.of(requiredGrant.permission()),
                        "The rules set "
                            + EnumNames.of(requiredGrant.permission())
                            + " to never. Do without it, or ask the developer.")));
  }

  private Optional<EffectDecision> findMandatoryApproval(Effect effect) {
    if (effect instanceof Effect.FileEffect file
        && file.isModification()
        && zones.isOverride(file)) {
      return createDecision(
          effect,
          ASK,
          "overrides",
          "It proposes a new rule, which would count from the next task.");
    }
    if (effect instanceof Effect.SandboxResourceEffect resource
        && resource.resourceType() == Effect.SandboxResourceType.DOCKER) {
      return createDecision(
          effect,
          ASK,
          "sandbox.docker",
          "Docker can act outside the sandbox, on any of your files.");
    }
    if (effect instanceof Effect.ExecutionEffect command
        && command.targets().contains(Effect.CommandEffect.COMPUTED)) {
      return createDecision(
          effect,
          ASK,
          "unclear_environment",
          "Which environment this reaches is only known once it runs.");
    }
    return findRuleDecision(effect, ASK, Match.YES)
        .or(() ->
            ALWAYS_ASK_REASONS.entrySet().stream()
                .filter(entry -> effect.hasFlag(entry.getKey()))
                .findFirst()
                .flatMap(entry ->
                    createDecision(effect, ASK, EnumNames.of(entry.getKey()), entry.getValue())))
        .or(() -> findRuleDecision(effect, DENY, Match.MAYBE))
        .or(() -> findRuleDecision(effect, ASK, Match.MAYBE));
  }

  private Optional<EffectDecision> findRuleDecision(
      Effect effect, Verdict verdict, Match expectedMatch) {
    for (Rule rule : policy.getRules()) {
      if (rule.verdict() == verdict && rule.match(effect) == expectedMatch) {
        String reason =
            (rule.reason().isEmpty() ? "A rule says so." : rule.reason())
                + " ("
                + rule.location()
                + ")";
        return expectedMatch == Match.MAYBE
            ? createDecision(
                effect,
                ASK,
                rule.getName(),
                "A computed argument may bring it under this rule. " + reason)
            : createDecision(
                effect,
                verdict,
                rule.getName(),
                verdict == DENY ? reason + " Do without it, or ask the developer." : reason);
      }
    }
    return Optional.empty();
  }

  private static Optional<EffectDecision> createDecision(
      Effect effect, Verdict verdict, String rule, String reason) {
    return Optional.of(new EffectDecision(effect, verdict, rule, reason, List.of()));
  }
}
