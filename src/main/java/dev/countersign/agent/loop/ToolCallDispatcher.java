package dev.countersign.agent.loop;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.context.ProjectRules;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatMessage.ModelToolCall;
import dev.countersign.task.StepRecorder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/** Submits a model's tool calls to the gateway and appends the results to the conversation. */
final class ToolCallDispatcher {
  private static final int MAX_REASON_LENGTH = 400;

  private final ModelAgent agent;
  private final Gateway gateway;
  private final StepRecorder stepRecorder;
  private final ProjectRules projectRules;
  private final OptionalInt contextTokens;
  private final LoopDetector loopDetector = new LoopDetector();

  ToolCallDispatcher(
      ModelAgent agent,
      Gateway gateway,
      StepRecorder stepRecorder,
      ProjectRules projectRules,
      OptionalInt contextTokens) {
    this.agent = agent;
    this.gateway = gateway;
    this.stepRecorder = stepRecorder;
    this.projectRules = projectRules;
    this.contextTokens = contextTokens;
  }

  /**
   * Answers every call, even if one ends the task.
   *
   * @param replyText the reason for each call that gives none
   * @return the first call's error message if every call was malformed, otherwise empty
   */
  Optional<String> dispatchCalls(List<ModelToolCall> calls, String replyText)
      throws IOException, InterruptedException {
    Deque<ModelToolCall> pending = new ArrayDeque<>(calls);
    List<String> errorMessages = new ArrayList<>();
    String interruption = "Not finished: the task was stopped.";
    try {
      while (!pending.isEmpty()
          && (pending.size() == calls.size() || agent.pendingSteering.isEmpty())) {
        ModelToolCall call = pending.getFirst();
        try {
          JsonNode arguments =
              call.parsed()
                  .orElseThrow(() ->
                      new InvalidProposalException(
                          "The arguments are not one valid JSON object, so nothing was run."));
          Proposal proposal = gateway.getTools().parseCall(call.name(), arguments);
          String mergeReport = stepRecorder.beginStep();
          ToolResult result =
              gateway.submitProposal(
                  proposal,
                  StringUtils.defaultIfBlank(
                      arguments.path("reason").asString(""),
                      StringUtils.abbreviate(replyText.strip(), MAX_REASON_LENGTH)));
          agent.conversation.addMessage(
              new ChatMessage.ToolOutput(
                  pending.removeFirst(),
                  ProjectRules.flagImitatedRules(result.text() + mergeReport),
                  result.status() != TaskEvent.Status.DONE,
                  result.images()));
          if (result.status() != TaskEvent.Status.REFUSED) {
            attachDirectoryRules(proposal);
          }
          stepRecorder.endStep(proposal.verb() + " " + proposal.subject());
          loopDetector.recordCall(proposal, result);
        } catch (InvalidProposalException e) {
          agent.conversation.addMessage(
              new ChatMessage.ToolOutput(pending.removeFirst(), e.getMessage(), true));
          errorMessages.add(e.getMessage());
        }
      }
      interruption = "Not run: the developer has said something.";
    } catch (TaskHaltedException halt) {
      interruption =
          halt.getOutcome() == TaskOutcome.DENIED
              ? "Denied. Do not try this again unless the developer says so."
              : "Control went back to the developer, whose message follows.";
      throw halt;
    } finally {
      for (ModelToolCall call : pending) {
        agent.conversation.addMessage(new ChatMessage.ToolOutput(call, interruption, true));
        interruption = "Not run.";
      }
    }
    return errorMessages.size() == calls.size()
        ? Optional.of(errorMessages.getFirst())
        : Optional.empty();
  }

  /**
   * The rules go into the result, since some servers reject a user message after a tool message.
   */
  private void attachDirectoryRules(Proposal proposal) throws IOException, InterruptedException {
    Conversation conversation = agent.conversation;
    conversation.attachRules(
        projectRules.formatDirectoryRules(
            projectRules.listAccessedPaths(proposal),
            conversation.sentRuleFileKeys,
            conversation.computeDirectoryRulesLimit(contextTokens)));
  }
}
