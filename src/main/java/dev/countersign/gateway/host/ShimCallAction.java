package dev.countersign.gateway.host;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Proposal;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.PendingAction;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.command.ShimServer;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.policy.PolicyEvaluator;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One call of a shim, whose effects are derived from its real arguments. */
final class ShimCallAction implements PendingAction {
  private final TaskContext context;
  private final HistoryWriter historyWriter;
  private final ShimServer.Caller caller;
  private final String commandLine;

  ShimCallAction(
      TaskContext context,
      HistoryWriter historyWriter,
      ShimServer.Caller caller,
      String commandLine) {
    this.context = context;
    this.historyWriter = historyWriter;
    this.caller = caller;
    this.commandLine = commandLine;
  }

  @Override
  public EffectAnalysis deriveEffects() throws IOException {
    return EffectAnalysis.of(new Proposal.RunCommand(commandLine), context.fileAnalyzer());
  }

  @Override
  public void recordProposal(boolean omitsContent) {
    context.redactor().registerCommandLine(commandLine);
    historyWriter.record(
        ActionEvent.Proposed.ofReported(
            new Proposal.RunCommand(commandLine),
            "On the host: "
                + TextSanitizer.sanitizeLine(context.redactor().redactText(commandLine))));
  }

  /** Omits the effects that the caller's own card has covered, so that they raise no second one. */
  @Override
  public Optional<AuthorizationRequest> createRequest(EffectAnalysis analysis) {
    List<Effect> effects =
        context.authorizer().evaluateEffects(analysis.effects()).effectDecisions().stream()
            .filter(decision -> decision.verdict() != Verdict.ASK || !isApproved(decision.effect()))
            .map(EffectDecision::effect)
            .toList();
    return Optional.of(
        new AuthorizationRequest(
            effects, context.redactor().redactText(commandLine), caller.reason(), List.of(), ""));
  }

  @Override
  public PolicyEvaluator reloadState() throws IOException {
    SecretLoader.rescanWorkspace(context.fileAnalyzer(), context.redactor());
    return context.authorizer().getEvaluator();
  }

  boolean isApproved(Effect effect) {
    return caller.approvedEffects().stream()
        .anyMatch(approved ->
            approved.equals(effect)
                || (approved instanceof Effect.CommandEffect pattern
                    && effect instanceof Effect.CommandEffect actual
                    && coversCommand(pattern, actual)));
  }

  /** A computed argument matches any arguments, but never adds a permission or a flag. */
  private static boolean coversCommand(Effect.CommandEffect approved, Effect.CommandEffect actual) {
    Set<EffectFlag> coveredFlags = EnumSet.of(EffectFlag.HOST_READ, EffectFlag.REMOTE_ONLY);
    coveredFlags.addAll(approved.flags());
    boolean isReadGrantCovered =
        !approved.hasFlag(EffectFlag.HOST_READ)
            || (actual.hasFlag(EffectFlag.HOST_READ)
                && (approved.scope().equals(actual.scope()) || actual.programs().contains("git")));
    return approved.hasFlag(EffectFlag.SHIM)
        && approved.programs().equals(actual.programs())
        && isReadGrantCovered
        && coveredFlags.containsAll(actual.flags())
        && approved.requiredPermissions().containsAll(actual.requiredPermissions())
        && !approved.operands().stream()
            .limit(approved.programs().contains("git") ? 1 : 2)
            .toList()
            .contains(Effect.CommandEffect.COMPUTED)
        && matchesWords(approved.words(), actual.words());
  }

  private static boolean matchesWords(List<String> pattern, List<String> words) {
    int patternIndex = 0;
    int wordIndex = 0;
    int wildcardIndex = -1;
    int wildcardEnd = 0;
    while (wordIndex < words.size()) {
      String expected = patternIndex < pattern.size() ? pattern.get(patternIndex) : null;
      if (Effect.CommandEffect.COMPUTED.equals(expected)) {
        wildcardIndex = patternIndex++;
        wildcardEnd = wordIndex;
      } else if (words.get(wordIndex).equals(expected)) {
        patternIndex++;
        wordIndex++;
      } else if (wildcardIndex >= 0) {
        patternIndex = wildcardIndex + 1;
        wordIndex = ++wildcardEnd;
      } else {
        return false;
      }
    }
    return pattern.stream().skip(patternIndex).allMatch(Effect.CommandEffect.COMPUTED::equals);
  }
}
