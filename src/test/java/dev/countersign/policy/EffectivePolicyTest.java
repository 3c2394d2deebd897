package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Verdict;
import dev.countersign.policy.EffectivePolicy.Entry;
import dev.countersign.policy.EffectivePolicy.Zone;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class EffectivePolicyTest {
  private static final String OVERRIDE = ".countersign/overrides/a.yaml";

  private final EffectivePolicy effectivePolicy =
      new EffectivePolicy(
          new RuleFiles(
              "permissions:\n  delete: never\nlimits:\n  max_steps: 50\n",
              new TreeMap<>(
                  Map.of(
                      "constraints.yaml",
                      """
                      profile: careful
                      permissions:
                        delete: yes
                        network: yes
                      scope:
                        deny: [infra/**]
                      zones:
                        state: [notes/**]
                      limits: {max_steps: 90}
                      """,
                      OVERRIDE,
                      "scope: {allow: [docs/**]}\nrules:\n  - allow: {host: docs.example.com}\n"))));

  @Test
  void entriesNameTheirSourceLayer() {
    assertThat(effectivePolicy.listVerdictEntries(Verdict.ALLOW))
        .containsExactly(
            new Entry("Read files and git", "", "careful profile"),
            new Entry("Use the network", "", "constraints.yaml:4"),
            new Entry("Connect to", "docs.example.com", OVERRIDE + ":3"));
    assertThat(effectivePolicy.listVerdictEntries(Verdict.ASK))
        .contains(new Entry("Write to the stage", "", "careful profile"));
    assertThat(effectivePolicy.listVerdictEntries(Verdict.DENY))
        .contains(
            new Entry("Delete files", "", "policy.yaml:2"),
            new Entry("Write", "infra/**", "constraints.yaml:6"));
    assertThat(effectivePolicy.listSettingEntries())
        .contains(
            new Entry("Steps in a task", "50", "policy.yaml:4"),
            new Entry("Files changed", "2000", EffectivePolicy.BUILT_IN));
  }

  @Test
  void zonesListBuiltInPathsAndEffectiveAdditions() {
    assertThat(effectivePolicy.listZoneEntries(Zone.SYSTEM).getFirst().value())
        .contains("/constraints.yaml", "AGENTS.md");
    assertThat(effectivePolicy.listZoneEntries(Zone.STATE))
        .contains(new Entry("", "notes/**", "constraints.yaml:8"));
    assertThat(effectivePolicy.listZoneEntries(Zone.APP))
        .as("an override cannot introduce scope.allow")
        .hasSize(1);
  }
}
