package dev.countersign.approval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.Verdict;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GrantScopeTest {
  private static final Effect HTTPS = new Effect.NetworkEffect("example.com", 443, false);
  private static final Effect SSH = new Effect.NetworkEffect("example.com", 22, false);

  private final GrantScope scope = new GrantScope();

  private static Decision createDecision(Verdict verdict, Effect... effects) {
    return new Decision(
        Stream.of(effects)
            .map(
                effect -> new EffectDecision(effect, verdict, "permissions.network", "", List.of()))
            .toList());
  }

  @Test
  void grantAllowsOnlyTheEffectItCovers() {
    scope.addGrant(new ScopedGrant.ExactEffect(HTTPS));
    Decision decision = createDecision(Verdict.ASK, HTTPS, SSH);

    assertThat(scope.applyGrants(decision).listPendingApprovals())
        .extracting(EffectDecision::effect)
        .containsExactly(SSH);
    assertThat(scope.findResult(decision)).isEmpty();
  }

  @Test
  void grantNeverOverridesDeny() {
    scope.addGrant(new ScopedGrant.ExactEffect(HTTPS));
    Decision decision = createDecision(Verdict.DENY, HTTPS);

    assertThat(scope.applyGrants(decision)).isEqualTo(decision);
    assertThat(scope.findResult(decision)).isEmpty();
  }

  @Test
  void earlierResultsAreReused() {
    var refused = new AuthorizationResult.Refused(createDecision(Verdict.ASK, SSH), "Use HTTPS.");
    scope.addResult(refused);
    scope.addResult(new AuthorizationResult.Allowed(createDecision(Verdict.ASK, HTTPS)));

    assertThat(scope.findResult(createDecision(Verdict.ASK, SSH))).contains(refused);
    assertThat(scope.findResult(createDecision(Verdict.ASK, HTTPS)))
        .containsInstanceOf(AuthorizationResult.Allowed.class);
    assertThat(scope.getRefusedEffects()).containsExactly(SSH);
  }
}
