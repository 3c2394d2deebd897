package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The streams and environment of one command-line invocation.
 *
 * @param interactive true if standard input is a terminal
 * @param windowLauncher opens the window and returns when it is closed
 */
public record CliContext(
    BufferedReader in,
    PrintWriter out,
    PrintWriter err,
    Map<String, String> environment,
    boolean interactive,
    Consumer<WindowOptions> windowLauncher) {

  /** Opens the data directory, and prints any recovery messages. */
  Countersign openApplication() throws IOException {
    var app = new Countersign(environment);
    app.getRecoveryMessages().forEach(this::printWarning);
    return app;
  }

  /** Prints untrusted {@code text} with its control characters escaped. */
  void printLine(String text) {
    out.println(TextSanitizer.sanitizeText(text));
  }

  void printWarning(String text) {
    err.println(TextSanitizer.sanitizeText(text));
  }

  /** Returns true only for "y" or "yes"; the end of input is false. */
  boolean requestConfirmation(String question) throws IOException {
    out.print(question + " [y/N] ");
    out.flush();
    return requireNonNullElse(in.readLine(), "").strip().matches("(?i)y|yes");
  }
}
