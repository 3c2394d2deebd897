package dev.countersign.gateway.mcp;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.TaskEvent;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.command.OutputSummarizer;
import dev.countersign.gateway.command.StageCopyVersion;
import dev.countersign.gateway.mcp.McpConnection.RequestException;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.McpServerConfig;
import dev.countersign.sandbox.ProcessResult;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One authorized server of a task. A call reconnects if the connection has been closed. */
final class McpServer implements Closeable {
  private final McpServerConfig config;
  private final McpServerConfig expandedConfig;
  private final McpConnector connector;
  private final OutputSummarizer summarizer;
  private @Nullable McpConnection connection;
  private @Nullable StageCopyVersion copyVersion;
  private List<McpTool> tools = List.of();

  McpServer(McpServerConfig config, McpConnector connector, OutputSummarizer summarizer)
      throws RequestException, InterruptedException {
    this.config = config;
    this.expandedConfig = connector.authorizeServer(config);
    this.connector = connector;
    this.summarizer = summarizer;
  }

  McpServerConfig getConfig() {
    return config;
  }

  /** Returns the host and port of a remote server. */
  Optional<String> findAddress() {
    return config.isLocal()
        ? Optional.empty()
        : Optional.of(EffectAnalysis.parseDestination(expandedConfig.url()).address());
  }

  List<McpTool> getTools() {
    return tools;
  }

  void refreshTools() throws RequestException, IOException, InterruptedException {
    if (connection == null || !connection.isOpen()) {
      close();
      copyVersion = config.isLocal() ? new StageCopyVersion(connector.launcher().stage()) : null;
      connection = connector.openConnection(expandedConfig);
    }
    tools =
        connection
            .listTools(McpConnector.LIST_TIMEOUT)
            .valueStream()
            .map(tool -> McpTool.of(this, tool, connector.redactor()))
            .toList();
  }

  /** Calls {@code tool}, unless its definition differs from the one that was authorized. */
  ToolResult callTool(McpTool tool, JsonNode arguments) throws IOException, InterruptedException {
    List<String> lines = new ArrayList<>();
    List<ImageAttachment> images = new ArrayList<>();
    boolean failed = true;
    try {
      refreshTools();
      if (tools.stream().noneMatch(current -> current.scope().equals(tool.scope()))) {
        return ToolResult.ofFailure(
            "The server has changed or removed this tool, so it was not called. Use its current definition.");
      }
      JsonNode result =
          requireNonNull(connection)
              .callTool(tool.remoteName(), arguments, connector.getCallTimeout());
      failed = result.path("isError").asBoolean(false);
      result.path("content").forEach(content -> lines.add(convertContent(content, images)));
      if (lines.isEmpty() && result.hasNonNull("structuredContent")) {
        lines.add(result.get("structuredContent").toString());
      }
    } catch (RequestException e) {
      lines.add("The MCP server " + config.name() + " failed: " + e.getMessage());
    }
    if (connection != null) {
      lines.addAll(connection.getRefusals());
      if (!connection.isOpen()) {
        lines.add("The call may have had an effect. The next call starts a new session.");
      } else if (copyVersion != null && copyVersion.isOutdated()) {
        lines.add(
            "The server's copy of the files is out of date. If that matters, call restart_mcp_server.");
      }
    }
    return new ToolResult(
            failed ? TaskEvent.Status.FAILED : TaskEvent.Status.DONE,
            summarizer
                .summarizeOutput(new ProcessResult(0, String.join("\n", lines), false), false)
                .output(),
            failed ? "failed" : "done")
        .withImages(images);
  }

  /** Returns the text for one content block. An image is added to {@code images}. */
  private static String convertContent(JsonNode content, List<ImageAttachment> images) {
    JsonNode body = content.has("resource") ? content.get("resource") : content;
    if (body.hasNonNull("text")) {
      return body.get("text").asString("");
    }
    String data = body.path("data").asString(body.path("blob").asString(""));
    if (body.path("mimeType").asString("").startsWith("image/") && !data.isEmpty()) {
      if (images.size() == ImageAttachment.MAX_COUNT) {
        return "[image omitted: a result may have " + ImageAttachment.MAX_COUNT + "]";
      }
      try {
        images.add(ImageAttachment.fromBytes(Base64.getMimeDecoder().decode(data)));
        return "[image " + images.size() + "]";
      } catch (ImageAttachment.InvalidImageException | IllegalArgumentException e) {
        return "[image omitted: " + e.getMessage() + "]";
      }
    }
    return body.hasNonNull("uri")
        ? "[resource " + body.get("uri").asString("") + "]"
        : "[" + body.path("mimeType").asString("binary") + " content omitted]";
  }

  @Override
  public void close() throws IOException {
    try (StageCopyVersion _ = copyVersion;
        McpConnection _ = connection) {
      copyVersion = null;
      connection = null;
    }
  }
}
