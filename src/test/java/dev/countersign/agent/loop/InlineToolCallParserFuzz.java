package dev.countersign.agent.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.gateway.builtin.BuiltInTools;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.model.ChatMessage;
import dev.countersign.testing.Fuzzer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.core.JacksonException;

@Timeout(value = 1, unit = TimeUnit.DAYS)
class InlineToolCallParserFuzz {
  @Test
  void inlineCallIsCompleteOrRejected() throws Exception {
    new Fuzzer(
            List.of(
                "<tool_call>\n{\"name\": \"read_file\", \"arguments\": {\"path\": \"a.txt\", \"from_line\": 3}}\n</tool_call>",
                "I will look.\n```json\n{\"tool\": \"search\", \"parameters\": {\"pattern\": \"a{2}\"}}\n```",
                "[TOOL_CALLS]run_command[ARGS]{\"command\": \"ls\"}",
                "[TOOL_CALLS][{\"arguments\": \"{\\\"path\\\": \\\"a\\\"}\", \"name\": \"delete_file\"}]",
                "<function=write_file>\n<parameter=path>\na\n</parameter>\n<parameter=content>\nb\n</parameter>\n</function>",
                "[edit_file(path=\"a\", old=\"b\", new=\"c\")]"),
            "<think>  </think>  <tool_call>  <function=  <function=a>  </function>  <parameter=  <parameter=a>  </parameter>  [TOOL_CALLS]  [ARGS]  {\"name\":  {\"name\":1}  \"arguments\":  read_file  (  `  \\u")
        .fuzzTarget(
            "tool-call text",
            text -> {
              InlineToolCallParser.ParsedReply reply = InlineToolCallParser.parseReply(text);
              assertThat(InlineCallClassifier.classifyReply(reply, false)).isNotNull();
              for (ChatMessage.ModelToolCall call : reply.listCalls()) {
                assertThat(text)
                    .as("a call that the text does not close")
                    .containsAnyOf("}", "</function>");
                try {
                  assertThat(
                          ToolDefinition.findByName(BuiltInTools.listDefinitions(), call.name())
                              .parser()
                              .apply(Json.MAPPER.readTree(call.arguments()))
                              .subject())
                      .isNotNull();
                } catch (InvalidProposalException | JacksonException e) {
                  assertThat(e.getMessage())
                      .as("a rejection without an error message")
                      .isNotBlank();
                }
              }
            });
  }
}
