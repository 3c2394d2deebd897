package dev.countersign.gateway.mcp;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.gateway.command.OutputSummarizer;
import dev.countersign.gateway.mcp.McpConnection.RequestException;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.policy.McpServerConfig;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.policy.RuleFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The MCP servers of one task. Only the task's worker thread uses it. */
public final class McpServers {
  private final RuleFiles ruleFiles;
  private final McpConnector connector;
  private final OutputSummarizer summarizer;
  private final Consumer<String> noticeListener;
  private final List<McpServer> servers = new ArrayList<>();
  private boolean started;

  public McpServers(
      RuleFiles ruleFiles,
      McpConnector connector,
      OutputSummarizer summarizer,
      Consumer<String> noticeListener) {
    this.ruleFiles = ruleFiles;
    this.connector = connector;
    this.summarizer = summarizer;
    this.noticeListener = notice -> noticeListener.accept(connector.redactor().redactText(notice));
  }

  /**
   * Starts the servers once, if the workspace is trusted. One that fails is reported and skipped.
   */
  public void startServers() throws IOException, InterruptedException {
    PolicyEvaluator evaluator = connector.authorizer().getEvaluator();
    if (started || !evaluator.getContext().trusted()) {
      return;
    }
    started = true;
    for (McpServerConfig config : ruleFiles.listMcpServers(evaluator.getPolicy(), noticeListener)) {
      try {
        servers.add(new McpServer(config, connector, summarizer));
        servers.getLast().refreshTools();
      } catch (RequestException | InvalidProposalException | IllegalArgumentException e) {
        noticeListener.accept(
            "The MCP server " + config.name() + " is not available: " + e.getMessage());
      }
    }
  }

  /** Returns the tools as last listed. Of those whose names collide, only the first is included. */
  public List<ToolHandler<?>> listHandlers() {
    List<ToolHandler<?>> handlers = new ArrayList<>();
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    Map<String, McpServer> localServers = new TreeMap<>();
    for (McpServer server : servers) {
      server.getTools().stream().filter(tool -> names.add(tool.name())).forEach(handlers::add);
      if (server.getConfig().isLocal() && !server.getTools().isEmpty()) {
        localServers.put(server.getConfig().name(), server);
      }
    }
    if (!localServers.isEmpty()) {
      handlers.add(new RestartMcpServerTool(localServers));
    }
    return handlers;
  }

  /** Closes every connection, even if one fails to close. A later call reconnects. */
  public void stopServers() throws IOException {
    IOException failure = null;
    for (McpServer server : servers) {
      try {
        server.close();
      } catch (IOException e) {
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
