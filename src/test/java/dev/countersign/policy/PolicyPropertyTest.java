package dev.countersign.policy;

import static dev.countersign.policy.PolicyFixtures.evaluateAction;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Grant;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.SampleWorkspace;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Properties of every policy. Each test also asserts that its random cases exercise the property.
 */
class PolicyPropertyTest {
  private static final int POLICY_COUNT = 40;
  private static final List<String> MATCHERS =
      List.of(
          "command: git",
          "command: git push",
          "command: npm",
          "command: npm install",
          "command: mvn test",
          "command: cat",
          "command: rm -r",
          "command: kubectl get",
          "command: python",
          "host: '*'",
          "host: example.com",
          "host: '*.example.com'",
          "read: '**'",
          "read: '.env*'",
          "read: src",
          "write: '**'",
          "write: 'src/**'",
          "write: pom.xml");
  private static final List<String> PATTERNS =
      List.of("'src/**'", "docs", "'*.java'", "'**'", "infra/");

  private static TestEnvironment testEnvironment;
  private static List<PolicyDryRun> dryRuns;
  private static List<List<Effect>> actions;

  private final Random random = new Random(11);

  /** The sections of a generated rule file, with an evaluation context. */
  private record GeneratedPolicy(
      String profile,
      String permission,
      List<String> denied,
      List<String> rules,
      EvaluationContext context) {
    PolicyEvaluator createEvaluator() {
      String text =
          "profile: %s\npermissions: {%s}\nscope: {allow: 'src/**', deny: %s}\nrules: %s"
              .formatted(profile, permission, denied, rules);
      return new PolicyEvaluator(
          new RuleFiles("", new TreeMap<>()).withFile(RuleFiles.CONSTRAINTS, text).parsePolicy(),
          context);
    }
  }

  @BeforeAll
  static void createEnvironment() throws Exception {
    testEnvironment = SampleWorkspace.createEnvironment();
    dryRuns =
        List.of(
            testEnvironment.getWorkspaceService().createDryRun(true, ""),
            testEnvironment.getWorkspaceService().createDryRun(false, ""));
    actions =
        SampleWorkspace.readActions().stream()
            .map(row -> evaluateAction(dryRuns.getLast(), row.action()).listEffects())
            .toList();
  }

  @AfterAll
  static void closeEnvironment() throws IOException {
    testEnvironment.close();
  }

  @Test
  void addingDenyRuleNeverRelaxesVerdict() {
    int narrowedCount = 0;
    for (int iteration = 0; iteration < POLICY_COUNT; iteration++) {
      GeneratedPolicy generated = generatePolicy();
      boolean asRule = random.nextBoolean();
      PolicyEvaluator before = generated.createEvaluator();
      PolicyEvaluator after =
          new GeneratedPolicy(
                  generated.profile(),
                  generated.permission(),
                  asRule
                      ? generated.denied()
                      : appendItem(generated.denied(), chooseRandom(PATTERNS)),
                  asRule ? appendItem(generated.rules(), generateRule("deny")) : generated.rules(),
                  generated.context())
              .createEvaluator();
      for (List<Effect> effects : sampleActions()) {
        Set<Grant> grants = random.nextBoolean() ? Set.of() : collectAllGrants(effects, before);
        Verdict verdictBefore = before.decide(effects, grants).computeVerdict();
        Verdict verdictAfter = after.decide(effects, grants).computeVerdict();
        assertThat(verdictAfter)
            .as("%s under %s", effects, generated)
            .isGreaterThanOrEqualTo(verdictBefore);
        narrowedCount += verdictAfter == verdictBefore ? 0 : 1;
      }
    }
    assertThat(narrowedCount).isGreaterThan(POLICY_COUNT);
  }

  @Test
  void theOrderOfRulesChangesNeitherVerdictNorDecidingRule() {
    Set<String> decidingRules = new HashSet<>();
    for (int iteration = 0; iteration < POLICY_COUNT; iteration++) {
      GeneratedPolicy generated = generatePolicy();
      PolicyEvaluator original = generated.createEvaluator();
      Collections.shuffle(generated.rules(), random);
      Collections.shuffle(generated.denied(), random);
      PolicyEvaluator shuffled = generated.createEvaluator();
      for (List<Effect> effects : sampleActions()) {
        Decision decision = original.decide(effects, Set.of());
        assertThat(shuffled.decide(effects, Set.of()))
            .as("%s under %s", effects, generated)
            .returns(decision.computeVerdict(), Decision::computeVerdict)
            .returns(decision.findRuleId(), Decision::findRuleId);
        decidingRules.add(decision.findRuleId().replaceFirst(":.*", ""));
      }
    }
    assertThat(decidingRules).contains("rules.allow", "rules.ask", "rules.deny");
  }

  @Test
  void grantNeverOverridesDenialOrMandatoryApproval() {
    int allowedByGrantCount = 0;
    for (int iteration = 0; iteration < POLICY_COUNT; iteration++) {
      GeneratedPolicy generated = generatePolicy();
      PolicyEvaluator evaluator = generated.createEvaluator();
      for (List<Effect> effects : sampleActions()) {
        Decision withoutGrants = evaluator.decide(effects, Set.of());
        Set<Grant> grants = collectAllGrants(effects, evaluator);
        boolean offered =
            withoutGrants.computeVerdict() == Verdict.ASK
                && !withoutGrants.listOfferedGrants().isEmpty();
        assertThat(evaluator.decide(effects, grants).computeVerdict())
            .as("%s under %s", effects, generated)
            .isEqualTo(offered ? Verdict.ALLOW : withoutGrants.computeVerdict());
        allowedByGrantCount += offered ? 1 : 0;
      }
    }
    assertThat(allowedByGrantCount).isGreaterThan(POLICY_COUNT);
  }

  @Test
  void compoundCommandIsAtLeastAsStrictAsItsParts() throws IOException {
    // Excludes commands that consume the following text or change directory, and loopback
    // connections, which depend on earlier commands.
    List<String> parts =
        SampleWorkspace.readActions().stream()
            .map(SampleWorkspace.LabelledAction::action)
            .filter(action -> !action.matches("(?s)@.*|.*(\\bcd\\b|#|<<|&$|localhost|^!).*"))
            .toList();
    List<String> templates =
        List.of(
            "%s && %s",
            "%s || %s",
            "%s; %s",
            "%s | %s",
            "%s & %s",
            "%s\n%s",
            "( %s ); { %s; }",
            "echo \"$( %s )\" <( %s )",
            "if %s; then %s; fi");
    Set<Verdict> seen = new HashSet<>();
    for (int iteration = 0; iteration < 600; iteration++) {
      PolicyDryRun dryRun = chooseRandom(dryRuns);
      String first = chooseRandom(parts);
      String second = chooseRandom(parts);
      String chain = chooseRandom(templates).formatted(first, second);
      if (chain.contains(" | time ")) {
        // After a pipe, bash does not parse time as a keyword.
        continue;
      }
      Verdict strictest =
          Collections.max(
              List.of(
                  evaluateAction(dryRun, first).computeVerdict(),
                  evaluateAction(dryRun, second).computeVerdict()));
      assertThat(evaluateAction(dryRun, chain).computeVerdict())
          .as(chain)
          .isGreaterThanOrEqualTo(strictest);
      seen.add(strictest);
    }
    assertThat(seen).containsExactlyInAnyOrder(Verdict.values());
  }

  /**
   * Returns the grants that {@code evaluator} offers, plus those offered if every permission level
   * is ask.
   */
  private static Set<Grant> collectAllGrants(List<Effect> effects, PolicyEvaluator evaluator) {
    Set<Grant> grants = new HashSet<>();
    evaluator
        .decide(effects, Set.of())
        .listPendingApprovals()
        .forEach(ask -> grants.addAll(ask.grants()));
    effects.stream()
        .filter(effect -> !effect.hasFlag(EffectFlag.DESTRUCTIVE))
        .forEach(effect ->
            grants.addAll(RequiredPermissions.of(effect, evaluator.getPolicy().getZones())));
    return grants;
  }

  private GeneratedPolicy generatePolicy() {
    List<String> rules =
        new ArrayList<>(
            Stream.generate(
                    () -> generateRule(chooseRandom(List.of("allow", "allow", "ask", "deny"))))
                .limit(random.nextInt(8))
                .toList());
    return new GeneratedPolicy(
        chooseRandom(EnumNames.listNames(Profile.class)),
        chooseRandom(EnumNames.listNames(Permission.class))
            + ": "
            + chooseRandom(List.of("yes", "ask", "never")),
        new ArrayList<>(
            Stream.generate(() -> chooseRandom(PATTERNS)).limit(random.nextInt(3)).toList()),
        rules,
        new EvaluationContext(random.nextInt(8) > 0, random.nextBoolean(), ""));
  }

  private String generateRule(String verdict) {
    return "{%s: {%s}}".formatted(verdict, chooseRandom(MATCHERS));
  }

  private List<List<Effect>> sampleActions() {
    return Stream.generate(() -> chooseRandom(actions)).limit(100).toList();
  }

  private <T> T chooseRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<String> appendItem(List<String> items, String item) {
    return Stream.concat(items.stream(), Stream.of(item)).toList();
  }
}
