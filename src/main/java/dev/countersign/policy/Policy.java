package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.policy.RuleLayer.Source;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The merged rule layers. Deny rules and never levels accumulate, and the lowest limit applies. */
public final class Policy {
  private final List<RuleLayer> layers;
  private final Map<Permission, Verdict> levels = new EnumMap<>(Permission.class);
  private final List<Rule> rules;
  private final PathZones zones;
  private final ProductionDetector productionDetector;

  Policy(List<RuleLayer> layers) {
    this.layers = layers;
    for (Permission permission : Permission.values()) {
      levels.put(permission, mergeLevel(permission));
    }
    // Sorted so that the name of the deciding rule does not depend on the order in the file.
    rules =
        streamLayerValues(RuleLayer::rules).sorted(Comparator.comparing(Rule::getName)).toList();
    zones =
        new PathZones(
            collectPatterns(RuleLayer::system),
            collectPatterns(RuleLayer::state),
            collectPatterns(RuleLayer::secrets));
    productionDetector =
        new ProductionDetector(
            streamLayerValues(RuleLayer::productionMarkers).toList(),
            streamLayerValues(RuleLayer::productionHosts).toList());
  }

  /** Returns this policy with the workspace layers reduced to their restrictions. */
  public Policy toUntrusted() {
    return new Policy(
        layers.stream()
            .map(layer -> layer.source() == Source.BASE ? layer : layer.retainRestrictions())
            .toList());
  }

  public Profile getProfile() {
    List<Profile> profiles = layers.stream().flatMap(layer -> layer.profile().stream()).toList();
    return profiles.contains(Profile.OFFLINE)
        ? Profile.OFFLINE
        : profiles.isEmpty() ? Profile.BALANCED : profiles.getLast();
  }

  public Verdict getLevel(Permission permission) {
    return levels.getOrDefault(permission, Verdict.DENY);
  }

  public List<Rule> getRules() {
    return rules;
  }

  public PathZones getZones() {
    return zones;
  }

  ProductionDetector getProductionDetector() {
    return productionDetector;
  }

  /**
   * Returns one list for each layer, so that a negated pattern cannot cancel another layer's deny
   * pattern.
   */
  public List<PathPatterns> getDenyScopes() {
    return collectPatterns(layer -> layer.scope().deny());
  }

  /**
   * Returns each layer's {@code scope.allow}, or an empty list if writes are unrestricted. An
   * override can only extend an existing scope.
   */
  public List<PathPatterns> getAllowScopes() {
    boolean hasAllowScope =
        layers.stream()
            .anyMatch(
                layer -> layer.source() != Source.OVERRIDE && !layer.scope().allow().isEmpty());
    return hasAllowScope ? collectPatterns(layer -> layer.scope().allow()) : List.of();
  }

  /**
   * Returns the write scopes of {@code agent}. An entry for {@code qwen3} also applies to {@code
   * qwen3:8b}.
   */
  public List<WriteScope> getAgentScopes(String agent) {
    return streamLayerValues(layer -> layer.agents().entrySet())
        .filter(entry ->
            entry.getKey().equalsIgnoreCase(agent)
                || entry.getKey().equalsIgnoreCase(agent.replaceFirst(":.*", "")))
        .map(Map.Entry::getValue)
        .toList();
  }

  public List<Effect.SandboxResourceEffect> getSandboxResources() {
    return streamLayerValues(RuleLayer::sandboxResources).distinct().toList();
  }

  List<McpServerConfig> getMcpServers() {
    return streamLayerValues(RuleLayer::mcpServers).toList();
  }

  public TaskLimits getLimits() {
    return TaskLimits.fromLayers(layers);
  }

  public Budget getBudget() {
    Map<String, Budget.ModelPrice> prices = new HashMap<>();
    layers.forEach(layer -> prices.putAll(layer.budget().prices()));
    return new Budget(streamLayerValues(layer -> layer.budget().caps()).toList(), prices);
  }

  /** Returns whether {@code acceptance.test_validation} is {@code before_review}. */
  public boolean validatesTestsBeforeReview() {
    return layers.reversed().stream()
        .flatMap(layer -> layer.validatesTestsBeforeReview().stream())
        .findFirst()
        .orElse(false);
  }

  public boolean isPullRequestOnly() {
    return layers.stream().anyMatch(RuleLayer::pullRequestOnly);
  }

  /** The name of the check that must pass before a publish. */
  public Optional<String> getRequiredCheck() {
    return layers.reversed().stream().flatMap(layer -> layer.requiredCheck().stream()).findFirst();
  }

  /** The required check's command, if one is required and {@code checks} has it. */
  public Optional<String> getCheckCommand() {
    return getRequiredCheck()
        .flatMap(name ->
            layers.reversed().stream()
                .flatMap(layer -> Stream.ofNullable(layer.checks().get(name)))
                .findFirst());
  }

  private Verdict mergeLevel(Permission permission) {
    Verdict defaultLevel = Profile.BALANCED.getLevel(permission);
    Verdict level = defaultLevel;
    boolean isExplicit = false;
    for (RuleLayer layer : layers) {
      Verdict explicitLevel = layer.permissions().get(permission);
      Optional<Verdict> profileLevel = layer.profile().map(profile -> profile.getLevel(permission));
      if (level == Verdict.DENY) {
        break;
      } else if (explicitLevel != null) {
        level = explicitLevel;
        isExplicit = true;
      } else if (profileLevel.isPresent() && (!isExplicit || profileLevel.get() != defaultLevel)) {
        level = profileLevel.get();
      }
    }
    return level;
  }

  private <T> Stream<T> streamLayerValues(Function<RuleLayer, Collection<T>> selector) {
    return layers.stream().flatMap(layer -> selector.apply(layer).stream());
  }

  private List<PathPatterns> collectPatterns(Function<RuleLayer, PathPatterns> selector) {
    return layers.stream().map(selector).filter(patterns -> !patterns.isEmpty()).toList();
  }
}
