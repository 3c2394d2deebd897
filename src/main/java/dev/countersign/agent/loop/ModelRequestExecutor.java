package dev.countersign.agent.loop;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.Agent;
import dev.countersign.agent.ModelPricing;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelException;
import dev.countersign.task.AgentDriver;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Sends the model requests of one task run, with host authorization, budget enforcement and
 * retries.
 */
final class ModelRequestExecutor {
  private final ChatModel model;
  private final AgentDriver.DriverContext context;
  private final OptionalInt contextTokens;
  private final ModelCostTracker costTracker;

  private ModelRequestExecutor(
      ChatModel model,
      AgentDriver.DriverContext context,
      OptionalInt contextTokens,
      ModelCostTracker costTracker) {
    this.model = model;
    this.context = context;
    this.contextTokens = contextTokens;
    this.costTracker = costTracker;
  }

  /** Authorizes each remote host before any data is sent to it. */
  static ModelRequestExecutor createExecutor(
      ModelAgent agent, Agent.PriceProvider prices, AgentDriver.DriverContext context)
      throws InterruptedException {
    ChatModel model = agent.model;
    List<Effect.RemoteModelEffect> hosts =
        new ArrayList<>(
            model.getServerUri().flatMap(ModelRequestExecutor::toRemoteEffect).stream().toList());
    authorizeHosts(hosts, context);
    ChatModel.ModelInfo modelInfo;
    try {
      modelInfo = model.fetchInfo();
    } catch (ModelException e) {
      throw new TaskHaltedException(TaskOutcome.FAILED, String.valueOf(e.getMessage()));
    }
    List<Effect.RemoteModelEffect> forwardedHosts =
        modelInfo.forwardedTo().flatMap(ModelRequestExecutor::toRemoteEffect).stream().toList();
    hosts.addAll(forwardedHosts);
    ModelPricing pricing =
        ModelPricing.resolvePricing(
            model.getName(), findCloudHost(hosts), context.getPolicy().getBudget(), prices);
    authorizeHosts(forwardedHosts, context);
    agent.lacksTools |= modelInfo.lacksTools();
    if (modelInfo.mustLoad()) {
      context
          .eventEmitter()
          .emitNotice(
              "The server is loading "
                  + model.getName()
                  + ", so the first reply may take a while.");
    }
    String locationLabel =
        model.getServerUri().isEmpty()
            ? ""
            : hosts.isEmpty() ? " (local)" : " (" + hosts.getLast().address() + ")";
    context
        .eventEmitter()
        .emitEvent(
            new TaskEvent.Started(
                model.getName()
                    + locationLabel
                    + modelInfo.contextTokens().stream()
                        .mapToObj(size -> String.format(Locale.ROOT, ", context %,d tokens", size))
                        .collect(joining()),
                modelInfo.contextTokens().orElse(0)));
    return new ModelRequestExecutor(
        model,
        context,
        modelInfo.contextTokens(),
        new ModelCostTracker(model.getName(), pricing, agent.ledger, context));
  }

  private static Optional<String> findCloudHost(List<Effect.RemoteModelEffect> hosts) {
    return hosts.reversed().stream()
        .filter(host -> !host.onPrivateNetwork())
        .map(host -> host.address().replaceFirst(":[0-9]+$", ""))
        .findFirst();
  }

  private static Optional<Effect.RemoteModelEffect> toRemoteEffect(URI server) {
    Effect.NetworkEffect target =
        HostAddresses.parse(server.toString(), 443)
            .orElseThrow(() ->
                new TaskHaltedException(
                    TaskOutcome.FAILED, server + " is not a valid server address."));
    return HostAddresses.isLocalHost(target.host())
        ? Optional.empty()
        : Optional.of(
            new Effect.RemoteModelEffect(
                target.address(), HostAddresses.isOnPrivateNetwork(target.host())));
  }

  private static void authorizeHosts(
      List<Effect.RemoteModelEffect> hosts, AgentDriver.DriverContext context)
      throws InterruptedException {
    for (Effect.RemoteModelEffect host : hosts) {
      context
          .authorizer()
          .authorizeForTask(AuthorizationRequest.of(host, null, ""))
          .requireAllowed(TaskOutcome.DENIED);
    }
  }

  OptionalInt getContextTokens() {
    return contextTokens;
  }

  /**
   * Sends {@code prompt}, retrying transient failures.
   *
   * @param streamsText if true, streams the reply text to the timeline
   * @throws ModelException if the failure is permanent or the retries are exhausted
   */
  ChatResponse sendRequest(ChatRequest prompt, boolean streamsText)
      throws ModelException, InterruptedException {
    for (int attemptCount = 1; ; attemptCount++) {
      try {
        return sendAttempt(prompt, streamsText);
      } catch (ModelException e) {
        Duration delay = RetryPolicy.computeDelay(e, attemptCount).orElseThrow(() -> e);
        context
            .eventEmitter()
            .emitNotice(
                String.format(
                    Locale.ROOT,
                    "%s Trying again in %.1f s.",
                    e.getMessage(),
                    delay.toMillis() / 1000.0));
        Thread.sleep(delay);
      }
    }
  }

  private ChatResponse sendAttempt(ChatRequest prompt, boolean streamsText)
      throws ModelException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    TaskEventEmitter timeline = context.eventEmitter();
    ModelCostTracker.PendingCall call = costTracker.reserveCall(prompt, model.getOutputLimit());
    timeline.emitEvent(new TaskEvent.Waiting());
    try {
      ChatResponse reply =
          model.sendChat(
              call.prompt(),
              streamsText ? timeline::emitReplyChunk : _ -> {},
              timeline::emitNotice);
      costTracker.settleCall(call, reply);
      return reply;
    } catch (ModelException e) {
      costTracker.settleFailure(call, e);
      throw e;
    } catch (InterruptedException e) {
      costTracker.settleIncomplete(call, Optional.empty());
      throw e;
    } finally {
      timeline.flushReply();
    }
  }
}
