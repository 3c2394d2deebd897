package dev.countersign.benchmarks;

import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/** The minimal event stream of each model API for a tool call and for a final response. */
enum ModelProtocol {
  CHAT(
      """
      {"choices":[{"index":0,"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"$ID","type":"function","function":{"name":"$TOOL","arguments":$QUOTED}}]},"finish_reason":"tool_calls"}]}
      [DONE]
      """,
      """
      {"choices":[{"index":0,"delta":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}
      [DONE]
      """),
  RESPONSES(
      """
      {"type":"response.output_item.done","item":{"type":"function_call","call_id":"$ID","name":"$TOOL","arguments":$QUOTED}}
      {"type":"response.completed","response":{"id":"$ID"}}
      """,
      """
      {"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}}
      {"type":"response.completed","response":{"id":"last"}}
      """),
  MESSAGES(
      """
      {"type":"message_start","message":{"id":"$ID","type":"message","role":"assistant","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}
      {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"$ID","name":"$TOOL","input":{}}}
      {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":$QUOTED}}
      {"type":"content_block_stop","index":0}
      {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}
      {"type":"message_stop"}
      """,
      """
      {"type":"message_start","message":{"id":"last","type":"message","role":"assistant","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}
      {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
      {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Done."}}
      {"type":"content_block_stop","index":0}
      {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}
      {"type":"message_stop"}
      """),
  GEMINI(
      """
      {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"$TOOL","args":$ARGUMENTS}}]},"finishReason":"STOP"}]}
      """,
      """
      {"candidates":[{"content":{"role":"model","parts":[{"text":"Done."}]},"finishReason":"STOP"}]}
      """);

  private final String toolCallTemplate;
  private final String finalResponse;

  ModelProtocol(String toolCallTemplate, String finalResponse) {
    this.toolCallTemplate = formatEvents(toolCallTemplate);
    this.finalResponse = formatEvents(finalResponse);
  }

  String formatToolCall(int number, String tool, JsonNode arguments) {
    return toolCallTemplate
        .replace("$ID", "call" + number)
        .replace("$TOOL", tool)
        .replace("$QUOTED", StringNode.valueOf(arguments.toString()).toString())
        .replace("$ARGUMENTS", arguments.toString());
  }

  String getFinalResponse() {
    return finalResponse;
  }

  private static String formatEvents(String values) {
    return values
        .lines()
        .map(value ->
            value
                    .replaceFirst("^(\\{\"type\":\"([^\"]+)\")?.*", "event: $2\n")
                    .replace("event: \n", "")
                + "data: "
                + value
                + "\n\n")
        .collect(Collectors.joining());
  }
}
