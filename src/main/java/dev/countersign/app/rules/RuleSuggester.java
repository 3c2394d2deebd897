package dev.countersign.app.rules;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Proposes rules for the requests that were repeatedly given the same answer in one workspace. */
public record RuleSuggester(PolicyReports reports) {
  private static final int MIN_ANSWER_COUNT = 2;
  private static final int MAX_CANDIDATES = 30;
  private static final Set<EffectFlag> UNSAFE_FLAGS =
      Set.of(
          EffectFlag.INTERPRETS,
          EffectFlag.LOOKALIKE,
          EffectFlag.UNCERTAIN,
          EffectFlag.UNREADABLE,
          EffectFlag.DESTRUCTIVE);

  /** A proposal, the number of answers behind it, and the past decisions that it would change. */
  public record Suggestion(
      RuleProposal proposal, int answerCount, List<PolicyReports.DecisionDifference> differences) {}

  /**
   * Returns the suggestions, most often answered first. One that would change no past decision is
   * omitted.
   */
  public List<Suggestion> suggestRules() throws IOException {
    Map<RuleProposal, Integer> answerCounts = new LinkedHashMap<>();
    Set<RuleProposal> contradicted = new HashSet<>();
    countAnswers(answerCounts, contradicted);
    var redactor = new SecretRedactor();
    List<RuleProposal> candidates =
        answerCounts.entrySet().stream()
            .filter(count -> count.getValue() >= MIN_ANSWER_COUNT)
            .sorted(Map.Entry.<RuleProposal, Integer>comparingByValue().reversed())
            .map(Map.Entry::getKey)
            .filter(proposal ->
                !contradicted.contains(proposal)
                    && proposal.isValid()
                    && !CredentialScreen.mayContainCredential(proposal.value(), redactor))
            .limit(MAX_CANDIDATES)
            .toList();
    var preview = new RulePreview(reports);
    List<Suggestion> suggestions = new ArrayList<>();
    for (RuleProposal proposal : candidates) {
      suggestions.add(
          new Suggestion(
              proposal,
              answerCounts.getOrDefault(proposal, 0),
              preview.listDifferences(List.of(proposal))));
    }
    suggestions.removeIf(suggestion -> suggestion.differences().isEmpty());
    return suggestions;
  }

  /**
   * An answer belongs to the decision that precedes it in the same task, since a task shows one
   * card at a time.
   */
  private void countAnswers(
      Map<RuleProposal, Integer> answerCounts, Set<RuleProposal> contradicted) {
    Map<String, List<EffectDecision>> pendingByTask = new HashMap<>();
    reports
        .history()
        .streamEntries(Optional.of(reports.workspaceService().getRoot()))
        .filter(entry -> entry.kind().equals("decision") || entry.kind().equals("answer"))
        .forEachOrdered(entry -> {
          HistoryEvent event = DecodedEntry.from(entry).event();
          if (event instanceof ApprovalEvent.Decided decided && decided.verdict() == Verdict.ASK) {
            pendingByTask.put(
                entry.task(), new Decision(decided.effectDecisions()).listPendingApprovals());
          } else if (event instanceof ApprovalEvent.Answered answered) {
            List<EffectDecision> pending = pendingByTask.remove(entry.task());
            if (pending == null || answered.responder().isEmpty()) {
              return;
            }
            Verdict verdict =
                answered.answer() == ApprovalEvent.Answer.DENY ? Verdict.DENY : Verdict.ALLOW;
            contradicted.addAll(
                createProposals(pending, verdict == Verdict.DENY ? Verdict.ALLOW : Verdict.DENY));
            Set<RuleProposal> proposals = createProposals(pending, verdict);
            // A denial does not say which of several effects caused it, so it counts only against
            // commands.
            proposals.stream()
                .filter(proposal ->
                    verdict == Verdict.ALLOW
                        || pending.size() == 1
                        || proposal.kind().equals("command"))
                .forEach(proposal -> answerCounts.merge(proposal, 1, Integer::sum));
          }
        });
  }

  private static Set<RuleProposal> createProposals(List<EffectDecision> pending, Verdict verdict) {
    return pending.stream()
        .flatMap(decision -> createProposal(decision, verdict).stream())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static Optional<RuleProposal> createProposal(EffectDecision decision, Verdict verdict) {
    if (verdict == Verdict.ALLOW
        && (decision.grants().isEmpty()
            || decision.grants().stream()
                .anyMatch(grant -> grant.permission() == Permission.SECRETS))) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        switch (decision.effect()) {
          case Effect.NetworkEffect connection ->
              new RuleProposal(verdict, "host", connection.address());
          case Effect.ExternalToolEffect tool ->
              new RuleProposal(verdict, "command", tool.toolName());
          case Effect.CommandEffect command
              when Collections.disjoint(command.flags(), UNSAFE_FLAGS) ->
              new RuleProposal(verdict, "command", command.scope());
          case Effect.FileEffect file
              when file.isInWorkspace()
                  && file.isModification()
                  && file.path().matches("[^*?\\[\\\\]+") ->
              verdict == Verdict.ALLOW && decision.rule().equals("scope.allow")
                  ? new RuleProposal(
                      verdict,
                      RuleProposal.SCOPE,
                      "/"
                          + (file.path().contains("/")
                              ? RelativePaths.getParent(file.path()) + "/**"
                              : file.path()))
                  : new RuleProposal(verdict, "write", "/" + file.path());
          default -> null;
        });
  }
}
