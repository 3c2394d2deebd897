package dev.countersign.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.StringNode;

class ChatMessageTest {
  private static final ChatMessage.ModelToolCall CALL =
      new ChatMessage.ModelToolCall("a", "read_file", "{\"path\":\"é\"}");
  private static final ChatMessage.Assistant ASSISTANT =
      new ChatMessage.Assistant(
          "text",
          Arrays.stream(ReplayItem.Kind.values())
              .map(kind -> new ReplayItem(Protocol.OPENAI_CHAT, kind, StringNode.valueOf("v"), "d"))
              .toList(),
          List.of(CALL));

  @Test
  void messagesRoundTripThroughJsonWithoutDerivedComponents() throws Exception {
    ChatMessage[] messages = {
      new ChatMessage.User("é"), ASSISTANT, new ChatMessage.ToolOutput(CALL, "x", true)
    };
    String json = Json.MAPPER.writeValueAsString(messages);
    assertThat(json).doesNotContain("bytes", "parsed");
    assertThat(Json.MAPPER.readValue(json, ChatMessage[].class)).containsExactly(messages);
  }

  @Test
  void eachEditDropsOnlyTheReplayItemsThatItInvalidates() {
    assertThat(ASSISTANT.withoutSignedThinking().replayItems())
        .extracting(ReplayItem::kind)
        .containsExactly(ReplayItem.Kind.CONTENT, ReplayItem.Kind.REASONING);
    assertThat(ASSISTANT.withContent("", List.of()).replayItems())
        .extracting(ReplayItem::kind)
        .containsExactly(ReplayItem.Kind.REASONING, ReplayItem.Kind.PREFIX_BOUND_REASONING);
  }
}
