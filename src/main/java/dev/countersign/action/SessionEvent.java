package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** The history events of a task's lifecycle, conversation and stage. */
public sealed interface SessionEvent extends HistoryEvent {
  /**
   * A run of a task or a hook session started.
   *
   * @param summary the developer's message
   * @param head the workspace's HEAD commit, or empty
   */
  @Kind("task")
  record TaskStarted(String summary, String agent, String head) implements SessionEvent {}

  /** The developer sent the message {@code summary} to a running agent. */
  @Kind("steer")
  record Steered(String summary) implements SessionEvent {}

  /** The model replied with {@code text}. */
  @Kind("reply")
  record Replied(String text) implements SessionEvent {
    @Override
    public String summary() {
      return text.strip().lines().findFirst().orElse("");
    }
  }

  /** Snippets of the workspace were selected for the first prompt. */
  @Kind("context")
  record ContextSelected(
      String snapshot,
      @JsonProperty("characters") int characterCount,
      @JsonProperty("pieces") List<String> snippets,
      @JsonProperty("uncommitted") List<String> uncommittedPaths)
      implements SessionEvent {
    @Override
    public String summary() {
      return "Snapshot "
          + snapshot
          + ", "
          + snippets.size()
          + (snippets.size() == 1 ? " snippet" : " snippets");
    }
  }

  /** The image {@code name}, a path or the id of a pasted image, was attached to a message. */
  @Kind("attachment")
  record ImageAttached(String name, String mediaType, String sha256) implements SessionEvent {
    @Override
    public String summary() {
      return "Attached " + name;
    }
  }

  /** The developer opened a background command's {@code port} at {@code address} on the host. */
  @Kind("preview")
  record PortOpened(String command, int port, String address) implements SessionEvent {
    @Override
    public String summary() {
      return "Opened port %d at %s for %s".formatted(port, address, command);
    }
  }

  /** The background {@code command} was started again for a review, at the developer's request. */
  @Kind("restart")
  record CommandRestarted(String command) implements SessionEvent {
    @Override
    public String summary() {
      return "Restarted for the review: " + command;
    }
  }

  /** The developer changed the stage by hand during a review. */
  @Kind("revision")
  record Revised(String summary, String patch, List<RecordedChange> changes)
      implements SessionEvent, WithPatch {
    @Override
    public List<String> listPaths() {
      return RecordedChange.listPaths(changes);
    }
  }

  /** Staged changes were dropped because they conflict with files that the developer saved. */
  @Kind("conflict")
  record ConflictDropped(String patch, List<RecordedChange> changes)
      implements SessionEvent, WithPatch {
    @Override
    public String summary() {
      return "Set aside the staged change to " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return RecordedChange.listPaths(changes);
    }
  }

  /** A run of a task ended. {@code patch} is what remains unpublished on the stage. */
  @Kind("end")
  record TaskEnded(
      TaskOutcome outcome, String reason, @JsonInclude(JsonInclude.Include.NON_EMPTY) String patch)
      implements SessionEvent, WithPatch {
    @Override
    public String summary() {
      return EnumNames.of(outcome) + ": " + reason;
    }
  }

  @Kind("discard")
  record StageDiscarded(List<String> paths) implements SessionEvent {
    @Override
    public String summary() {
      return "Discarded " + String.join(", ", listPaths());
    }

    @Override
    public List<String> listPaths() {
      return paths;
    }
  }

  /** The developer rewound the stage or reverted one step, which changed {@code paths}. */
  @Kind("rewind")
  record Rewound(String summary, List<String> paths) implements SessionEvent {
    @Override
    public List<String> listPaths() {
      return paths;
    }
  }

  @Kind("restore")
  record StageRestored() implements SessionEvent {
    @Override
    public String summary() {
      return "Restored the discarded stage";
    }
  }
}
