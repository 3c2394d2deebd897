package dev.countersign.app.workspace;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.policy.PathPatterns;
import dev.countersign.policy.Policy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.trust.WorkspaceTrustStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The rules of a workspace at one point in time.
 *
 * @param commit the commit that contains exactly these files, or "uncommitted"
 */
public record PolicySnapshot(
    RuleFiles files, Policy policy, WorkspaceTrustStore.State state, String commit) {
  public static final String UNCOMMITTED = "uncommitted";
  private static final Map<Permission, String> PERMISSION_LABELS =
      Map.of(
          Permission.WRITE,
          "write to the stage",
          Permission.EXECUTE,
          "run commands in the sandbox",
          Permission.EXTERNAL_CONTROL,
          "other systems",
          Permission.OUTSIDE,
          "files outside the directory");

  public boolean isTrusted() {
    return state == WorkspaceTrustStore.State.TRUSTED;
  }

  /** Returns a readable summary of what the rules allow and run. */
  public List<String> formatSummary() {
    List<String> lines = new ArrayList<>(List.of("Profile: " + EnumNames.of(policy.getProfile())));

    lines.add(
        "Runs before each publish: "
            + policy
                .getCheckCommand()
                .orElse(
                    policy.getRequiredCheck().isPresent()
                        ? "a check with no command yet"
                        : "nothing"));
    lines.addAll(formatPermissions());
    if (!files.workspace().isEmpty() && commit.equals(UNCOMMITTED)) {
      lines.add("Git: these rules are not committed");
    }
    return lines;
  }

  /** Returns the permission lines of the summary, each as "name: value". */
  public List<String> formatPermissions() {
    List<String> lines = new ArrayList<>();
    // Lines that grant authority come first, so that they are visible without scrolling.
    addLine(lines, "Without asking", listPermissions(Verdict.ALLOW));
    addLine(
        lines,
        "MCP servers",
        files.listMcpServers(policy, _ -> {}).stream()
            .map(server ->
                server.name()
                    + " ("
                    + SecretRedactor.PROCESS_WIDE.redactText(server.describeEndpoint())
                    + ")"));
    addLine(lines, "Rules that allow", listRules(Verdict.ALLOW));
    addLine(lines, "Lands without review", listPatterns(policy.getZones().state()));
    addLine(
        lines,
        "Offers to commands, after a card",
        policy.getSandboxResources().stream().map(Effect.SandboxResourceEffect::name));
    addLine(lines, "Writes unasked only to", listPatterns(policy.getAllowScopes()));
    addLine(lines, "Asks first", listPermissions(Verdict.ASK));
    addLine(lines, "Rules that ask", listRules(Verdict.ASK));
    addLine(lines, "Never", listPermissions(Verdict.DENY));
    addLine(
        lines,
        "Never writes to",
        Stream.concat(
            listPatterns(policy.getDenyScopes()), listPatterns(policy.getZones().system())));
    addLine(lines, "Rules that deny", listRules(Verdict.DENY));
    addLine(
        lines,
        "Daily cap",
        policy.getBudget().caps().stream()
            .map(cap -> String.format(Locale.ROOT, "%.2f EUR", cap.euros())));
    // Prices determine how much usage the cap allows.
    addLine(
        lines,
        "Prices",
        new TreeMap<>(policy.getBudget().prices())
            .entrySet().stream()
                .map(price ->
                    String.format(
                        Locale.ROOT,
                        "%s %.2f in and %.2f out",
                        price.getKey(),
                        price.getValue().input(),
                        price.getValue().output())));
    return lines;
  }

  private Stream<String> listPermissions(Verdict level) {
    return Arrays.stream(Permission.values())
        .filter(permission -> policy.getLevel(permission) == level)
        .map(permission ->
            PERMISSION_LABELS.getOrDefault(permission, EnumNames.of(permission).replace('_', ' ')));
  }

  private Stream<String> listRules(Verdict verdict) {
    return policy.getRules().stream()
        .filter(rule -> rule.verdict() == verdict)
        .map(rule -> rule.matcher().text());
  }

  private static Stream<String> listPatterns(List<PathPatterns> layers) {
    return layers.stream().flatMap(patterns -> patterns.lines().stream());
  }

  private static void addLine(List<String> lines, String label, Stream<String> items) {
    String joinedItems = items.collect(joining(", "));
    if (!joinedItems.isEmpty()) {
      lines.add(label + ": " + joinedItems);
    }
  }
}
