package dev.countersign.approval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.action.TaskMode;
import dev.countersign.action.Verdict;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ModeGuardTest {
  private static Verdict decideInAskMode(EffectFlag flag) {
    var command =
        new Effect.CommandEffect(
            List.of("gh"),
            List.of(),
            List.of(),
            Set.of(Permission.EXTERNAL_CONTROL),
            Set.of(flag),
            List.of(),
            "gh");
    return new ModeGuard(TaskMode.ASK)
        .restrictDecision(
            new Decision(
                List.of(
                    new EffectDecision(
                        command, Verdict.ASK, "permissions.external_control", "", List.of()))))
        .computeVerdict();
  }

  @Test
  void onlyAReadOnlyHostCommandRetainsItsCard() {
    assertThat(decideInAskMode(EffectFlag.HOST_READ)).isEqualTo(Verdict.ASK);
    assertThat(decideInAskMode(EffectFlag.REMOTE_ONLY)).isEqualTo(Verdict.DENY);
  }
}
