package dev.countersign.app.rules;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Decision;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.Grant;
import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PathPatterns;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.StoreException;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Evaluates a set of rules against the history and the directories of a workspace. */
public record PolicyReports(
    HistoryStore history, WorkspaceService workspaceService, PolicySnapshot rules) {

  /**
   * A recorded decision whose verdict differs under the rules. The components are the keys of
   * {@code policy replay --json}.
   */
  public record DecisionDifference(
      long seq,
      String at,
      Verdict was,
      String wasRule,
      Verdict now,
      String nowRule,
      @JsonProperty("why") String explanation) {}

  /** The result of a replay. */
  public record ReplayResult(long decisions, List<DecisionDifference> differences) {}

  /** Evaluates the recorded effects again, with the trust and grants that applied at the time. */
  public ReplayResult replayDecisions(ProgressListener progress) {
    long lastSequence = history.findHead().map(HistoryStore.Head::seq).orElse(0L);
    List<DecisionDifference> differences = new ArrayList<>();
    Map<EvaluationContext, PolicyEvaluator> evaluators = new HashMap<>();
    long decisionCount = 0;
    for (Iterator<HistoryEntry> entries =
            history
                .streamEntries(Optional.of(workspaceService.getRoot()))
                .filter(entry -> entry.kind().equals("decision"))
                .iterator();
        entries.hasNext(); ) {
      HistoryEntry entry = entries.next();
      progress.reportProgress(entry.seq(), lastSequence);
      if (!(DecodedEntry.from(entry).event() instanceof ApprovalEvent.Decided decided)) {
        throw new StoreException(
            "history entry " + entry.seq() + " is damaged: it is not a valid decision", null);
      }
      if (decided.context().isEmpty()
          || (decided.effectDecisions().isEmpty() && decided.verdict() != Verdict.ALLOW)) {
        // The action was refused before any rule was evaluated.
        continue;
      }
      if (decided.effectDecisions().stream()
          .anyMatch(effectDecision -> effectDecision.rule().equals(EffectDecision.MODE_RULE_ID))) {
        // The mode refused the action, whatever the rules are.
        continue;
      }
      ApprovalEvent.DecisionContext recordedContext = decided.context().get();
      decisionCount++;
      var was =
          new Decision(
              decided.effectDecisions().stream().map(PolicyReports::restorePolicyVerdict).toList());
      Set<Grant> grants =
          was.effectDecisions().stream()
              .filter(effectDecision -> effectDecision.verdict() == Verdict.ALLOW)
              .flatMap(effectDecision -> effectDecision.grants().stream())
              .collect(Collectors.toSet());
      Decision now =
          evaluators
              .computeIfAbsent(
                  new EvaluationContext(
                      recordedContext.trusted(),
                      recordedContext.confined(),
                      recordedContext.agent()),
                  context -> new PolicyEvaluator(rules.policy(), context))
              .decide(was.listEffects(), grants);
      if (now.computeVerdict() != was.computeVerdict()) {
        differences.add(
            new DecisionDifference(
                entry.seq(),
                entry.at(),
                was.computeVerdict(),
                was.findRuleId(),
                now.computeVerdict(),
                now.findRuleId(),
                now.formatExplanation()));
      }
    }
    return new ReplayResult(decisionCount, differences);
  }

  /**
   * Returns the top-level directories in which no scope entry matches any file, excluding ignored
   * directories.
   */
  public List<String> listUncoveredDirectories() throws IOException {
    Workspace workspace = workspaceService.loadWorkspace();
    WorkspaceView view = WorkspaceView.ofRealFileSystem(workspace);
    List<PathPatterns> scopes =
        Stream.concat(
                rules.policy().getAllowScopes().stream(), rules.policy().getDenyScopes().stream())
            .toList();
    Predicate<String> isCovered =
        path -> scopes.stream().anyMatch(patterns -> patterns.matchesWithAncestors(path));
    Predicate<Path> isRelevant =
        directory ->
            !directory.endsWith(".countersign")
                && !workspace.isScratch(workspace.relativize(directory).orElseThrow(), true);
    List<String> uncovered = new ArrayList<>();
    for (Path directory : view.listDirectory(workspace.getRoot())) {
      String name = directory.getFileName().toString();
      if (view.isDirectory(directory)
          && isRelevant.test(directory)
          && !isCovered.test(name + "/*")
          && view.listFiles(directory, isRelevant, Integer.MAX_VALUE).stream()
              .map(file -> workspace.relativize(file).orElseThrow())
              .noneMatch(isCovered)) {
        uncovered.add(name + "/");
      }
    }
    return uncovered;
  }

  /** A task grant or a deferral is recorded as an allow, although the rules asked. */
  private static EffectDecision restorePolicyVerdict(EffectDecision recorded) {
    return Set.of(EffectDecision.TASK_GRANT_RULE_ID, EffectDecision.DEFERRED_RULE_ID)
            .contains(recorded.rule())
        ? new EffectDecision(
            recorded.effect(), Verdict.ASK, recorded.rule(), recorded.explanation(), List.of())
        : recorded;
  }
}
