package dev.countersign.policy;

import static dev.countersign.action.Verdict.ALLOW;
import static dev.countersign.action.Verdict.ASK;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.policy.RuleLayer.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A display model of a trusted workspace's merged policy, with the source of each entry. */
public final class EffectivePolicy {
  public static final String BUILT_IN = "built in";

  private static final Map<Permission, String> PERMISSION_LABELS =
      Map.ofEntries(
          Map.entry(Permission.READ, "Read files and git"),
          Map.entry(Permission.WRITE, "Write to the stage"),
          Map.entry(Permission.EXECUTE, "Run sandboxed commands"),
          Map.entry(Permission.DELETE, "Delete files"),
          Map.entry(Permission.DEPENDENCIES, "Change dependencies"),
          Map.entry(Permission.BUILD_CONFIG, "Change the build"),
          Map.entry(Permission.MIGRATIONS, "Migrations"),
          Map.entry(Permission.INFRASTRUCTURE, "Infrastructure and CI"),
          Map.entry(Permission.GIT_HISTORY, "Commit, push, branch"),
          Map.entry(Permission.NETWORK, "Use the network"),
          Map.entry(Permission.SECRETS, "Use secrets"),
          Map.entry(Permission.EXTERNAL_CONTROL, "Control other systems"),
          Map.entry(Permission.OUTSIDE, "Files outside the workspace"));

  /**
   * One displayed policy entry.
   *
   * @param value patterns, a command or a number, as written; or empty
   * @param source a file and line, a profile, or {@link #BUILT_IN}
   */
  public record Entry(String text, String value, String source) {}

  /** Workspace path categories, which determine the decision on an agent's write. */
  public enum Zone {
    SYSTEM,
    DENIED,
    SECRET,
    OVERRIDES,
    APP,
    STATE
  }

  private record ParsedRuleFile(RuleLayer layer, YamlValue yaml) {
    String findLocation(String... keys) {
      YamlValue current = yaml;
      for (String key : keys) {
        current = current.asMap().getOrDefault(key, current);
      }
      return current.getLocation();
    }
  }

  private final Policy policy;
  private final List<ParsedRuleFile> files = new ArrayList<>();

  public EffectivePolicy(RuleFiles rules) {
    policy = rules.parsePolicy();
    addRuleFile(Source.BASE, RuleFiles.BASE, rules.base());
    addRuleFile(
        Source.CONSTRAINTS,
        RuleFiles.CONSTRAINTS,
        rules.workspace().getOrDefault(RuleFiles.CONSTRAINTS, ""));
    rules
        .workspace()
        .forEach((name, text) -> {
          if (RuleFiles.isOverride(name)) {
            addRuleFile(Source.OVERRIDE, name, text);
          }
        });
  }

  private void addRuleFile(Source source, String name, String text) {
    files.add(
        new ParsedRuleFile(
            RuleLayerParser.parseLayer(source, name, text), YamlValue.parse(name, text)));
  }

  /** Returns the column of the YES / ASK / NEVER table for {@code verdict}. */
  public List<Entry> listVerdictEntries(Verdict verdict) {
    List<Entry> entries = new ArrayList<>();
    for (Permission permission : Permission.values()) {
      if (policy.getLevel(permission) == verdict) {
        entries.add(
            new Entry(
                PERMISSION_LABELS.getOrDefault(permission, EnumNames.of(permission)),
                "",
                findPermissionSource(permission, verdict)));
      }
    }
    for (Rule rule : policy.getRules()) {
      if (rule.verdict() == verdict) {
        String text =
            switch (rule.matcher()) {
              case CommandRuleMatcher _ -> "Run";
              case HostRuleMatcher _ -> "Connect to";
              case PathRuleMatcher path -> path.writes() ? "Write" : "Read";
            };
        entries.add(
            new Entry(
                text,
                rule.matcher() instanceof PathRuleMatcher path
                    ? joinPatterns(path.patterns())
                    : rule.matcher().text(),
                rule.location()));
      }
    }
    if (verdict != ALLOW) {
      entries.addAll(verdict == ASK ? listOtherAskEntries() : listOtherDenyEntries());
    }
    return entries;
  }

  private String findPermissionSource(Permission permission, Verdict level) {
    return findLastLocation(
            layer -> layer.permissions().get(permission) == level,
            "permissions",
            EnumNames.of(permission))
        .or(() ->
            files.reversed().stream()
                .flatMap(file ->
                    file
                        .layer()
                        .profile()
                        .filter(profile -> profile.getLevel(permission) == level)
                        .stream())
                .findFirst()
                .map(profile -> EnumNames.of(profile) + " profile"))
        .orElse(EnumNames.of(Profile.BALANCED) + " profile");
  }

  private List<Entry> listOtherAskEntries() {
    List<Entry> entries = new ArrayList<>();
    List<Entry> scope = listAllowScopeEntries();
    if (!scope.isEmpty()) {
      entries.add(
          new Entry(
              "Write outside",
              scope.stream().map(Entry::value).collect(joining("  ")),
              scope.stream().map(Entry::source).collect(joining(", "))));
    }
    entries.addAll(listAgentScopeEntries("allow", WriteScope::allow, " writes outside"));
    for (ParsedRuleFile file : files) {
      file.layer()
          .sandboxResources()
          .forEach(resource ->
              entries.add(
                  new Entry(
                      "Give commands",
                      resource.name(),
                      file.findLocation("sandbox", EnumNames.of(resource.resourceType())))));
    }
    entries.add(new Entry("Propose a rule", "", BUILT_IN));
    entries.add(new Entry("Use sudo or docker", "", BUILT_IN));
    entries.add(new Entry("Discard your own edits", "", BUILT_IN));
    entries.add(new Entry("Unreadable commands", "", BUILT_IN));
    return entries;
  }

  private List<Entry> listOtherDenyEntries() {
    List<Entry> entries =
        new ArrayList<>(
            listPatternEntries("Write", layer -> layer.scope().deny(), "scope", "deny"));
    entries.addAll(listAgentScopeEntries("deny", WriteScope::deny, " writes"));
    findLastLocation(RuleLayer::pullRequestOnly, "acceptance", "merge")
        .ifPresent(
            location -> entries.add(new Entry("Commit to the default branch", "", location)));
    for (ParsedRuleFile file : files) {
      String productionTargets =
          Stream.concat(
                  file.layer().productionMarkers().stream(),
                  file.layer().productionHosts().stream().map(HostRuleMatcher::text))
              .collect(joining("  "));
      if (!productionTargets.isEmpty()) {
        entries.add(new Entry("Act on", productionTargets, file.findLocation("production")));
      }
    }
    entries.add(new Entry("Act on production", "", BUILT_IN));
    entries.add(new Entry("Write the system zone", "", BUILT_IN));
    entries.add(new Entry("Touch Countersign's data", "", BUILT_IN));
    return entries;
  }

  /** Returns the path entries of {@code zone}, which may be none. */
  public List<Entry> listZoneEntries(Zone zone) {
    return switch (zone) {
      case SYSTEM ->
          prependEntry(
              new Entry(
                  "",
                  joinPatterns(PathZones.COUNTERSIGN_FILES)
                      + "  "
                      + joinPatterns(PathZones.RULE_FILES),
                  BUILT_IN),
              listPatternEntries("", RuleLayer::system, "zones", "system"));
      case DENIED -> listPatternEntries("", layer -> layer.scope().deny(), "scope", "deny");
      case SECRET ->
          prependEntry(
              new Entry("Keys, keystores, .env files and other credentials", "", BUILT_IN),
              listPatternEntries("", RuleLayer::secrets, "secrets"));
      case OVERRIDES -> List.of(new Entry("", "/" + RuleFiles.OVERRIDES + "/", BUILT_IN));
      case APP ->
          prependEntry(
              new Entry(
                  listAllowScopeEntries().isEmpty()
                      ? "Everything else"
                      : "Everything else, and without a card only:",
                  "",
                  BUILT_IN),
              listAllowScopeEntries());
      case STATE ->
          prependEntry(
              new Entry("", "/.countersign/state/", BUILT_IN),
              listPatternEntries("", RuleLayer::state, "zones", "state"));
    };
  }

  /** Returns the entries for the profile, required check, spend caps and task limits. */
  public List<Entry> listSettingEntries() {
    List<Entry> entries = new ArrayList<>();
    entries.add(
        new Entry(
            "Profile",
            EnumNames.of(policy.getProfile()),
            findLastLocation(
                    layer -> layer.profile().equals(Optional.of(policy.getProfile())), "profile")
                .orElse(BUILT_IN)));
    String check = policy.getRequiredCheck().orElse("");
    entries.add(
        new Entry(
            "Required check",
            policy.getCheckCommand().orElse(check.isEmpty() ? "none" : "no command yet"),
            findLastLocation(layer -> layer.checks().containsKey(check), "checks", check)
                .or(() ->
                    findLastLocation(
                        layer -> layer.requiredCheck().isPresent(), "acceptance", "required_check"))
                .orElse(BUILT_IN)));
    if (policy.validatesTestsBeforeReview()) {
      entries.add(
          new Entry(
              "Test validation",
              "before the review",
              findLastLocation(
                      layer -> layer.validatesTestsBeforeReview().isPresent(),
                      "acceptance",
                      "test_validation")
                  .orElse(BUILT_IN)));
    }
    for (ParsedRuleFile file : files) {
      file.layer()
          .budget()
          .caps()
          .forEach(cap ->
              entries.add(
                  new Entry(
                      cap.allWorkspaces() ? "Daily cap, all workspaces" : "Daily cap",
                      String.format(
                          Locale.ROOT,
                          "%.2f EUR, then %s",
                          cap.euros(),
                          cap.asksWhenExceeded() ? "ask" : "stop"),
                      file.findLocation("budget", "daily_eur_cap"))));
    }
    TaskLimits limits = policy.getLimits();
    entries.add(
        createLimitEntry("Steps in a task", TaskLimits.Key.MAX_STEPS, limits.maxSteps(), ""));
    entries.add(
        createLimitEntry(
            "Time for a command",
            TaskLimits.Key.COMMAND_TIMEOUT_S,
            limits.commandTimeout().toSeconds(),
            " s"));
    entries.add(
        createLimitEntry(
            "Size of a file", TaskLimits.Key.MAX_FILE_KB, limits.maxFileBytes() / 1024, " KiB"));
    entries.add(
        createLimitEntry(
            "Files changed", TaskLimits.Key.MAX_FILES_CHANGED, limits.maxFilesChanged(), ""));
    return entries;
  }

  private Entry createLimitEntry(String text, TaskLimits.Key key, long value, String unit) {
    return new Entry(
        text,
        value + unit,
        findLastLocation(
                layer -> layer.limits().getOrDefault(key, -1) == value, "limits", EnumNames.of(key))
            .orElse(BUILT_IN));
  }

  private List<Entry> listAllowScopeEntries() {
    return policy.getAllowScopes().isEmpty()
        ? List.of()
        : listPatternEntries("", layer -> layer.scope().allow(), "scope", "allow");
  }

  private List<Entry> listAgentScopeEntries(
      String key, Function<WriteScope, PathPatterns> selector, String verb) {
    List<Entry> entries = new ArrayList<>();
    for (ParsedRuleFile file : files) {
      file.layer()
          .agents()
          .forEach((agent, scope) -> {
            if (!selector.apply(scope).isEmpty()) {
              entries.add(
                  new Entry(
                      agent + verb,
                      joinPatterns(selector.apply(scope)),
                      file.findLocation("agents", agent, "scope", key)));
            }
          });
    }
    return entries;
  }

  private List<Entry> listPatternEntries(
      String text, Function<RuleLayer, PathPatterns> selector, String... keys) {
    return files.stream()
        .filter(file -> !selector.apply(file.layer()).isEmpty())
        .map(file ->
            new Entry(text, joinPatterns(selector.apply(file.layer())), file.findLocation(keys)))
        .toList();
  }

  private Optional<String> findLastLocation(Predicate<RuleLayer> predicate, String... keys) {
    return files.reversed().stream()
        .filter(file -> predicate.test(file.layer()))
        .findFirst()
        .map(file -> file.findLocation(keys));
  }

  private static List<Entry> prependEntry(Entry first, List<Entry> others) {
    return Stream.concat(Stream.of(first), others.stream()).toList();
  }

  private static String joinPatterns(PathPatterns patterns) {
    return String.join("  ", patterns.lines());
  }
}
