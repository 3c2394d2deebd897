package dev.countersign.agent.acp;

import dev.countersign.action.Json;
import dev.countersign.gateway.tool.TaskEventEmitter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Initializes an ACP agent, creates or restores its session and sets its mode. */
final class AcpHandshake {
  private static final int PROTOCOL_VERSION = 1;

  /** How the session was opened. Only {@code LOADED} replays its history. */
  enum SessionOrigin {
    CREATED,
    RESUMED,
    LOADED
  }

  /** Sends a JSON-RPC request and returns the response. */
  interface MethodCaller {
    JsonNode callMethod(String method, ObjectNode params) throws IOException, InterruptedException;
  }

  private final AcpAgent agent;
  private final AcpErrorTranslator errorTranslator;
  private final TaskEventEmitter eventEmitter;
  private final MethodCaller caller;

  AcpHandshake(
      AcpAgent agent,
      AcpErrorTranslator errorTranslator,
      TaskEventEmitter eventEmitter,
      MethodCaller caller) {
    this.agent = agent;
    this.errorTranslator = errorTranslator;
    this.eventEmitter = eventEmitter;
    this.caller = caller;
  }

  SessionOrigin openSession(Path workingDirectory, Optional<McpBridge> bridge)
      throws IOException, InterruptedException {
    // Declares no file or terminal capability, since the agent's own tools operate on the stage.
    ObjectNode initializeParams = Json.createObject().put("protocolVersion", PROTOCOL_VERSION);
    initializeParams.putObject("clientCapabilities");
    JsonNode initializeResult =
        errorTranslator.extractResult(caller.callMethod("initialize", initializeParams));
    if (initializeResult.path("protocolVersion").asInt(0) != PROTOCOL_VERSION) {
      throw errorTranslator.createFailure(
          "speaks version "
              + initializeResult.path("protocolVersion").asString("unknown")
              + " of the Agent Client Protocol, and Countersign speaks "
              + PROTOCOL_VERSION
              + ".");
    }
    ObjectNode sessionParams = Json.createObject().put("cwd", workingDirectory.toString());
    sessionParams
        .putArray("mcpServers")
        .addAll(bridge.map(McpBridge::describeServer).stream().toList());
    sessionParams.setAll(agent.preset.mcp().sessionParams());
    JsonNode capabilities = initializeResult.path("agentCapabilities");
    agent.acceptsImages = capabilities.at("/promptCapabilities/image").asBoolean(false);
    boolean supportsResume = capabilities.at("/sessionCapabilities/resume").isObject();
    boolean sessionRestored =
        !agent.sessionId.isEmpty()
            && !agent.preset.stateDirectories().isEmpty()
            && (supportsResume || capabilities.path("loadSession").asBoolean(false))
            && !caller
                .callMethod(
                    supportsResume ? "session/resume" : "session/load",
                    createSessionParams(agent).setAll(sessionParams))
                .hasNonNull("error");
    if (!sessionRestored) {
      agent.sessionId =
          errorTranslator
              .extractResult(caller.callMethod("session/new", sessionParams))
              .path("sessionId")
              .asString("");
      agent.lastReportedCost = 0;
    }
    if (!agent.preset.mode().isEmpty()
        && caller
            .callMethod(
                "session/set_mode", createSessionParams(agent).put("modeId", agent.preset.mode()))
            .hasNonNull("error")) {
      eventEmitter.emitNotice(
          agent.preset.title()
              + " could not be made to ask first. What it writes is judged all the same.");
    }
    if (!sessionRestored) {
      return SessionOrigin.CREATED;
    }
    return supportsResume ? SessionOrigin.RESUMED : SessionOrigin.LOADED;
  }

  static ObjectNode createSessionParams(AcpAgent agent) {
    return Json.createObject().put("sessionId", agent.sessionId);
  }
}
