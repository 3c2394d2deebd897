package dev.countersign.gateway.mcp;

import dev.countersign.action.Effect;
import dev.countersign.action.Permission;
import dev.countersign.action.ShellQuoting;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.command.ActionConnectionAuthorizer;
import dev.countersign.gateway.command.LongLivedProcessLauncher;
import dev.countersign.gateway.command.SandboxResourceAuthorizer.GrantedResources;
import dev.countersign.gateway.mcp.McpConnection.RequestException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.policy.McpServerConfig;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.sandbox.CommandEnvironment;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.secrets.SecretRedactor;
import java.io.IOException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Authorizes what an MCP server needs, and connects to it. */
public record McpConnector(
    LongLivedProcessLauncher launcher,
    Authorizer authorizer,
    HostEnvironment host,
    SecretRedactor redactor) {
  static final Duration LIST_TIMEOUT = Duration.ofSeconds(60);
  private static final int MIN_SECRET_LENGTH = 8;

  /** Authorizes the start, the variables and the host. Returns the expanded configuration. */
  McpServerConfig authorizeServer(McpServerConfig config)
      throws RequestException, InterruptedException {
    authorizeStart(config);
    Map<String, String> variables = new HashMap<>();
    for (String name : config.listVariables()) {
      String value = host.environment().get(name);
      if (value == null) {
        continue;
      }
      if (!Set.of("HOME", "PATH").contains(name)) {
        authorizeVariable(config, name, value);
      }
      variables.put(name, value);
    }
    McpServerConfig expanded;
    try {
      expanded = config.expandVariables(variables);
    } catch (IllegalArgumentException e) {
      throw new RequestException(String.valueOf(e.getMessage()));
    }
    if (!config.isLocal()) {
      requireAllowed(
          EffectAnalysis.parseDestination(expanded.url()),
          "Connect to the MCP server " + config.name(),
          config);
    }
    return expanded;
  }

  /** Trust covers a start in the sandbox, unless the rules deny the server or ask for commands. */
  private void authorizeStart(McpServerConfig config)
      throws RequestException, InterruptedException {
    PolicyEvaluator evaluator = authorizer.getEvaluator();
    var start =
        new Effect.ExternalToolEffect(
            config.getQualifiedName(),
            "",
            config.isLocal() ? Set.of(Permission.EXECUTE) : Set.of(),
            Set.of(),
            List.of(config.name()),
            "the MCP server " + config.name() + ": " + config.describeEndpoint());
    boolean asksForCommands =
        !evaluator.getContext().confined()
            || evaluator.getPolicy().getLevel(Permission.EXECUTE) != Verdict.ALLOW;
    if ((config.isLocal() && asksForCommands)
        || authorizer.evaluateEffects(List.of(start)).computeVerdict() != Verdict.ASK) {
      requireAllowed(start, "Start the MCP server " + config.name(), config);
    }
  }

  private void authorizeVariable(McpServerConfig config, String name, String value)
      throws RequestException, InterruptedException {
    // Commands inherit a mirror's URL only without its credentials.
    if (!CommandEnvironment.isInherited(name) || value.contains("@") || !config.isLocal()) {
      if (value.length() >= MIN_SECRET_LENGTH && !value.startsWith("/")) {
        redactor.addValue(value);
      }
      requireAllowed(
          new Effect.SandboxResourceEffect(Effect.SandboxResourceType.ENV, name),
          "Pass a variable to the MCP server " + config.name(),
          config);
    }
  }

  private void requireAllowed(Effect effect, String title, McpServerConfig config)
      throws RequestException, InterruptedException {
    if (authorizer.authorizeOptional(
            AuthorizationRequest.createInternal(
                title,
                List.of(effect),
                redactor.redactText(config.describeEndpoint()),
                "If you deny this, the task continues without the server's tools."))
        instanceof AuthorizationResult.Refused refused) {
      throw new RequestException(refused.reason());
    }
  }

  /** {@code config} is a result of {@link #authorizeServer}. */
  McpConnection openConnection(McpServerConfig config)
      throws RequestException, IOException, InterruptedException {
    if (!config.isLocal()) {
      return openRemoteConnection(config);
    }
    try {
      return openLocalConnection(config, true);
    } catch (RequestException _) {
      return openLocalConnection(config, false);
    }
  }

  private McpConnection openLocalConnection(McpServerConfig config, boolean probes)
      throws RequestException, IOException, InterruptedException {
    var watchdog = new CommandWatchdog(getCallTimeout(), _ -> {});
    var connection =
        new McpConnection(
            launcher
                .withoutSharedDownloads()
                .startProcess(
                    "the MCP server " + config.name(),
                    "exec " + ShellQuoting.quoteWords(config.command()),
                    GrantedResources.ofEnvironment(config.values()),
                    watchdog,
                    List.of()),
            watchdog);
    connection.openLocalSession(probes, LIST_TIMEOUT);
    return connection;
  }

  private McpConnection openRemoteConnection(McpServerConfig config)
      throws RequestException, IOException, InterruptedException {
    var watchdog = new CommandWatchdog(getCallTimeout(), _ -> {});
    Effect.NetworkEffect destination = EffectAnalysis.parseDestination(config.url());
    ActionConnectionAuthorizer connections =
        launcher
            .resourceAuthorizer()
            .createConnectionAuthorizer(null, "", watchdog, List.of(destination));
    URI url = URI.create(config.url());
    NetworkSettings network;
    try {
      network = NetworkSettings.of(host.environment(), url);
      // A name that resolves to a private address needs a decision of its own.
      if (network.proxy().isPresent()
          ? !connections.authorizeProxiedConnection(destination)
          : connections.resolveAddresses(destination).isEmpty()) {
        throw new RequestException(String.join(" ", connections.getRefusals()));
      }
    } catch (UnknownHostException _) {
      throw new RequestException("unknown host: " + destination.host());
    } catch (IOException e) {
      throw new RequestException(String.valueOf(e.getMessage()));
    }
    var connection = new McpConnection(null, watchdog);
    connection.openRemoteSession(url, config.values(), network, LIST_TIMEOUT);
    return connection;
  }

  Duration getCallTimeout() {
    return authorizer.getEvaluator().getPolicy().getLimits().commandTimeout();
  }
}
