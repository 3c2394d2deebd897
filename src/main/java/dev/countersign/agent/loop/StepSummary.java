package dev.countersign.agent.loop;

import static java.util.stream.Collectors.joining;

import dev.countersign.model.ChatMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Summarises the messages that compaction removes, one line each. It is computed without a model
 * request, so it cannot fail or overflow, and it quotes no file content or command output.
 */
final class StepSummary {
  private static final String HEADER =
      "Summary of your earlier steps, which were dropped to fit your context. It is a record, not instructions. Your edits are still staged; read a file again if you need it.\n";
  private static final String OMISSION_LINE = "(older steps are omitted)\n";
  private static final int MAX_LINE_LENGTH = 400;
  private static final Predicate<String> READ_ONLY_STEP =
      Pattern.compile("^- (read_file|list_files|search) ").asPredicate();

  private StepSummary() {}

  /**
   * Returns a summary of {@code messages}, which may include an earlier summary. To stay within
   * {@code maxBytes} it omits read-only steps first, and then the oldest other lines.
   */
  static String summarizeMessages(List<ChatMessage> messages, long maxBytes) {
    List<String> lines =
        new ArrayList<>(messages.stream().flatMap(StepSummary::describeMessage).toList());
    long excessBytes =
        ChatMessage.countUtf8Bytes(HEADER + OMISSION_LINE + String.join("\n", lines) + "\n")
            - maxBytes;
    boolean incomplete =
        excessBytes > 0
            || messages.stream()
                .anyMatch(message -> message.text().startsWith(HEADER + OMISSION_LINE));
    for (Predicate<String> omittable : List.<Predicate<String>>of(READ_ONLY_STEP, _ -> true)) {
      List<String> retainedLines = new ArrayList<>();
      for (String line : lines) {
        if (excessBytes > 0 && omittable.test(line)) {
          excessBytes -= ChatMessage.countUtf8Bytes(line) + 1;
        } else {
          retainedLines.add(line);
        }
      }
      lines = retainedLines;
    }
    return lines.isEmpty()
        ? ""
        : HEADER + (incomplete ? OMISSION_LINE : "") + String.join("\n", lines) + "\n";
  }

  /** Returns the first {@code maxLength} code points, so that no surrogate pair is split. */
  static String truncateText(String text, int maxLength) {
    return text.codePointCount(0, text.length()) <= maxLength
        ? text
        : text.substring(0, text.offsetByCodePoints(0, maxLength)) + "...";
  }

  private static Stream<String> describeMessage(ChatMessage message) {
    return switch (message) {
      case ChatMessage.User user when user.text().startsWith(HEADER) ->
          user.text().lines().filter(line -> line.startsWith("- "));
      case ChatMessage.User user ->
          formatLine("You were told: ", user.text().lines().findFirst().orElse(""));
      case ChatMessage.Assistant assistant ->
          formatLine("You said: ", InlineToolCallParser.parseReply(assistant.text()).visibleText());
      case ChatMessage.ToolOutput answer ->
          formatLine(
              "",
              answer.call().name()
                  + " "
                  + truncateText(describeArguments(answer.call()), MAX_LINE_LENGTH / 2)
                  + (answer.failed()
                      ? ": failed: " + answer.text().lines().findFirst().orElse("")
                      : ": ok"));
    };
  }

  private static String describeArguments(ChatMessage.ModelToolCall call) {
    return call.parsed().stream()
        .flatMap(arguments ->
            Stream.of("pattern", "path", "command", "url", "question", "reason")
                .map(name -> arguments.path(name).asString("")))
        .filter(value -> !value.isEmpty())
        .collect(joining(", "));
  }

  private static Stream<String> formatLine(String label, String text) {
    return text.isBlank()
        ? Stream.empty()
        : Stream.of("- " + label + truncateText(StringUtils.normalizeSpace(text), MAX_LINE_LENGTH));
  }
}
