package dev.countersign.approval;

import dev.countersign.action.Effect;
import dev.countersign.action.FileChange;
import dev.countersign.action.Proposal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Effects to decide, with the data for their card.
 *
 * @param reason the agent's justification, which is displayed and never evaluated
 * @param note text that supplements the rule's explanation, or empty
 * @param title empty to use the rule's title; otherwise {@code note} replaces the rule's
 *     explanation
 */
public record AuthorizationRequest(
    List<? extends Effect> effects,
    @Nullable String command,
    String reason,
    List<FileChange> files,
    String note,
    String title,
    boolean unstaged) {
  /** Returns a copy for an agent that acts on the real files, with no stage or check. */
  public AuthorizationRequest withNoStage() {
    return new AuthorizationRequest(effects, command, reason, files, note, title, true);
  }

  /** Creates a request whose card uses the rule's title and explanation. */
  public AuthorizationRequest(
      List<? extends Effect> effects,
      @Nullable String command,
      String reason,
      List<FileChange> files,
      String note) {
    this(effects, command, reason, files, note, "", false);
  }

  /**
   * Creates a request that Countersign itself initiates, with its own {@code title} and {@code
   * explanation}.
   */
  public static AuthorizationRequest createInternal(
      String title, List<? extends Effect> effects, @Nullable String command, String explanation) {
    return new AuthorizationRequest(effects, command, "", List.of(), explanation, title, false);
  }

  /** Returns the command line or HTTP request that a card shows for {@code proposal}, or null. */
  public static @Nullable String formatCommand(Proposal proposal) {
    return switch (proposal) {
      case Proposal.RunCommand(String line) -> line;
      case Proposal.StartCommand(String line) -> line;
      case Proposal.CallTool call -> call.name() + " " + call.arguments().toPrettyString();
      case Proposal.FetchUrl(String url) -> "GET " + url;
      default -> null;
    };
  }

  public static AuthorizationRequest of(Effect effect, @Nullable String command, String reason) {
    return new AuthorizationRequest(List.of(effect), command, reason, List.of(), "");
  }
}
