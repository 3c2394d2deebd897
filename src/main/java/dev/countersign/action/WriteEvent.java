package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * The history events that are stored durably before a write to the real workspace. A {@link
 * ActionEvent.Completed} with the same action id reports the result.
 */
public sealed interface WriteEvent extends ActionEvent {
  /**
   * Reviewed changes are being published.
   *
   * @param verification the label of the {@link CheckStatus}
   * @param note the developer's reason for publishing without a passed check
   */
  @Kind("publish")
  record Publish(
      String verification,
      boolean verified,
      String note,
      String patch,
      List<RecordedChange> changes)
      implements WriteEvent, WithPatch {
    @Override
    public String summary() {
      return "Writing " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return RecordedChange.listPaths(changes);
    }
  }

  /** Files of the state zone are being written without a review. */
  @Kind("state")
  record StateWrite(List<RecordedChange> changes) implements WriteEvent {
    @Override
    public String summary() {
      return "Writing " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return RecordedChange.listPaths(changes);
    }
  }

  /** The publish of {@code changes} is being reversed. */
  @Kind("undo")
  record Undo(List<RecordedChange> changes) implements WriteEvent {
    @Override
    public String summary() {
      return "Reversing " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return RecordedChange.listPaths(changes);
    }
  }

  /** Published files are being committed. {@code hooks} names the git hooks that run. */
  @Kind("commit")
  record Commit(
      @JsonProperty("by") ApprovalEvent.Responder responder,
      String message,
      List<String> hooks,
      List<String> paths,
      String branch)
      implements WriteEvent {
    @Override
    public String summary() {
      return "Committing " + String.join(", ", listPaths()) + " on " + branch;
    }

    @Override
    public List<String> listPaths() {
      return paths;
    }
  }

  /** A rule file is being saved from the editor. */
  @Kind("edit")
  record RuleFileEdit(String patch, List<String> paths) implements WriteEvent, WithPatch {
    @Override
    public String summary() {
      return "Saving " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return paths;
    }
  }
}
