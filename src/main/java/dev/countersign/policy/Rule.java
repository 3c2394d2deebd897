package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Verdict;
import java.util.List;

/**
 * One entry of {@code rules}.
 *
 * @param location its file and line
 */
public record Rule(
    Verdict verdict,
    RuleMatcher matcher,
    String reason,
    List<String> examples,
    List<String> notExamples,
    String location) {

  /** The certainty that a rule applies. */
  public enum Match {
    NO,
    MAYBE,
    YES;

    static Match of(boolean matches) {
      return matches ? YES : NO;
    }
  }

  /** Selects the effects to which a rule applies. */
  public sealed interface RuleMatcher permits CommandRuleMatcher, HostRuleMatcher, PathRuleMatcher {
    String text();

    /**
     * Matches {@code effect} against the rule.
     *
     * @param isAllowRule if true, an uncertain match is {@link Match#NO}
     */
    Match match(Effect effect, boolean isAllowRule);
  }

  public Match match(Effect effect) {
    return matcher.match(effect, verdict == Verdict.ALLOW);
  }

  public String getName() {
    return "rules." + EnumNames.of(verdict) + ": " + matcher.text();
  }
}
