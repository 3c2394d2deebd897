package dev.countersign.agent.acp;

import dev.countersign.action.Json;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.agent.proxy.ModelProxy;
import dev.countersign.approval.CardWithdrawal;
import dev.countersign.gateway.external.AgentProcess;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One ACP turn: initializes the agent, opens its session, sends a prompt and handles messages until
 * the response.
 */
final class AcpPromptTurn {
  private static final int MAX_REPLAYED_MESSAGES = 64_000;
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration REPLAY_IDLE_TIMEOUT = Duration.ofMillis(300);
  private static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration CANCEL_TIMEOUT = Duration.ofSeconds(3);
  private static final String INSTRUCTIONS =
      """
      You work under Countersign, on a staged copy of the workspace. The developer reviews your changes before they \
      reach the real files, so do not commit unless asked. Secret files are hidden. Background processes end with your \
      turn.
      """;

  private final AcpAgent agent;

  private final AgentProcess process;
  private final AcpToolCallTracker callTracker;
  private final AcpCostTracker costTracker;
  private final Optional<ModelProxy> proxy;
  private final Optional<McpBridge> bridge;
  private final AgentDriver.DriverContext context;
  private final JsonRpcChannel channel;
  private final AcpMessageRecorder messageRecorder;
  private final AcpErrorTranslator errorTranslator;

  /**
   * The id of the pending prompt request, or 0. Updates received while it is 0 are replayed
   * history.
   */
  private int promptRequestId;

  /** The deadline for the agent's response after cancellation; null until the turn is cancelled. */
  private @Nullable Instant cancelDeadline;

  /**
   * False in a restarted turn until its first action, so that frequent saves cannot block progress.
   */
  private boolean detectsSaves;

  private List<String> savedPaths = List.of();

  AcpPromptTurn(
      AcpAgent agent,
      AgentProcess process,
      AcpToolCallTracker callTracker,
      AcpCostTracker costTracker,
      Optional<ModelProxy> proxy,
      Optional<McpBridge> bridge,
      AgentDriver.DriverContext context,
      boolean isRestart) {
    this.agent = agent;
    this.detectsSaves = !isRestart;
    this.messageRecorder = new AcpMessageRecorder(agent, context);
    this.errorTranslator =
        new AcpErrorTranslator(agent.preset, process.getProcess(), context.eventEmitter());
    this.process = process;
    this.callTracker = callTracker;
    this.costTracker = costTracker;
    this.proxy = proxy;
    this.bridge = bridge;
    this.context = context;
    this.channel =
        new JsonRpcChannel(process.getProcess().getStdout(), process.getProcess().getStdin());
  }

  AcpToolCallTracker getCallTracker() {
    return callTracker;
  }

  /** Returns whether Countersign cancelled the turn. */
  boolean wasCancelled() {
    return cancelDeadline != null;
  }

  /** Returns the developer's saves for which the turn was cancelled. */
  List<String> getSavedPaths() {
    return savedPaths;
  }

  String getLastMessage() {
    return messageRecorder.getLastMessage();
  }

  /**
   * Sends {@code message} and waits for the response.
   *
   * @throws TaskHaltedException if the agent fails or stops early
   */
  void runPrompt(String message, AcpAttachments attachments)
      throws IOException, InterruptedException {
    try {
      context.eventEmitter().emitEvent(new TaskEvent.Waiting());
      String preamble =
          openSession()
              ? ""
              : INSTRUCTIONS + agent.preset.extraInstructions() + "\n\n" + agent.formatTranscript();
      ObjectNode params = AcpHandshake.createSessionParams(agent);
      attachments.appendBlocks(params.putArray("prompt"), agent.acceptsImages, context);
      params
          .withArrayProperty("prompt")
          .addObject()
          .put("type", "text")
          .put("text", preamble + message);
      List<String> sentNotices = List.copyOf(agent.pendingNotices);
      agent.pendingNotices.clear();
      agent.addHistory("You were told: " + message);
      promptRequestId = channel.sendRequest("session/prompt", params);
      JsonNode response =
          awaitResponse(promptRequestId, context.getPolicy().getLimits().commandTimeout());
      promptRequestId = 0;
      if (!wasCancelled()) {
        String stopReason = errorTranslator.extractResult(response).path("stopReason").asString("");
        if (stopReason.equals("refusal")) {
          // The agent removes a refused prompt from its session, so these are sent again.
          agent.pendingNotices.addAll(sentNotices);
          if (!preamble.isEmpty()) {
            agent.pendingNotices.addFirst(INSTRUCTIONS + agent.preset.extraInstructions());
          }
        }
        errorTranslator.requireFinished(stopReason);
        costTracker.completeTurn();
      }
    } finally {
      endTurn();
    }
  }

  /** Opens a session and returns whether the previous one was restored. */
  private boolean openSession() throws IOException, InterruptedException {
    AcpHandshake.SessionOrigin origin =
        new AcpHandshake(agent, errorTranslator, context.eventEmitter(), this::callMethod)
            .openSession(process.getProcess().getWorkingDirectory(), bridge);
    // Some agents continue to replay a loaded session after the session/load response.
    for (int replayedCount = 0;
        origin == AcpHandshake.SessionOrigin.LOADED
            && replayedCount < MAX_REPLAYED_MESSAGES
            && pollMessage(REPLAY_IDLE_TIMEOUT).isPresent();
        replayedCount++) {
      process.getConnectionRefusals();
    }
    return origin != AcpHandshake.SessionOrigin.CREATED;
  }

  private JsonNode callMethod(String method, ObjectNode params)
      throws IOException, InterruptedException {
    return awaitResponse(channel.sendRequest(method, params), STARTUP_TIMEOUT);
  }

  /**
   * Handles messages until the response to request {@code id} arrives or the agent is idle for
   * {@code timeout}.
   */
  private JsonNode awaitResponse(int id, Duration timeout)
      throws IOException, InterruptedException {
    Duration idleTime = Duration.ZERO;
    while (true) {
      Optional<JsonNode> message = pollMessage(POLL_INTERVAL);
      proxy.ifPresent(ModelProxy::requireNotHalted);
      if (message.filter(body -> isResponseTo(body, id)).isPresent()) {
        return message.get();
      }
      process.getConnectionRefusals();
      boolean calledTool =
          bridge.isPresent()
              && bridge.get().serveMessages(id == promptRequestId && !wasCancelled());
      idleTime =
          message.isPresent()
                  || calledTool
                  || process.hasPendingConnections()
                  || proxy.filter(ModelProxy::isAwaitingApproval).isPresent()
              ? Duration.ZERO
              : idleTime.plus(POLL_INTERVAL);
      if (isCancelDeadlinePassed()) {
        return Json.createObject();
      }
      if (idleTime.compareTo(timeout) > 0) {
        throw errorTranslator.createTimeoutError(timeout, id == promptRequestId);
      }
      if (id == promptRequestId && agent.hasPendingSteering() && callTracker.isIdle()) {
        cancelPrompt();
      }
    }
  }

  private static boolean isResponseTo(JsonNode body, int id) {
    return !body.has("method") && body.path("id").asInt(0) == id;
  }

  /** Handles and returns the next message, if one arrives within {@code timeout}. */
  private Optional<JsonNode> pollMessage(Duration timeout)
      throws IOException, InterruptedException {
    switch (channel.pollMessage(timeout).orElse(null)) {
      case null -> {}
      case JsonRpcChannel.RpcMessage(JsonNode body) -> {
        dispatchMessage(body);
        return Optional.of(body);
      }
      case JsonRpcChannel.MalformedLine(String linePrefix) ->
          errorTranslator.recordMalformedLine(linePrefix);
      case JsonRpcChannel.EndOfStream(boolean overflowed) -> {
        proxy.ifPresent(ModelProxy::requireNotHalted);
        throw errorTranslator.createEndOfStreamError(overflowed);
      }
    }
    return Optional.empty();
  }

  private void dispatchMessage(JsonNode body) throws IOException, InterruptedException {
    String method = body.path("method").asString("");
    if (method.equals("session/request_permission")) {
      handlePermissionRequest(body);
    } else if (method.equals("session/update") && promptRequestId != 0) {
      handleSessionUpdate(body.at("/params/update"));
    } else if (!method.isEmpty() && body.has("id")) {
      channel.sendMethodNotFound(body);
    }
  }

  private void handlePermissionRequest(JsonNode request) throws IOException, InterruptedException {
    Optional<String> option = Optional.empty();
    CardWithdrawal withdrawal = channel.getWithdrawal(request.path("id"));
    try {
      if (promptRequestId != 0 && !wasCancelled() && !detectSaves()) {
        costTracker.enforceBudget();
        messageRecorder.flushMessage();
        option = decidePermission(request.path("params"), withdrawal);
        // The developer may have saved a file while the card was shown.
        if (option.isPresent() && detectSaves()) {
          option = Optional.empty();
        }
        detectsSaves = true;
      }
    } finally {
      // A permission response cannot carry a reason or result, so cancel and send them in the next
      // prompt.
      if (option.isEmpty()
          && promptRequestId != 0
          && (!withdrawal.isWithdrawn() || !savedPaths.isEmpty())) {
        cancelPrompt();
      }
      sendPermissionResponse(request, option);
    }
  }

  private Optional<String> decidePermission(JsonNode params, CardWithdrawal withdrawal)
      throws IOException, InterruptedException {
    Optional<Optional<String>> option =
        JsonRpcChannel.callUnlessWithdrawn(withdrawal, () -> callTracker.decidePermission(params));
    if (option.isEmpty()) {
      callTracker.withdrawRequest(params);
    }
    return option.orElse(Optional.empty());
  }

  /** A mounted overlay may serve old versions of saved files, so a save needs a new process. */
  private boolean detectSaves() throws IOException {
    if (detectsSaves && savedPaths.isEmpty()) {
      savedPaths = process.listSavedPaths();
    }
    return !savedPaths.isEmpty();
  }

  private void sendPermissionResponse(JsonNode request, Optional<String> option) {
    ObjectNode outcome =
        Json.createObject().put("outcome", option.isPresent() ? "selected" : "cancelled");
    option.ifPresent(id -> outcome.put("optionId", id));
    channel.sendResult(request, Json.createObject().set("outcome", outcome));
  }

  private void handleSessionUpdate(JsonNode update) throws IOException, InterruptedException {
    switch (update.path("sessionUpdate").asString("")) {
      case "agent_message_chunk" ->
          messageRecorder.appendChunk(
              update.path("messageId").asString(""), update.at("/content/text").asString(""));
      case "tool_call" -> {
        costTracker.enforceBudget();
        messageRecorder.flushMessage();
        callTracker.handleUpdate(update);
      }
      case "tool_call_update" -> {
        callTracker.handleUpdate(update);
        if (callTracker.isIdle() && !wasCancelled()) {
          if (detectSaves()) {
            cancelPrompt();
          }
          detectsSaves = true;
        }
      }
      case "plan" -> messageRecorder.showPlan(update.path("entries"));
      case "usage_update" -> costTracker.recordCost(update.path("cost"));
      default -> {}
    }
  }

  private void cancelPrompt() {
    if (cancelDeadline == null) {
      cancelDeadline = Instant.now().plus(CANCEL_TIMEOUT);
      channel.sendNotification("session/cancel", AcpHandshake.createSessionParams(agent));
    }
  }

  /**
   * Lets the agent report its cost and save its session, denying all further permission requests.
   */
  private void endTurn() throws IOException, InterruptedException {
    try (channel) {
      if (promptRequestId != 0 && !errorTranslator.hasFailed()) {
        cancelPrompt();
        awaitCancelled();
      }
    } finally {
      callTracker.close();
      messageRecorder.flushMessage();
    }
    if (!errorTranslator.hasFailed()) {
      process.getProcess().awaitTermination();
    }
  }

  private boolean isCancelDeadlinePassed() {
    return cancelDeadline != null && Instant.now().isAfter(cancelDeadline);
  }

  private void awaitCancelled() throws InterruptedException {
    while (process.getProcess().isAlive() && !isCancelDeadlinePassed()) {
      if (channel.pollMessage(POLL_INTERVAL).orElse(null)
          instanceof JsonRpcChannel.RpcMessage(JsonNode body)) {
        costTracker.recordCost(body.at("/params/update/cost"));
        if (isResponseTo(body, promptRequestId)) {
          return;
        } else if (body.path("method").asString("").equals("session/request_permission")) {
          sendPermissionResponse(body, Optional.empty());
        }
      }
    }
  }
}
