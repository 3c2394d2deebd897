package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * The policy's decision on one effect.
 *
 * @param explanation the explanation; for a refusal it includes the permitted alternative
 * @param grants for {@code ASK}, the grants that would allow the effect (possibly none); for {@code
 *     ALLOW}, those that allowed it
 */
public record EffectDecision(
    Effect effect,
    Verdict verdict,
    String rule,
    @JsonProperty("why") String explanation,
    List<Grant> grants) {
  /** The id of the rule that refuses access to production, which also ends the task. */
  public static final String PRODUCTION_RULE_ID = "production";

  /** The id under which Ask and Plan modes refuse an effect. */
  public static final String MODE_RULE_ID = "mode";

  /**
   * The id under which an earlier answer in the task allows an effect for which the policy asks.
   */
  public static final String TASK_GRANT_RULE_ID = "task_grant";

  /** The id under which an effect for which the policy asks is staged before its card. */
  public static final String DEFERRED_RULE_ID = "deferred";
}
