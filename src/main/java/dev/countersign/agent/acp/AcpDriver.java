package dev.countersign.agent.acp;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect;
import dev.countersign.action.Proposal;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TextSanitizer;
import dev.countersign.agent.Agent;
import dev.countersign.agent.proxy.ModelProxy;
import dev.countersign.gateway.ExternalAgentGateway;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.gateway.external.AgentProcess;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.RuleFiles;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs prompt turns until the external agent finishes and has no pending notices or steering
 * messages.
 */
final class AcpDriver implements AgentDriver {
  /**
   * The maximum number of extra turns that report denials; the staged changes then go to review.
   */
  private static final int MAX_CORRECTIONS = 2;

  private static final int MAX_LISTED_PATHS = 20;

  private final AcpAgent agent;
  private final Path workspaceRoot;
  private final HostEnvironment host;
  private final SecretRedactor redactor;
  private final Agent.PriceProvider prices;
  private final AcpAttachments attachments;

  private @Nullable ExternalAgentGateway agentGateway;
  private @Nullable AcpCostTracker costTracker;
  private String lastStatusLabel = "";
  private boolean isRestart;

  AcpDriver(
      AcpAgent agent,
      Path workspaceRoot,
      HostEnvironment host,
      SecretRedactor redactor,
      Agent.PriceProvider prices,
      AcpAttachments attachments) {
    this.attachments = attachments;
    this.prices = prices;
    this.agent = agent;
    this.workspaceRoot = workspaceRoot;
    this.host = host;
    this.redactor = redactor;
  }

  @Override
  public String getName() {
    return agent.getName();
  }

  @Override
  public String processMessage(String message, boolean fromDeveloper, DriverContext context)
      throws IOException, InterruptedException {
    if (agentGateway == null) {
      agentGateway = context.gateway().createExternalAgentGateway();
    }
    if (costTracker == null) {
      costTracker = new AcpCostTracker(agent, prices, context);
    }
    String request = message;
    attachments.setPendingMessage(fromDeveloper ? message : "");
    for (int correctionCount = 0; ; ) {
      AcpPromptTurn turn = runTurnWithServers(request, agentGateway, costTracker, context);
      for (Proposal proposal : turn.getCallTracker().getDelegatedProposals()) {
        agent.pendingNotices.add(
            "Your request to "
                + proposal.verb()
                + " "
                + proposal.subject()
                + " needs more than your sandbox has, so Countersign took it over. Do not repeat it. The result:\n"
                + context.gateway().submitProposal(proposal, "").text());
        context.stepRecorder().endStep(proposal.verb() + " " + proposal.subject());
      }
      isRestart = !turn.getSavedPaths().isEmpty();
      if (isRestart) {
        String paths = TextSanitizer.abbreviateList(turn.getSavedPaths(), MAX_LISTED_PATHS);
        context
            .eventEmitter()
            .emitNotice("You saved " + paths + ", so the agent is restarted on the current files.");
        agent.pendingNotices.add(
            "The developer saved "
                + paths
                + ", so your turn was interrupted. Read those that you need again, and repeat any request that was cancelled.");
      }
      Optional<String> steeringText = agent.pollSteering();
      steeringText.ifPresent(attachments::setPendingMessage);
      steeringText.ifPresent(
          text -> context.historyWriter().record(new SessionEvent.Steered(text)));
      if (steeringText.isEmpty()
          && !turn.wasCancelled()
          && (agent.pendingNotices.isEmpty() || correctionCount++ == MAX_CORRECTIONS)) {
        return turn.getLastMessage();
      }
      request =
          steeringText
              .map(text -> "The developer adds: " + text)
              .orElse(
                  "Go on with the task in that light. If nothing is left to do, sum up the whole change.");
    }
  }

  /**
   * Runs one turn, with the model proxy if the sign-in allows it and the bridge if it has tools.
   */
  private AcpPromptTurn runTurnWithServers(
      String request,
      ExternalAgentGateway agentGateway,
      AcpCostTracker costTracker,
      DriverContext context)
      throws IOException, InterruptedException {
    var loader = new AgentCredentialLoader(agent.preset, host);
    AgentLaunchSpec launchSpec = loader.createLaunchSpec(resolveCommand());
    ProxiedSignIn signIn = ProxiedSignIn.findSignIn(agent.preset, launchSpec).orElse(null);
    try (ModelProxy proxy =
        signIn == null
            ? null
            : new ModelProxy(signIn.listRoutes(), redactor, costTracker.getProxyCostTracker())) {
      if (signIn != null && proxy != null) {
        launchSpec = signIn.createLaunchSpec(proxy.getPort());
      }
      List<Effect.RemoteModelEffect> models = agentGateway.authorizeLaunch(launchSpec);
      if (proxy != null) {
        proxy.enableRoutes(models, host.environment());
      }
      String label =
          launchSpec.title() + (models.size() == 1 ? " (" + models.getFirst().address() + ")" : "");
      costTracker.beginTurn(
          !models.isEmpty() && models.stream().allMatch(Effect.RemoteModelEffect::onPrivateNetwork),
          launchSpec.isFullyProxied());
      if (lastStatusLabel.isEmpty()) {
        reportOmittedServers(loader.listMcpServers(), context);
      }
      emitStatusLabel(label + costTracker.getStatusSuffix(), context);
      var tools = new BridgedTools(context.gateway());
      try (McpBridge bridge = tools.isEmpty() ? null : new McpBridge(tools)) {
        AcpPromptTurn turn =
            runTurn(
                request,
                bridge == null ? launchSpec : agent.preset.mcp().applyOverrides(launchSpec),
                Optional.ofNullable(proxy),
                Optional.ofNullable(bridge),
                agentGateway,
                costTracker,
                context);
        emitStatusLabel(label + costTracker.getStatusSuffix(), context);
        return turn;
      }
    }
  }

  private void reportOmittedServers(List<String> names, DriverContext context) {
    if (!names.isEmpty()) {
      context
          .eventEmitter()
          .emitNotice(
              "The MCP servers in the settings of %s are not started: %s. To use one, add it under mcp in %s."
                  .formatted(
                      agent.preset.title(),
                      TextSanitizer.abbreviateList(names, MAX_LISTED_PATHS),
                      RuleFiles.CONSTRAINTS));
    }
  }

  /**
   * Runs one turn. The process is always terminated and its writes are evaluated, even on failure.
   */
  private AcpPromptTurn runTurn(
      String request,
      AgentLaunchSpec launchSpec,
      Optional<ModelProxy> proxy,
      Optional<McpBridge> bridge,
      ExternalAgentGateway agentGateway,
      AcpCostTracker costTracker,
      DriverContext context)
      throws IOException, InterruptedException {
    Optional.of(context.stepRecorder().beginStep().strip())
        .filter(report -> !report.isEmpty())
        .ifPresent(agent.pendingNotices::add);
    AgentProcess process =
        agentGateway.startTurn(
            launchSpec, agent.home, bridge.map(McpBridge::getPort).stream().toList());
    var calls =
        new AcpToolCallTracker(
            agentGateway,
            process,
            context.eventEmitter(),
            redactor,
            workspaceRoot,
            call -> bridge.isPresent() && bridge.get().getTools().isBridgedCall(call));
    var turn =
        new AcpPromptTurn(agent, process, calls, costTracker, proxy, bridge, context, isRestart);
    boolean completed = false;
    try {
      turn.runPrompt(
          redactor.redactText(
                  agent.pendingNotices.stream().map(notice -> notice + "\n\n").collect(joining()))
              + request,
          attachments);
      agent.pendingNotices.addAll(process.getConnectionRefusals());
      completed = true;
    } finally {
      agent.pendingNotices.addAll(calls.getDenialMessages());
      // Clears the interrupt flag so that cancellation cannot abort saving the agent's writes.
      boolean interrupted = Thread.interrupted();
      try {
        agentGateway.endTurn(process, completed && !interrupted, agent.pendingNotices::add);
        context.stepRecorder().endStep("Turn: " + request);
      } finally {
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
    }
    return turn;
  }

  private void emitStatusLabel(String label, DriverContext context) {
    if (!label.equals(lastStatusLabel)) {
      lastStatusLabel = label;
      context.eventEmitter().emitEvent(new TaskEvent.Started(label));
    }
  }

  private List<String> resolveCommand() throws IOException {
    String name = agent.command.getFirst();
    Optional<Path> executable =
        name.contains("/")
            ? Optional.of(workspaceRoot.resolve(name)).filter(Files::isExecutable)
            : host.findProgram(name, workspaceRoot);
    return Stream.concat(
            Stream.of(
                executable
                    .orElseThrow(() ->
                        new TaskHaltedException(
                            TaskOutcome.FAILED, agent.preset.formatNotInstalledMessage(name)))
                    .toString()),
            Stream.concat(agent.command.stream().skip(1), agent.preset.mcp().arguments().stream()))
        .toList();
  }
}
