package dev.countersign.action;

import java.util.List;
import java.util.Set;

/**
 * A manual change to the stage during a review. Each identifies the exact content that was
 * displayed.
 */
public sealed interface ReviewAction {
  /**
   * Excludes a file, or some of its hunks, from the check and the publish.
   *
   * @param hunks 0-based indexes; empty for the whole file
   */
  record RejectChange(FileChange file, Set<Integer> hunks) implements ReviewAction {
    /**
     * Only a regular file can be rejected in part; the single line of a symbolic link is its
     * target.
     */
    public boolean coversWholeFile() {
      return hunks.isEmpty() || !file.endsAsRegularFile() || file.modeBefore() == 0120000;
    }
  }

  /**
   * Applies the line differences between {@code displayedText} and {@code editedText} to the staged
   * file.
   */
  record EditStagedFile(FileChange file, String displayedText, String editedText)
      implements ReviewAction {}

  /**
   * Resolves a merge conflict. {@code saved} and {@code staged} contain the 0-based indexes of the
   * conflicting regions in which that side is retained.
   */
  record ResolveConflict(MergeConflict conflict, Set<Integer> saved, Set<Integer> staged)
      implements ReviewAction {}

  /** Stages a scratch file or directory. */
  record PromoteScratch(String path) implements ReviewAction {}

  /** Runs the required check on the changes that are not rejected. */
  record RunStageCommand(String command) implements ReviewAction {}

  /** Runs the required check on what is not rejected. */
  record RunCheck() implements ReviewAction {}

  /** Runs test validation on the changes that are not rejected. */
  record ValidateTests() implements ReviewAction {}

  /** Searches the checkpoints for the step that broke the required check. */
  record FindFailingStep() implements ReviewAction {}

  /** Starts the background commands that the developer has opened in a browser. */
  record RestartOpenedCommands() implements ReviewAction {}

  /** Replaces the text and the paths of the plan that the answer approves. */
  record EditPlan(String text, List<String> paths) implements ReviewAction {}
}
