package dev.countersign.agent.acp;

import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.sandbox.InteractiveProcess;
import dev.countersign.sandbox.ProcessResult;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * Translates an agent's failures in one turn into {@link TaskHaltedException}s with messages for
 * the user.
 */
final class AcpErrorTranslator {
  private static final int AUTH_REQUIRED_CODE = -32_000;
  private static final int MAX_MALFORMED_LINES = 100;
  private static final int MAX_STDERR_LINES = 12;
  private static final Pattern AUTH_ERROR_PATTERN =
      Pattern.compile(
          "(?i)\\b401\\b|unauthori[sz]ed|authenticat|api.?key|log ?in\\b|sign.?in|token.*(expired|refresh)");

  private final AcpAgentPreset preset;
  private final String title;
  private final InteractiveProcess process;
  private final TaskEventEmitter timeline;
  private String lastMalformedLine = "";
  private int malformedLineCount;
  private boolean failed;

  AcpErrorTranslator(AcpAgentPreset preset, InteractiveProcess process, TaskEventEmitter timeline) {
    this.preset = preset;
    this.title = preset.title();
    this.process = process;
    this.timeline = timeline;
  }

  boolean hasFailed() {
    return failed;
  }

  /**
   * Ignores up to {@code MAX_MALFORMED_LINES} lines that are not JSON-RPC messages, and then fails.
   */
  void recordMalformedLine(String linePrefix) {
    lastMalformedLine = linePrefix;
    if (malformedLineCount++ == 0) {
      timeline.emitNotice(
          title
              + " printed a line that is not a JSON-RPC message, which is ignored: "
              + linePrefix);
    } else if (malformedLineCount > MAX_MALFORMED_LINES) {
      throw createFailure(
          "keeps printing lines that are not JSON-RPC messages, and was stopped."
              + formatMalformedLineHint());
    }
  }

  TaskHaltedException createEndOfStreamError(boolean overflowed)
      throws IOException, InterruptedException {
    return overflowed
        ? createFailure("printed a line of more than 32 MiB, and was stopped.")
        : createExitError();
  }

  TaskHaltedException createTimeoutError(Duration timeout, boolean prompted) {
    return createFailure(
        prompted
            ? "sent no message for limits.command_timeout_s ("
                + timeout.toSeconds()
                + " s), and was stopped."
            : "did not answer within "
                + timeout.toMinutes()
                + " minutes of its start."
                + formatMalformedLineHint());
  }

  /**
   * Returns the result of {@code response}.
   *
   * @throws TaskHaltedException if it contains an error
   */
  JsonNode extractResult(JsonNode response) {
    JsonNode error = response.path("error");
    if (!error.isObject()) {
      return response.path("result");
    }
    String errorMessage =
        error.path("message").asString("")
            + (error.hasNonNull("data") ? " " + error.get("data") : "");
    throw error.path("code").asInt(0) == AUTH_REQUIRED_CODE
        ? createFailure(
            "needs you to sign in (" + errorMessage + "). " + preset.signInInstructions())
        : createFailure("reports an error: " + errorMessage + formatSignInHint(errorMessage));
  }

  void requireFinished(String stopReason) {
    String reason =
        switch (stopReason) {
          case "max_tokens" -> "reached its model's limit on tokens";
          case "max_turn_requests" -> "reached its own limit on steps";
          case "refusal" -> "declined to go on";
          case "cancelled" -> "cancelled its turn";
          default -> "";
        };
    if (!reason.isEmpty()) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED, title + " " + reason + ". What it wrote is on the stage.");
    }
  }

  private TaskHaltedException createExitError() throws IOException, InterruptedException {
    ProcessResult result = process.awaitTermination();
    List<String> lines = result.output().strip().lines().toList();
    String errorText =
        String.join(
            "\n", lines.subList(Math.max(0, lines.size() - MAX_STDERR_LINES), lines.size()));
    return createFailure(
        (result.killed() ? "closed its output" : "ended with " + result.describeExit())
            + " before it had finished."
            + formatMalformedLineHint()
            + (errorText.isEmpty() ? "" : " Its stderr:\n" + errorText)
            + formatSignInHint(errorText));
  }

  private String formatMalformedLineHint() {
    return malformedLineCount == 0
        ? ""
        : " Does the command start it in ACP mode? It printed: " + lastMalformedLine;
  }

  private String formatSignInHint(String errorText) {
    return AUTH_ERROR_PATTERN.matcher(errorText).find()
        ? "\nIt may need you to sign in. " + preset.signInInstructions()
        : "";
  }

  TaskHaltedException createFailure(String description) {
    failed = true;
    return new TaskHaltedException(TaskOutcome.FAILED, title + " " + description);
  }
}
