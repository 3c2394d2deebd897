package dev.countersign.agent.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.agent.loop.InlineCallClassifier.Classification;
import dev.countersign.model.ChatMessage;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InlineToolCallParserTest {
  private static final String CALL =
      "{\"name\": \"delete_file\", \"arguments\": {\"path\": \"a\"}}";
  private static final String XML_CALL =
      "<function=delete_file><parameter=path>a</parameter></function>";

  private static Classification classifyText(String text, boolean usesNativeCalls) {
    return InlineCallClassifier.classifyReply(
        InlineToolCallParser.parseReply(text), usesNativeCalls);
  }

  private static List<ChatMessage.ModelToolCall> parseCalls(String text) {
    return InlineToolCallParser.parseReply(text).listCalls();
  }

  @Test
  void rejectsAnExcessiveNumberOfCandidates() {
    assertThat(classifyText("<function=a>".repeat(1_000_000), false))
        .isEqualTo(Classification.INVALID);
    assertThat(parseCalls("{\"name\": 1}".repeat(3) + CALL)).hasSize(1);
    assertThat(parseCalls("{\"name\": 1}".repeat(1_000) + CALL)).isEmpty();
    assertThat(classifyText(CALL.repeat(21), false)).isEqualTo(Classification.INVALID);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<think>" + CALL + "</think>It is fine.",
        "<think><tool_call>" + CALL + "</tool_call></think>It is fine.",
        "Let me send " + CALL + " or not.\n</think>\nIt is fine.",
        "[THINK]" + XML_CALL + "[/THINK]It is fine.",
        "<thinking>" + CALL + "</thinking>It is fine.",
        "It is fine.<think>Let me send " + CALL
      })
  void skipsCallsInsideReasoning(String text) {
    assertThat(InlineToolCallParser.parseReply(text).candidates()).isEmpty();
    assertThat(InlineToolCallParser.parseReply(text).visibleText().strip())
        .isEqualTo("It is fine.");
  }

  @Test
  void preservesReasoningTagsInsideArguments() {
    String arguments = "{\"path\":\"a\",\"content\":\"<think>x</think> </think> <function=b>\"}";
    String text =
        "<think>Plan.</think>{\"name\": \"write_file\", \"arguments\": " + arguments + "}";
    assertThat(classifyText(text, false)).isEqualTo(Classification.CALLS);
    assertThat(parseCalls(text))
        .extracting(ChatMessage.ModelToolCall::arguments)
        .containsExactly(arguments);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Done. You can now call it like this:\n\n```python\nsearch(\"blue shoes\")\n```\n",
        "The new function:\n```python\nread_file(path=\"a\")\n```",
        "Done. For example:\n```json\n" + CALL + "\n```",
        "Done. To remove it you could send\n<tool_call>" + CALL + "</tool_call>",
        "I called " + CALL + " and it worked.",
        "Let me know if you want me to run " + CALL,
        "The parser now handles `<tool_call>` and `<think>` tags.",
        "The manifest is now {\"name\": \"search\", \"version\": 2}",
        "The handler accepts:\n{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Oslo\"}}"
      })
  void treatsExamplesAsText(String text) {
    assertThat(classifyText(text, false)).isEqualTo(Classification.TEXT);
    assertThat(classifyText(text, true)).isEqualTo(Classification.TEXT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "The request:\n```json\n" + CALL + "\n```",
        "I will not send " + CALL,
        "The log has:\n```\n<tool_call>" + CALL + "</tool_call>\n```"
      })
  void neverRunsAnAmbiguousCall(String text) {
    assertThat(classifyText(text, false)).isEqualTo(Classification.INVALID);
    assertThat(classifyText(text, true)).isEqualTo(Classification.TEXT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CALL + " is what removes a file.",
        "<tool_call>" + CALL + "</tool_call><tool_call>",
        CALL + " and later, for example: " + CALL,
        "{\"name\": \"remove\", \"arguments\": {\"path\": \"a\"}}",
        "I made the first edit.\n<tool_call>" + CALL + "</tool_call>",
        "I made the first edit.\n" + CALL,
        "Let me look.\nread_file(path=\"a\")"
      })
  void rejectsAnIncompleteOrEmbeddedRequest(String text) {
    assertThat(classifyText(text, false)).isEqualTo(Classification.INVALID);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CALL,
        "```json\n[" + CALL + ", " + CALL + "]\n```",
        "That could be the cause.\n<tool_call>" + CALL + "</tool_call>",
        "[tool_call]" + CALL + "[/tool_call]",
        "[TOOL_CALLS][" + CALL + "]",
        "<think>It is unused.</think>\n<tool_call>\n" + CALL + "\n</tool_call>",
        "The file is unused.\n<tool_call>\n" + XML_CALL + "\n</tool_call>"
      })
  void runsAStandaloneOrTaggedCall(String text) {
    assertThat(classifyText(text, false)).isEqualTo(Classification.CALLS);
    assertThat(classifyText(text, true)).isEqualTo(Classification.CALLS);
  }
}
