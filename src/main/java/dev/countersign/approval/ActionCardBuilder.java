package dev.countersign.approval;

import dev.countersign.action.Card;
import dev.countersign.action.CardBuilder;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileAccess;
import dev.countersign.action.FileChange;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.policy.Policy;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Builds an action card from the derived effects. The only agent-supplied description it uses is
 * the reason.
 */
record ActionCardBuilder(
    AuthorizationRequest request, Decision decision, Policy policy, boolean confined) {
  private static final Map<String, String> TITLES =
      Map.ofEntries(
          Map.entry("permissions.read", "Read a file"),
          Map.entry("permissions.write", "Change a file"),
          Map.entry("permissions.execute", "Run a command"),
          Map.entry("permissions.delete", "Delete files"),
          Map.entry("permissions.dependencies", "Change dependencies"),
          Map.entry("permissions.build_config", "Change the build"),
          Map.entry("permissions.migrations", "Database migration"),
          Map.entry("permissions.infrastructure", "Change infrastructure"),
          Map.entry("permissions.git_history", "Change git history"),
          Map.entry("permissions.network", "Use the network"),
          Map.entry("permissions.secrets", "Use a secret"),
          Map.entry("permissions.external_control", "Control another system"),
          Map.entry("permissions.outside", "Go outside the workspace"),
          Map.entry("scope.allow", "Write outside the scope"),
          Map.entry("overrides", "Propose a rule"),
          Map.entry("unreadable", "Run a command that cannot be read"),
          Map.entry("discards_work", "Discard uncommitted work"),
          Map.entry("write_protected", "Change a read-only file"),
          Map.entry("docker", "Use docker"),
          Map.entry("sandbox.docker", "Use docker"),
          Map.entry("sandbox.services", "Reach a local service"),
          Map.entry("sandbox.env", "Pass a variable to commands"),
          Map.entry("sandbox.secrets", "Show a secret to commands"));

  Card build(String id, boolean deferred) {
    List<String> paths =
        Stream.concat(
                decision.listPendingApprovals().stream()
                    .map(EffectDecision::effect)
                    .filter(FileEffect.class::isInstance)
                    .map(FileEffect.class::cast),
                streamEffects(FileEffect.class)
                    .filter(file ->
                        file.isModification()
                            && file.location() != PathLocation.PRIVATE
                            && !file.flags().contains(EffectFlag.DISPOSABLE)))
            .map(file -> file.path().isEmpty() ? "." : file.path())
            .distinct()
            .toList();

    String explanation =
        decision.listPendingApprovals().size() == 1 || request.command() == null
            ? decision.formatExplanation()
            : formatRuleExplanations();
    return new CardBuilder(Card.Kind.ACTION, selectTitle(), selectOperation())
        .setCommand(request.command())
        .setPaths(paths)
        .setNetwork(listNetworkTargets())
        .setCredentials(listCredentials())
        .setDestructive(isDestructive())
        .setVerification(
            request.unstaged()
                ? "none: the agent acts at once"
                : policy.getCheckCommand().orElse("no required check"))
        .setScope(describeScope(paths))
        .setChanges(describeChanges())
        .setReason(request.reason())
        .setRule(
            decision.findRuleId(),
            request.title().isEmpty()
                ? (explanation + " " + request.note()).strip()
                : request.note())
        .setGrants(decision.listOfferedGrants())
        .setFiles(request.files())
        .setDeferred(deferred)
        .build(id);
  }

  private String selectTitle() {
    if (!request.title().isEmpty()) {
      return request.title();
    }
    if (hasFlag(EffectFlag.SWEEPS_SECRETS)
        && streamEffects(Effect.ExecutionEffect.class)
            .allMatch(execution -> execution.requiredPermissions().equals(Set.of(Permission.READ)))
        && decision.findRuleId().equals("unconfined")) {
      return "Search a directory that contains a secret";
    }
    if (decision.findRuleId().equals("unconfined")) {
      return runsUnconfined() ? "Run a command with no sandbox" : "Change a file";
    }
    return TITLES.getOrDefault(
        decision.findRuleId(), request.command() == null ? "Allow this action" : "Run a command");
  }

  private boolean runsUnconfined() {
    return !confined && streamEffects(Effect.ExecutionEffect.class).findAny().isPresent();
  }

  /** Formats one line for each rule that asks. */
  private String formatRuleExplanations() {
    Map<String, String> byRule = new LinkedHashMap<>();
    decision
        .listPendingApprovals()
        .forEach(ask ->
            byRule.putIfAbsent(ask.rule(), ask.effect().describe() + ": " + ask.explanation()));
    return String.join("\n", byRule.values());
  }

  private String selectOperation() {
    if (streamEffects(Effect.ExecutionEffect.class).findAny().isPresent()) {
      return "execute";
    }
    return switch (decision.listPendingApprovals().getFirst().effect()) {
      case FileEffect file -> EnumNames.of(file.access());
      case Effect.SandboxResourceEffect resource
          when resource.resourceType() == Effect.SandboxResourceType.READ ->
          "read";
      case Effect.SandboxResourceEffect resource
          when resource.resourceType() != Effect.SandboxResourceType.SERVICES
              && resource.resourceType() != Effect.SandboxResourceType.MIRROR ->
          "reveal";
      default -> "network";
    };
  }

  private List<String> listNetworkTargets() {
    List<String> hosts =
        decision.listEffects().stream()
            .flatMap(effect ->
                switch (effect) {
                  case Effect.NetworkEffect connection -> Stream.of(connection.address());
                  case Effect.ExternalToolEffect tool when !request.unstaged() ->
                      tool.targets().stream().filter(target -> target.contains(":"));
                  case Effect.RemoteModelEffect remoteModel -> Stream.of(remoteModel.address());
                  case Effect.SandboxResourceEffect resource
                      when resource.resourceType() == Effect.SandboxResourceType.SERVICES ->
                      Stream.of(resource.name());
                  default -> Stream.<String>empty();
                })
            .distinct()
            .toList();
    if (runsUnconfined() && !runsOnHost()) {
      return Stream.concat(hosts.stream(), Stream.of("any host")).toList();
    }
    if (hosts.isEmpty()
        && streamEffects(Effect.ExecutionEffect.class)
            .anyMatch(execution ->
                execution.flags().contains(EffectFlag.REAL_WORLD)
                    && execution.requiredPermissions().contains(Permission.EXTERNAL_CONTROL))) {
      return List.of("any host");
    }
    return hosts.isEmpty()
            && streamEffects(Effect.ExecutionEffect.class)
                .anyMatch(execution -> execution.requiredPermissions().contains(Permission.NETWORK))
        ? List.of("not known yet; each host will ask")
        : hosts;
  }

  private List<String> listCredentials() {
    return Stream.of(
            streamEffects(FileEffect.class)
                .filter(policy.getZones()::isSecret)
                .map(FileEffect::path),
            streamEffects(Effect.SandboxResourceEffect.class)
                .filter(resource ->
                    resource.resourceType() == Effect.SandboxResourceType.ENV
                        || resource.resourceType() == Effect.SandboxResourceType.SECRETS
                        || resource.resourceType() == Effect.SandboxResourceType.MIRROR)
                .map(Effect.SandboxResourceEffect::name),
            runsOnHost() && !listNetworkTargets().isEmpty()
                ? Stream.of("your own environment and keys")
                : Stream.<String>empty())
        .flatMap(names -> names)
        .distinct()
        .toList();
  }

  private boolean isDestructive() {
    return hasFlag(EffectFlag.DESTRUCTIVE)
        || hasFlag(EffectFlag.DISCARDS_WORK)
        || streamEffects(FileEffect.class)
            .anyMatch(file ->
                file.access() == FileAccess.DELETE
                    && file.location() != PathLocation.PRIVATE
                    && Collections.disjoint(
                        file.flags(), Set.of(EffectFlag.DISPOSABLE, EffectFlag.RENAMED)));
  }

  private String describeScope(List<String> paths) {
    if (runsOnHost()) {
      return "the real workspace, outside the sandbox";
    }
    if (runsUnconfined()) {
      return "no sandbox: all that you can reach";
    }
    String files = describePathCount(paths);
    if (streamEffects(FileEffect.class)
        .anyMatch(file ->
            file.isModification()
                && (request.unstaged() || file.location() == PathLocation.OUTSIDE))) {
      return files + ", written at once with no review";
    }
    if (streamEffects(Effect.SandboxResourceEffect.class).findAny().isPresent()
        || streamEffects(Effect.RemoteModelEffect.class).findAny().isPresent()) {
      return "this task";
    }
    if (!request.unstaged()
        && streamEffects(Effect.ExternalToolEffect.class)
            .anyMatch(tool -> tool.requiredPermissions().contains(Permission.EXTERNAL_CONTROL))) {
      return "one tool call";
    }
    return !paths.isEmpty()
        ? files
        : request.command() == null ? "one request" : "one command, in the sandbox";
  }

  private String describePathCount(List<String> paths) {
    long directoryCount =
        streamEffects(FileEffect.class)
            .filter(file -> file.hasFlag(EffectFlag.DIRECTORY))
            .map(file -> file.path().isEmpty() ? "." : file.path())
            .distinct()
            .filter(paths::contains)
            .count();
    long fileCount = paths.size() - directoryCount;
    String files = fileCount == 1 ? "one file" : fileCount + " files";
    if (directoryCount == 0) {
      return files;
    }
    return (directoryCount == 1
            ? "one directory with all its contents"
            : directoryCount + " directories with all their contents")
        + (fileCount == 0 ? "" : ", and " + files);
  }

  private String describeChanges() {
    if (!request.files().isEmpty()) {
      return FileChange.formatLineCounts(request.files())
          + (streamEffects(Effect.ExecutionEffect.class).count() > 1
              ? "; more is known once it has run"
              : "");
    }
    if (request.unstaged()
        && streamEffects(Effect.ExecutionEffect.class)
            .anyMatch(execution ->
                execution.requiredPermissions().contains(Permission.EXECUTE)
                    || execution.requiredPermissions().contains(Permission.EXTERNAL_CONTROL))) {
      return "not known";
    }
    return streamEffects(Effect.ExecutionEffect.class)
                .anyMatch(execution -> execution.requiredPermissions().contains(Permission.EXECUTE))
            || streamEffects(FileEffect.class).anyMatch(FileEffect::isModification)
        ? "known once it has run"
        : "none";
  }

  private boolean runsOnHost() {
    return hasFlag(EffectFlag.REAL_WORLD);
  }

  private boolean hasFlag(EffectFlag flag) {
    return streamEffects(Effect.ExecutionEffect.class)
        .anyMatch(execution -> execution.flags().contains(flag));
  }

  private <T extends Effect> Stream<T> streamEffects(Class<T> type) {
    return decision.listEffects().stream().filter(type::isInstance).map(type::cast);
  }
}
