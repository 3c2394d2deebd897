package dev.countersign.gateway;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.action.Proposal;
import dev.countersign.secrets.SecretRedactor;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Appends a task's proposals to the history. */
record ProposalRecorder(HistoryWriter historyWriter, SecretRedactor redactor) {
  private static final int MAX_ARGUMENT_LENGTH = 64_000;
  private static final int MAX_SUMMARY_LENGTH = 300;
  private static final Set<String> CONTENT_ARGUMENTS = Set.of("content", "old", "replacement");

  /** If {@code omitsContent} is true, file content is replaced by its length. */
  void recordProposal(Proposal proposal, String reason, boolean omitsContent) {
    if (proposal instanceof Proposal.RunCommand) {
      redactor.registerCommandLine(proposal.subject());
    }
    ObjectNode arguments = Json.createObject();
    Json.toTree(proposal)
        .forEachEntry((name, value) -> {
          int length =
              value.isValueNode() ? value.asString("").length() : value.toString().length();
          boolean isOmitted =
              (omitsContent && CONTENT_ARGUMENTS.contains(name)) || length > MAX_ARGUMENT_LENGTH;
          arguments.set(
              name, isOmitted ? StringNode.valueOf("[" + length + " characters]") : value);
        });
    historyWriter.record(
        ActionEvent.Proposed.ofToolCall(
            proposal.verb(), summarizeText(proposal.subject()), reason, arguments, ""));
  }

  /** Returns the first line of {@code text}, redacted and then truncated. */
  String summarizeText(String text) {
    String line = redactor.redactText(text).lines().findFirst().orElse("");
    return line.substring(0, Math.min(line.length(), MAX_SUMMARY_LENGTH));
  }
}
