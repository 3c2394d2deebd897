package dev.countersign.model;

import java.util.List;
import java.util.regex.Pattern;

/** A model's output token limit, corrected by the errors of a server that rejects it. */
final class OutputLimit {
  private static final int MIN_TOKENS = 1024;
  private static final Pattern PARAMETER =
      Pattern.compile("(?i)max_?(completion_?|output_?|new_)?tokens");
  private static final Pattern RANGE_VIOLATION =
      Pattern.compile("(?i)too (large|high|big)|at most|maximum|range|less than|exceed|fewer|[<>]");
  private static final Pattern NUMBER = Pattern.compile("\\b[0-9]{3,9}\\b");

  private int modelTokens = ChatModel.DEFAULT_OUTPUT_LIMIT;

  /** The limit that fits into the context beside a prompt of {@link #overflowPromptBytes}. */
  private int contextTokens = Integer.MAX_VALUE;

  private long overflowPromptBytes;

  int getModelTokens() {
    return modelTokens;
  }

  void setModelTokens(int tokens) {
    modelTokens = tokens;
  }

  /** Returns the value to send with {@code prompt}. */
  int computeTokens(ChatRequest prompt) {
    int tokens = Math.min(modelTokens, prompt.maxOutputTokens().orElse(modelTokens));
    return overflowPromptBytes > 0 && prompt.countBytes() >= overflowPromptBytes
        ? Math.min(tokens, contextTokens)
        : tokens;
  }

  /** Lowers the limit and returns true if {@code error} rejects the value that was sent. */
  boolean lowerAfter(ModelException error, ChatRequest prompt) {
    int sentTokens = computeTokens(prompt);
    String message =
        ErrorClassifier.extractMessage(error.getErrorBody()).replaceAll("(?<=\\d),(?=\\d{3})", "");
    List<Integer> numbers =
        NUMBER.matcher(message).results().map(match -> Integer.valueOf(match.group())).toList();
    boolean namesParameter = PARAMETER.matcher(message).find();
    if (sentTokens <= MIN_TOKENS) {
      return false;
    }
    if (error.getKind() == ModelException.Kind.TOO_LONG) {
      // vLLM and others require input plus limit to fit the context, and name both values.
      boolean countsOutput =
          numbers.contains(sentTokens)
              && (namesParameter || message.contains("completion") || message.contains("output"));
      if (countsOutput) {
        contextTokens = Math.max(MIN_TOKENS, sentTokens / 4);
        overflowPromptBytes = prompt.countBytes();
      }
      return countsOutput;
    }
    if (!namesParameter || !RANGE_VIOLATION.matcher(message).find()) {
      return false;
    }
    modelTokens =
        numbers.stream()
            .filter(number -> number >= MIN_TOKENS && number < sentTokens)
            .max(Integer::compare)
            .orElse(sentTokens / 2);
    return true;
  }
}
