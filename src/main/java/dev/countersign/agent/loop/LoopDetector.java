package dev.countersign.agent.loop;

import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.gateway.tool.ToolResult;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Detects a model that repeats a call without progress. */
final class LoopDetector {
  private static final int MAX_REPEATED_FAILURES = 3;
  private static final int MAX_REPEATED_SUCCESSES = 10;

  /** Stores hashes, since a proposal may contain a whole file. */
  private record CallFingerprint(int proposal, int result) {}

  private final Map<CallFingerprint, Integer> counts = new HashMap<>();
  private final Set<Integer> editHashes = new HashSet<>();

  /**
   * Halts the task if a call repeats with the same result up to the limit, with no new edit in
   * between.
   */
  void recordCall(Proposal proposal, ToolResult result) {
    boolean succeeded = result.status() == TaskEvent.Status.DONE;
    boolean mayChange =
        !(proposal instanceof Proposal.ReadFile
            || proposal instanceof Proposal.ListFiles
            || proposal instanceof Proposal.Search);
    if (succeeded && mayChange && editHashes.add(proposal.hashCode())) {
      counts.clear();
    }
    int count =
        counts.merge(
            new CallFingerprint(proposal.hashCode(), result.text().hashCode()), 1, Integer::sum);
    if (count >= (succeeded ? MAX_REPEATED_SUCCESSES : MAX_REPEATED_FAILURES)) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "The model is stuck in a loop: \""
              + proposal.verb()
              + " "
              + proposal.subject()
              + "\" ended the same way "
              + count
              + " times ("
              + result.summary().lines().findFirst().orElse("")
              + "). Reply with a hint to go on.");
    }
  }
}
