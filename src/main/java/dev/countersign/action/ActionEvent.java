package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** The history events that belong to an action, and are stored with its {@link ActionId}. */
public sealed interface ActionEvent extends HistoryEvent
    permits ActionEvent.Proposed,
        ActionEvent.Completed,
        ActionEvent.CheckResult,
        ApprovalEvent,
        WriteEvent {
  /**
   * An agent or the required check proposed an action.
   *
   * @param subject the path, pattern, command or URL; may be abbreviated
   * @param arguments the tool's arguments, or a placeholder string if they are secret or too long
   * @param workingDirectory where a hooked agent runs; otherwise empty
   * @param asked false if the agent only reported the action after running it
   * @param command the command of the required check; otherwise empty
   * @param input the input of an external agent's own tool; otherwise empty
   */
  @Kind("proposal")
  record Proposed(
      String summary,
      String tool,
      String subject,
      String reason,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) JsonNode arguments,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonProperty("folder") String workingDirectory,
      boolean asked,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) String command,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) String input)
      implements ActionEvent {
    private static final Set<String> FILE_TOOLS = Set.of("read", "list", "write", "edit", "delete");

    /** A tool call. {@code subject} must be one redacted line. */
    public static Proposed ofToolCall(
        String tool, String subject, String reason, JsonNode arguments, String workingDirectory) {
      return new Proposed(
          (tool + " " + subject).strip(),
          tool,
          subject,
          reason,
          arguments,
          workingDirectory,
          true,
          "",
          "");
    }

    /** A call of an external agent's own tool, whose effects are unknown. */
    public static Proposed ofExternalTool(String name, String input) {
      return new Proposed("use " + name, "use", name, "", Json.createObject(), "", true, "", input);
    }

    /** An action that ran without a request. {@code subjectLine} must be one redacted line. */
    public static Proposed ofReported(Proposal proposal, String subjectLine) {
      return new Proposed(
          proposal.verb() + " " + subjectLine,
          proposal.verb(),
          proposal.subject(),
          "",
          Json.createObject(),
          "",
          false,
          "",
          "");
    }

    /** A run of the required check. {@code tool} is {@code check} or {@code baseline}. */
    public static Proposed ofCheck(String tool, String command) {
      return new Proposed(
          tool + " " + command, tool, command, "", Json.createObject(), "", true, command, "");
    }

    @Override
    public List<String> listPaths() {
      return List.of(
          arguments.path("path").asString(!asked && FILE_TOOLS.contains(tool) ? subject : ""));
    }
  }

  /** How an action ended. {@code ALLOWED} means that a hooked agent executes it unobserved. */
  enum Status {
    DONE,
    FAILED,
    REFUSED,
    ALLOWED;

    public static Status from(TaskEvent.Status status) {
      return switch (status) {
        case DONE -> DONE;
        case FAILED -> FAILED;
        case REFUSED -> REFUSED;
      };
    }
  }

  /**
   * An action ended.
   *
   * @param tool the proposal's tool or the {@link WriteEvent}'s kind; empty if there is neither
   * @param detail the result in one line
   */
  @Kind("result")
  record Completed(
      String tool,
      Status status,
      String detail,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) String output,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonProperty("problem") String errorMessage)
      implements ActionEvent {
    public static Completed of(String tool, Status status, String detail) {
      return new Completed(tool, status, detail, "", "");
    }

    public static Completed of(String tool, Status status) {
      return of(tool, status, EnumNames.of(status));
    }

    public static Completed ofFailure(String tool, Exception cause) {
      return new Completed(tool, Status.FAILED, "failed", "", cause.toString());
    }

    /** A model reply that was sent back because it could not be used. */
    public static Completed ofRejectedReply(String reason) {
      return of("rejected reply", Status.FAILED, reason.lines().findFirst().orElse(""));
    }

    public Completed withOutput(String newOutput) {
      return new Completed(tool, status, detail, newOutput, errorMessage);
    }

    @Override
    public String summary() {
      return tool.isEmpty() ? detail : tool + ": " + detail;
    }
  }

  /** A run of the required check ended. */
  sealed interface CheckResult extends ActionEvent {
    String command();

    boolean passed();

    int exitCode();

    String output();

    @Override
    default String summary() {
      return (passed() ? "passed: " : "failed: ") + command();
    }
  }

  /** The required check ran on the {@code staged} changes. */
  @Kind("check")
  record CheckCompleted(
      String command,
      boolean passed,
      @JsonProperty("exit") int exitCode,
      String output,
      List<RecordedChange> staged)
      implements CheckResult {}

  /** The required check ran without the change, for comparison. */
  @Kind("baseline")
  record BaselineCompleted(
      String command,
      boolean passed,
      @JsonProperty("exit") int exitCode,
      String output,
      List<RecordedChange> staged)
      implements CheckResult {}
}
