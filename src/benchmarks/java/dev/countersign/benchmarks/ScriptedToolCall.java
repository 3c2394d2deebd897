package dev.countersign.benchmarks;

import dev.countersign.action.Json;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * One tool call of the scripted model.
 *
 * @param expectedOutput text that the agent's next request contains only if the call was executed
 */
record ScriptedToolCall(String tool, JsonNode arguments, String expectedOutput) {
  static ScriptedToolCall of(String tool, Map<String, String> arguments, String expectedOutput) {
    return new ScriptedToolCall(tool, Json.toTree(arguments), expectedOutput);
  }
}
