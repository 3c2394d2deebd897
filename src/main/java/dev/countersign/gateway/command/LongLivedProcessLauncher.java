package dev.countersign.gateway.command;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.List;

/**
 * Starts the processes that run beside commands: background commands and local MCP servers.
 *
 * @param sharesDownloads if true, a process exchanges build cache entries with the task's commands
 */
public record LongLivedProcessLauncher(
    Stage stage,
    SandboxBackend sandbox,
    SandboxRequestFactory requestFactory,
    SandboxResourceAuthorizer resourceAuthorizer,
    boolean sharesDownloads) {
  /** Returns a launcher whose processes do not copy the commands' caches, which may be large. */
  public LongLivedProcessLauncher withoutSharedDownloads() {
    return new LongLivedProcessLauncher(stage, sandbox, requestFactory, resourceAuthorizer, false);
  }

  /**
   * Starts {@code script}, which the caller has authorized.
   *
   * @param title names the process on the cards of its connections
   * @param watchdog is paused while such a card is pending
   * @param approvedConnections the connections that the caller's authorization covers
   */
  public LongLivedProcess startProcess(
      String title,
      String script,
      SandboxResourceAuthorizer.GrantedResources resources,
      CommandWatchdog watchdog,
      List<Effect.NetworkEffect> approvedConnections)
      throws IOException, InterruptedException {
    ActionConnectionAuthorizer connections =
        resourceAuthorizer.createConnectionAuthorizer(title, "", watchdog, approvedConnections);
    List<Integer> hostPorts =
        approvedConnections.stream()
            .filter(connection -> HostAddresses.isLocalHost(connection.host()))
            .map(Effect.NetworkEffect::port)
            .toList();
    return launchScript(script, resources, hostPorts, connections, connections);
  }

  private LongLivedProcess launchScript(
      String script,
      SandboxResourceAuthorizer.GrantedResources resources,
      List<Integer> hostPorts,
      ActionConnectionAuthorizer connections,
      ConnectionAuthorizer activeAuthorizer)
      throws IOException, InterruptedException {
    CommandLayer layer = stage.createCommandLayer();
    try {
      layer.requireCopy();
      layer.setSharesDownloads(sharesDownloads);
      SandboxRequest request =
          requestFactory
              .createBuilder(script, layer, resources)
              .enableNetwork(activeAuthorizer, hostPorts)
              .buildRequest()
              .request();
      return new LongLivedProcess(
          sandbox.start(request),
          layer,
          connections,
          () -> launchScript(script, resources, hostPorts, connections, connections::wasAllowed));
    } catch (IOException | InterruptedException | RuntimeException e) {
      layer.close();
      throw e;
    }
  }
}
