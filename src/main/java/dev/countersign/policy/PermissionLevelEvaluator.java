package dev.countersign.policy;

import static dev.countersign.action.Verdict.ALLOW;
import static dev.countersign.action.Verdict.ASK;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Grant;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The final evaluation steps: write scope, permission levels and grants. */
final class PermissionLevelEvaluator {
  /** The rule and reason for which an effect needs approval, and the grant that satisfies it. */
  private record ApprovalRequirement(String rule, String reason, Grant grant) {}

  private final Policy policy;
  private final EvaluationContext context;
  private final PathZones zones;
  private final List<PathPatterns> allowScopes;
  private final List<WriteScope> agentScopes;

  PermissionLevelEvaluator(Policy policy, EvaluationContext context) {
    this.policy = policy;
    this.context = context;
    this.zones = policy.getZones();
    this.allowScopes = policy.getAllowScopes();
    this.agentScopes = policy.getAgentScopes(context.agent());
  }

  EffectDecision evaluateEffect(Effect effect, List<Grant> requiredGrants, Set<Grant> grants) {
    List<ApprovalRequirement> requirements = new ArrayList<>();
    boolean inStateZone = effect instanceof Effect.FileEffect file && zones.isState(file);
    if (effect instanceof Effect.FileEffect file && !inStateZone && isPersistentChange(file)) {
      findViolatedScopeRule(file)
          .ifPresent(rule ->
              requirements.add(
                  new ApprovalRequirement(
                      rule,
                      "This path is outside the scope of the task.",
                      RequiredPermissions.createPathGrant(file))));
    }
    for (Grant requiredGrant : requiredGrants) {
      String key = EnumNames.of(requiredGrant.permission());
      if (effect instanceof Effect.SandboxResourceEffect resource) {
        requirements.add(
            new ApprovalRequirement(
                "sandbox." + EnumNames.of(resource.resourceType()),
                "The rules offer this to sandboxed commands, with your consent.",
                requiredGrant));
      } else if (effect instanceof Effect.RemoteModelEffect) {
        requirements.add(
            new ApprovalRequirement(
                "permissions.network", "This model is not on this machine.", requiredGrant));
      } else if (policy.getLevel(requiredGrant.permission()) == ASK
          && !(inStateZone && requiredGrant.permission() == Permission.WRITE)) {
        requirements.add(
            new ApprovalRequirement(
                "permissions." + key,
                "The rules set " + key + " to ask.",
                widenToRepository(effect, requiredGrant, grants)));
      }
    }
    if (!context.confined()) {
      findUnconfinedGrant(effect, inStateZone)
          .ifPresent(grant ->
              requirements.add(
                  new ApprovalRequirement(
                      "unconfined",
                      "With no sandbox, only what is known to be read-only runs unasked.",
                      grant)));
    }
    List<ApprovalRequirement> unmetRequirements =
        requirements.stream().filter(requirement -> !grants.contains(requirement.grant())).toList();
    if (!unmetRequirements.isEmpty()) {
      List<Grant> offeredGrants =
          effect.hasFlag(EffectFlag.DESTRUCTIVE)
              ? List.of()
              : unmetRequirements.stream().map(ApprovalRequirement::grant).distinct().toList();
      return new EffectDecision(
          effect,
          ASK,
          unmetRequirements.getFirst().rule(),
          unmetRequirements.getFirst().reason(),
          offeredGrants);
    }
    if (!requirements.isEmpty()) {
      return new EffectDecision(
          effect,
          ALLOW,
          "grant",
          "You allowed this: " + requirements.getFirst().grant().describe() + ".",
          requirements.stream().map(ApprovalRequirement::grant).distinct().toList());
    }
    String rule =
        requiredGrants.isEmpty()
            ? "scratch"
            : "permissions." + EnumNames.of(requiredGrants.getFirst().permission());
    return new EffectDecision(
        effect,
        ALLOW,
        rule,
        requiredGrants.isEmpty() ? "Nothing that lasts is changed." : "The rules allow it.",
        List.of());
  }

  /** One grant covers the reads of a neighbouring repository, except those of its secrets. */
  private Grant widenToRepository(Effect effect, Grant pathGrant, Set<Grant> grants) {
    return effect instanceof Effect.FileEffect file
            && file.repository() != null
            && pathGrant.permission() == Permission.OUTSIDE
            && !zones.isSecret(file)
            && !grants.contains(pathGrant)
        ? new Grant(Permission.OUTSIDE, "read the repository", file.repository())
        : pathGrant;
  }

  private Optional<String> findViolatedScopeRule(Effect.FileEffect file) {
    if (!allowScopes.isEmpty()
        && allowScopes.stream().noneMatch(patterns -> patterns.matchesByLastPattern(file.path()))) {
      return Optional.of("scope.allow");
    }
    return agentScopes.stream()
        .filter(
            scope -> !scope.allow().isEmpty() && !scope.allow().matchesByLastPattern(file.path()))
        .findFirst()
        .map(_ -> "agents." + context.agent() + ".scope.allow");
  }

  private static Optional<Grant> findUnconfinedGrant(Effect effect, boolean inStateZone) {
    if (effect instanceof Effect.FileEffect file
        && file.isModification()
        && !inStateZone
        && file.location() != PathLocation.PRIVATE) {
      return Optional.of(RequiredPermissions.createPathGrant(file));
    }
    if (effect instanceof Effect.ExecutionEffect command
        && (command.requiredPermissions().contains(Permission.EXECUTE)
            || command.hasFlag(EffectFlag.UNCERTAIN)
            || command.hasFlag(EffectFlag.SWEEPS_SECRETS))) {
      return Optional.of(new Grant(Permission.EXECUTE, "run unconfined", command.scope()));
    }
    return Optional.empty();
  }

  private static boolean isPersistentChange(Effect.FileEffect file) {
    return file.isModification()
        && file.location() == PathLocation.WORKSPACE
        && !file.flags().contains(EffectFlag.DISPOSABLE);
  }
}
