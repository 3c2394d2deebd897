package dev.countersign.hook;

import dev.countersign.action.FieldDigest;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * One request from a pre-tool hook.
 *
 * @param directory the working directory of the agent or of this command
 * @param remote if true, the tool acts on another machine, so its paths are not local
 * @param resolvedPaths the names that the agent resolved the path through, and that it will accept
 *     when it executes the call
 */
public record HookRequest(
    HookAgentType agent,
    String session,
    Path directory,
    String tool,
    JsonNode input,
    boolean remote,
    List<String> resolvedPaths) {
  public static final int MAX_BYTES = 16 * 1024 * 1024;

  /**
   * Parses {@code payload}.
   *
   * @throws InvalidProposalException if it is not a pre-tool request of {@code agent}
   */
  public static HookRequest parsePayload(HookAgentType agent, byte[] payload) throws IOException {
    if (payload.length > MAX_BYTES) {
      throw new InvalidProposalException("The call is larger than 16 MiB.");
    }
    JsonNode json;
    try {
      json = Json.MAPPER.readTree(payload);
    } catch (JacksonException e) {
      throw new InvalidProposalException("The hook's input is not JSON: " + e.getOriginalMessage());
    }
    String event = getRequiredString(json, "hook_event_name");
    if (!event.equals(agent.getEventName())) {
      throw new InvalidProposalException(
          "The hook for "
              + agent.getTitle()
              + " answers "
              + agent.getEventName()
              + ", not "
              + event
              + ".");
    }
    String directory = getRequiredString(json, "cwd");
    if (directory.indexOf('\0') >= 0
        || !Path.of(directory).isAbsolute()
        || !Files.isDirectory(Path.of(directory))) {
      throw new InvalidProposalException(
          "cwd is not the absolute path of a directory: " + directory);
    }
    if (agent == HookAgentType.CODEX) {
      Optional<String> incompatibility =
          AgentVersion.readFromCodexTranscript(Path.of(json.path("transcript_path").asString("")))
              .flatMap(AgentVersion::findCodexIncompatibility);
      if (incompatibility.isPresent()) {
        throw new InvalidProposalException(incompatibility.get());
      }
    }
    return new HookRequest(
        agent,
        json.path("session_id").asString(""),
        Path.of(directory),
        getRequiredString(json, "tool_name"),
        json.path("tool_input"),
        json.path("tool_target_is_remote").asBoolean(false),
        json.path("resolved_paths").valueStream().map(path -> path.asString("")).toList());
  }

  /** Returns the history task id of this session in {@code workspace}. */
  public String computeTaskId(Path workspace) {
    return "hook:"
        + agent.getKey()
        + ":"
        + FieldDigest.of(List.of(session, workspace.toString())).substring(0, 16);
  }

  String getRequiredArgument(String name) {
    return getRequiredString(input, name);
  }

  /** Returns the argument {@code name}, or an empty string if it is absent. */
  String getOptionalArgument(String name) {
    return input.hasNonNull(name) ? getRequiredArgument(name) : "";
  }

  static String getRequiredString(JsonNode object, String name) {
    if (!object.path(name).isString()) {
      throw new InvalidProposalException("The hook's input needs \"" + name + "\" as a string.");
    }
    return object.path(name).asString("");
  }
}
