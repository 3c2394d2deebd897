package dev.countersign.agent.acp;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionId;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.gateway.ExternalAgentGateway;
import dev.countersign.gateway.external.AgentProcess;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.secrets.SecretRedactor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/**
 * Tracks one turn's tool calls: emits timeline steps, records history entries and answers
 * permission requests.
 */
final class AcpToolCallTracker {
  private static final int MAX_DISPLAYED_LENGTH = 20_000;

  /** A call and its progress. */
  private static final class TrackedCall {
    final AcpToolCall call;
    final ActionId actionId = ActionId.create();
    int step;
    String verb = "use";
    boolean permissionRequested;
    boolean bridged;
    boolean ended;

    TrackedCall(AcpToolCall call) {
      this.call = call;
    }
  }

  private final ExternalAgentGateway agentGateway;
  private final AgentProcess agentProcess;
  private final TaskEventEmitter timeline;
  private final SecretRedactor redactor;
  private final Path root;
  private final Predicate<AcpToolCall> isBridgedCall;
  private final Map<String, TrackedCall> calls = new LinkedHashMap<>();
  private final List<String> denialMessages = new ArrayList<>();
  private final List<Proposal> delegatedProposals = new ArrayList<>();

  /** The gateway itself decides, shows and records the calls that match {@code isBridgedCall}. */
  AcpToolCallTracker(
      ExternalAgentGateway agentGateway,
      AgentProcess agentProcess,
      TaskEventEmitter timeline,
      SecretRedactor redactor,
      Path root,
      Predicate<AcpToolCall> isBridgedCall) {
    this.isBridgedCall = isBridgedCall;
    this.agentGateway = agentGateway;
    this.agentProcess = agentProcess;
    this.timeline = timeline;
    this.redactor = redactor;
    this.root = root;
  }

  /** Returns the denial messages for the agent's next prompt. */
  List<String> getDenialMessages() {
    return denialMessages;
  }

  /** Returns the proposals that Countersign executes after the turn. */
  List<Proposal> getDelegatedProposals() {
    return delegatedProposals;
  }

  boolean isIdle() {
    return calls.values().stream().allMatch(tracked -> tracked.ended);
  }

  void handleUpdate(JsonNode update) throws IOException {
    TrackedCall tracked = trackCall(update);
    String status = tracked.call.getStatus();
    if (tracked.ended || status.isEmpty() || status.equals("pending")) {
      return;
    }
    if (tracked.bridged) {
      tracked.ended = !status.equals("in_progress");
      return;
    }
    // Some agents report in_progress before sending the call's input.
    if (!status.equals("in_progress") || !tracked.call.toProposals().isEmpty()) {
      beginStep(tracked);
    }
    if (!status.equals("in_progress")) {
      completeCall(
          tracked, status.equals("completed") ? TaskEvent.Status.DONE : TaskEvent.Status.FAILED);
    }
  }

  private TrackedCall trackCall(JsonNode update) throws IOException {
    String id = update.path("toolCallId").asString("");
    TrackedCall tracked = calls.get(id);
    boolean isNew = false;
    if (tracked == null
        || (tracked.ended && update.path("sessionUpdate").asString("").equals("tool_call"))) {
      isNew = true;
      tracked = new TrackedCall(new AcpToolCall(root, agentProcess::translatePaths));
      calls.put(id, tracked);
    }
    tracked.call.mergeUpdate(update);
    // An agent may replace the title when the call ends.
    tracked.bridged =
        tracked.step == 0
            && (isBridgedCall.test(tracked.call)
                || (tracked.bridged && tracked.call.toProposals().isEmpty()));
    if (isNew && !tracked.bridged) {
      agentGateway.beginToolCall();
    }
    reportToolActivity();
    return tracked;
  }

  private void reportToolActivity() {
    agentProcess.setToolRunning(
        calls.values().stream()
            .anyMatch(tracked ->
                !tracked.ended
                    && !tracked.bridged
                    && !Set.of("read", "edit", "search").contains(tracked.call.getKind())));
  }

  private void beginStep(TrackedCall tracked) {
    if (tracked.step == 0) {
      List<Proposal> proposals = tracked.call.toProposals();
      boolean describedByProposals =
          !proposals.isEmpty() && !tracked.call.getKind().equals("search");
      tracked.verb =
          describedByProposals
              ? proposals.getFirst().verb()
              : tracked.call.getKind().equals("search") ? "search" : "use";
      timeline.flushReply();
      tracked.step =
          timeline.beginStep(
              tracked.verb,
              describedByProposals
                  ? proposals.stream().map(Proposal::subject).distinct().collect(joining(", "))
                  : tracked.call.getTitle());
    }
  }

  private void completeCall(TrackedCall tracked, TaskEvent.Status status) throws IOException {
    boolean showsOutput =
        tracked.call.getKind().equals("execute") || status == TaskEvent.Status.FAILED;
    String output =
        showsOutput
            ? StringUtils.abbreviateMiddle(
                redactor.redactText(tracked.call.getOutput()),
                "\n[... left out ...]\n",
                MAX_DISPLAYED_LENGTH)
            : "";
    if (!output.isBlank()) {
      timeline.emitOutput(tracked.step, output.stripTrailing() + "\n");
    }
    endStep(tracked, status, tracked.permissionRequested ? "allowed" : "not asked");
    try (var _ = tracked.actionId.openScope()) {
      try {
        if (!tracked.permissionRequested) {
          agentGateway.recordReportedActions(agentProcess, tracked.call.toProposals());
        }
      } finally {
        agentGateway.recordResult(tracked.verb, status, output);
      }
    }
  }

  private void endStep(TrackedCall tracked, TaskEvent.Status status, String detail) {
    tracked.ended = true;
    reportToolActivity();
    timeline.endStep(tracked.step, status, detail);
  }

  /**
   * Returns the id of the allow_once option if {@code request} is allowed. Never selects
   * allow_always.
   */
  Optional<String> decidePermission(JsonNode request) throws IOException, InterruptedException {
    TrackedCall tracked = trackCall(request.path("toolCall"));
    AcpToolCall call = tracked.call;
    tracked.permissionRequested = true;
    tracked.ended = false;
    Optional<String> allowOnceOption = findOptionId(request, "allow_once");
    if ((tracked.bridged || call.isEffectFree()) && allowOnceOption.isPresent()) {
      return allowOnceOption;
    }
    beginStep(tracked);
    List<Proposal> proposals = call.toProposals();
    ExternalAgentGateway.PermissionResponse response;
    try (var _ = tracked.actionId.openScope()) {
      if (allowOnceOption.isEmpty()) {
        response = agentGateway.denyRequest("The request offered no way to allow it just once.");
      } else if (!agentProcess.getProcess().getWorkingDirectory().equals(root)
          && call.referencesWorkspaceRoot()) {
        response =
            agentGateway.denyRequest(
                "That is the real workspace. Work in "
                    + agentProcess.getProcess().getWorkingDirectory()
                    + ".");
      } else {
        response =
            proposals.isEmpty()
                ? agentGateway.requestToolPermission(call.getTitle(), call.getInput())
                : agentGateway.requestPermission(agentProcess, proposals, call.getReason());
      }
    }
    switch (response) {
      case ExternalAgentGateway.Allowed _ -> {
        return allowOnceOption;
      }
      case ExternalAgentGateway.Denied(String reason) -> {
        endStep(tracked, TaskEvent.Status.REFUSED, reason);
        denialMessages.add("Your request \"" + call.getTitle() + "\" was not allowed. " + reason);
      }
      case ExternalAgentGateway.Delegated _ -> {
        endStep(tracked, TaskEvent.Status.DONE, "handed to Countersign");
        delegatedProposals.addAll(proposals);
      }
    }
    return Optional.empty();
  }

  /** Ends the step of a request that the agent has cancelled. */
  void withdrawRequest(JsonNode request) {
    TrackedCall tracked = calls.get(request.at("/toolCall/toolCallId").asString(""));
    if (tracked != null && tracked.step > 0 && !tracked.ended) {
      endStep(tracked, TaskEvent.Status.FAILED, "withdrawn");
    }
    // If the agent runs the call regardless, it is recorded and evaluated as unrequested.
    calls.values().remove(tracked);
  }

  private static Optional<String> findOptionId(JsonNode request, String kind) {
    return request
        .path("options")
        .valueStream()
        .filter(option -> option.path("kind").asString("").equals(kind))
        .map(option -> option.path("optionId").asString(""))
        .findFirst();
  }

  /** Ends the steps that the agent left open. */
  void close() {
    calls.values().stream()
        .filter(tracked -> tracked.step > 0 && !tracked.ended)
        .forEach(tracked -> endStep(tracked, TaskEvent.Status.FAILED, "stopped"));
  }
}
