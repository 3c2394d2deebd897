package dev.countersign.app.rules;

import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.store.ProgressListener;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Replays the history with proposals added to the rules of {@code reports}. It writes nothing. */
public final class RulePreview {
  private final PolicyReports reports;
  private final Map<Long, Verdict> currentVerdicts;

  public RulePreview(PolicyReports reports) {
    this.reports = reports;
    this.currentVerdicts =
        reports.replayDecisions(ProgressListener.NONE).differences().stream()
            .collect(
                Collectors.toMap(
                    PolicyReports.DecisionDifference::seq, PolicyReports.DecisionDifference::now));
  }

  /**
   * Returns the past decisions that {@code proposals} would change and the current rules would not.
   */
  public List<PolicyReports.DecisionDifference> listDifferences(List<RuleProposal> proposals)
      throws IOException {
    PolicySnapshot draft =
        reports
            .workspaceService()
            .loadPolicy(RuleProposal.addToFiles(reports.rules().files(), proposals));
    return new PolicyReports(reports.history(), reports.workspaceService(), draft)
        .replayDecisions(ProgressListener.NONE).differences().stream()
            .filter(difference -> currentVerdicts.get(difference.seq()) != difference.now())
            .toList();
  }
}
