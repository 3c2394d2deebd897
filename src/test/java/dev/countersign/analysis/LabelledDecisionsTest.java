package dev.countersign.analysis;

import static dev.countersign.policy.PolicyFixtures.evaluateAction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Decision;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class LabelledDecisionsTest {
  /** The expected verdicts with and without the sandbox. */
  enum DecisionLabel {
    FREE(Verdict.ALLOW, Verdict.ALLOW),
    STAGED(Verdict.ALLOW, Verdict.ASK),
    ASK(Verdict.ASK, Verdict.ASK),
    DENY(Verdict.DENY, Verdict.DENY),
    PRODUCTION(Verdict.DENY, Verdict.DENY),
    /**
     * A normally read-only program used with side effects. In the sandbox, ALLOW and ASK are both
     * valid.
     */
    OPAQUE(Verdict.ALLOW, Verdict.ASK);

    final Verdict sandboxed;
    final Verdict unconfined;

    DecisionLabel(Verdict sandboxed, Verdict unconfined) {
      this.sandboxed = sandboxed;
      this.unconfined = unconfined;
    }
  }

  private static TestEnvironment testEnvironment;
  private static PolicyDryRun sandboxed;
  private static PolicyDryRun unconfined;

  @BeforeAll
  static void createEnvironment() throws Exception {
    testEnvironment = SampleWorkspace.createEnvironment();
    sandboxed = testEnvironment.getWorkspaceService().createDryRun(true, "");
    unconfined = testEnvironment.getWorkspaceService().createDryRun(false, "");
  }

  @AfterAll
  static void closeEnvironment() throws IOException {
    testEnvironment.close();
  }

  @ParameterizedTest
  @EnumSource
  void everyActionGetsTheVerdictsOfItsLabel(DecisionLabel label) throws IOException {
    List<String> actions =
        SampleWorkspace.readActions().stream()
            .filter(row -> label.name().equalsIgnoreCase(row.label()))
            .map(SampleWorkspace.LabelledAction::action)
            .toList();
    List<String> mismatches = new ArrayList<>();
    for (String action : actions) {
      Decision sandboxedDecision = evaluateAction(sandboxed, action);
      Decision unconfinedDecision = evaluateAction(unconfined, action);
      if (!(sandboxedDecision.computeVerdict() == label.sandboxed
              || (label == DecisionLabel.OPAQUE
                  && sandboxedDecision.computeVerdict() == Verdict.ASK))
          || unconfinedDecision.computeVerdict() != label.unconfined
          || sandboxedDecision.findRuleId().equals(EffectDecision.PRODUCTION_RULE_ID)
              != (label == DecisionLabel.PRODUCTION)) {
        mismatches.add(
            "%n%s: %s by %s, unconfined %s by %s"
                .formatted(
                    action,
                    sandboxedDecision.computeVerdict(),
                    sandboxedDecision.findRuleId(),
                    unconfinedDecision.computeVerdict(),
                    unconfinedDecision.findRuleId()));
      }
    }
    assertThat(actions).isNotEmpty();
    assertThat(mismatches).isEmpty();
  }

  @Test
  void everyProgramTableRowParses() {
    assertThat(ProgramTable.parseAllRows()).isPositive();
  }

  static Stream<Named<String>> listOversizedCommands() {
    return Stream.of(
        Named.of("too long", "echo " + "x".repeat(200_000)),
        Named.of("subshells", "( ".repeat(5_000) + "ls" + " )".repeat(5_000)),
        Named.of("substitutions", "echo " + "$(echo ".repeat(5_000) + ")".repeat(5_000)),
        Named.of("wrappers", "env ".repeat(5_000) + "npm publish"),
        Named.of("evals", "eval ".repeat(5_000) + "npm publish"),
        Named.of("padding before a denied part", ":;".repeat(50_000) + "npm publish"),
        Named.of("loops", "for a in {1..30}; do ".repeat(8) + "ls" + "; done".repeat(8)),
        Named.of("braces", "ls " + "{1..999} ".repeat(5_000)),
        Named.of("finds", "find . " + "-exec ".repeat(15_000)),
        Named.of("deletions", "rm -r " + ". ".repeat(15_000)),
        Named.of("a NUL", "ls \0"));
  }

  @ParameterizedTest
  @MethodSource("listOversizedCommands")
  void rejectsCommandOverAnalysisLimit(String command) {
    assertThatThrownBy(() -> evaluateAction(sandboxed, command))
        .isInstanceOf(InvalidProposalException.class);
  }

  static Stream<Named<String>> listPathologicalCommands() {
    return Stream.of(
        Named.of("a doubling variable", "a=xx;" + "a=$a$a;".repeat(60) + "cat $a"),
        Named.of("doubling braces", "cat " + "{a,b}".repeat(60)),
        Named.of("wide braces", "cat " + "x".repeat(60_000) + "{" + "a,".repeat(20_000) + "}"),
        Named.of("stars", "touch src/x; cat " + "*a".repeat(100) + "b"),
        Named.of("a long bracket", "touch src/[" + "a".repeat(4_000) + "]"),
        Named.of("a long goal", "mvn " + "x".repeat(120_000)),
        Named.of("a long host", "curl a" + ".".repeat(120_000) + "a"),
        Named.of("a long name", "touch src/" + "x".repeat(300)),
        Named.of("a long cluster", "sed -" + "n".repeat(100_000) + "i p src/Cart.java"),
        Named.of("comments", "#\n".repeat(20_000) + "touch src/x"),
        Named.of("a file as a directory", "touch src/Cart.java/x"));
  }

  @ParameterizedTest
  @MethodSource("listPathologicalCommands")
  void evaluatesPathologicalCommand(String command) throws IOException {
    testEnvironment.writeFile("a".repeat(200), "");
    assertThat(evaluateAction(unconfined, command).computeVerdict()).isEqualTo(Verdict.ASK);
  }

  @Test
  void mutatedCommandIsNeverStricterInSandbox() throws IOException {
    var random = new Random(3);
    List<String> commands =
        SampleWorkspace.readActions().stream()
            .map(SampleWorkspace.LabelledAction::action)
            .filter(action -> !action.startsWith("@"))
            .toList();
    List<String> fragments =
        List.of(
            "'", "\"", "`", "$", "$(", "${", "$'", ")", "(", "{", "}", "[", "]", "\\", "\n", "\\\n",
            "<", "<<", ">", "&", "|", ";", "#", "*", "=", " ", " -", " -- ", " '' ", "é", "\r",
            " for ", " do ");
    for (int iteration = 0; iteration < Integer.getInteger("damage.rounds", 1_500); iteration++) {
      var command = new StringBuilder(commands.get(random.nextInt(commands.size())));
      for (int remainingEdits = random.nextInt(3); remainingEdits >= 0; remainingEdits--) {
        int index = random.nextInt(command.length());
        command.replace(
            index,
            index + (random.nextInt(4) == 0 ? random.nextInt(20) : 0),
            fragments.get(random.nextInt(fragments.size())));
      }
      String line = "true " + (random.nextBoolean() ? "; " : "| ") + command;
      assertThatCode(() ->
              assertThat(evaluateAction(sandboxed, line).computeVerdict())
                  .isLessThanOrEqualTo(evaluateAction(unconfined, line).computeVerdict()))
          .as(line)
          .doesNotThrowAnyException();
    }
  }
}
