package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Json;
import dev.countersign.action.Permission;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Release 0.3.0 stored every execution effect as {@code run}. Both forms must decide alike. */
class ExecutionEffectTest {
  private static final Effect.ExecutionEffect TOOL =
      new Effect.ExternalToolEffect(
          "mcp__tracker__list2",
          "",
          Set.of(Permission.EXTERNAL_CONTROL),
          Set.of(EffectFlag.UNCERTAIN),
          List.of("mcp__tracker__list2"),
          "mcp__tracker__list2");

  record EffectPair(Effect.ExecutionEffect current, String storedFields) {
    Effect.CommandEffect loadStored() {
      return (Effect.CommandEffect)
          Json.MAPPER.readValue(
              "{\"effect\": \"run\", \"operands\": [], " + storedFields + "}", Effect.class);
    }
  }

  static final List<EffectPair> PAIRS =
      List.of(
          new EffectPair(
              TOOL,
              """
              "programs": ["mcp__tracker__list2"], "words": [], "needs": ["external_control"],
              "marks": ["uncertain"], "targets": ["mcp__tracker__list2"], "scope": "mcp__tracker__list2"
              """),
          new EffectPair(
              new Effect.AgentToolEffect("ls"),
              """
              "programs": ["the agent's tool:"], "words": ["ls"], "needs": ["external_control"],
              "marks": [], "targets": [], "scope": "the agent's tool ls"
              """),
          new EffectPair(
              new Effect.AgentLaunchEffect("Agent", "agent --acp"),
              """
              "programs": ["the agent:"], "words": ["Agent"], "needs": ["read", "execute"],
              "marks": [], "targets": [], "scope": "the agent agent --acp"
              """),
          new EffectPair(
              new Effect.RequiredCheckEffect("make"),
              """
              "programs": ["the required check:"], "words": ["make"], "needs": [],
              "marks": ["uncertain"], "targets": [], "scope": "the required check: make"
              """));

  @ParameterizedTest
  @FieldSource("PAIRS")
  void hasTheGrantTargetPermissionsAndDescriptionOfTheStoredForm(EffectPair pair) {
    Effect.ExecutionEffect current = pair.current();
    Effect.CommandEffect stored = pair.loadStored();
    assertThat(
            List.of(
                current.scope(),
                current.requiredPermissions(),
                current.flags(),
                current.targets(),
                current.describe()))
        .isEqualTo(
            List.of(
                stored.scope(),
                stored.requiredPermissions(),
                stored.flags(),
                stored.targets(),
                stored.describe()));
    assertThat(Json.MAPPER.convertValue(Json.toTree(current), Effect.class)).isEqualTo(current);
  }

  @ParameterizedTest
  @CsvSource({
    "mcp__tracker__list2, YES, YES",
    "mcp__tracker__list, NO, YES",
    "x/mcp__tracker__list2, NO, YES",
    "mcp__tracker__list2 all, NO, NO",
    "mcp__tracker__list2 -f, NO, NO",
    "ls, NO, NO",
    "make, NO, NO",
    "agent, NO, NO"
  })
  void commandRulesMatchLikeTheStoredForm(
      String rule, String expectedForAllow, String expectedForDeny) {
    var matcher = CommandRuleMatcher.parse(rule);
    assertThat(matcher.match(TOOL, true)).hasToString(expectedForAllow);
    assertThat(matcher.match(TOOL, false)).hasToString(expectedForDeny);
    for (EffectPair pair : PAIRS) {
      assertThat(matcher.match(pair.current(), true))
          .isEqualTo(matcher.match(pair.loadStored(), true));
      assertThat(matcher.match(pair.current(), false))
          .isEqualTo(matcher.match(pair.loadStored(), false));
    }
  }
}
