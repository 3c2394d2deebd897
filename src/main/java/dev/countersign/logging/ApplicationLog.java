package dev.countersign.logging;

import dev.countersign.action.TextSanitizer;
import dev.countersign.platform.DataDirectory;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The log of this process. Records are discarded until {@link #setEnvironment} is called, and no
 * file is opened before the first record.
 */
public final class ApplicationLog {
  /** The environment variable that enables debug records when its value is {@code debug}. */
  public static final String LEVEL_VARIABLE = "COUNTERSIGN_LOG";

  private static final long MAX_FILE_BYTES = 2L * 1024 * 1024;
  private static final int MAX_RECORD_CHARS = 64 * 1024;

  /** The message for each exception that was already logged. */
  private static final Map<Throwable, String> REPORTED_FAILURES = new WeakHashMap<>();

  private static volatile @Nullable Map<String, String> environment;

  private ApplicationLog() {}

  /** Sets the variables that select the data directory and the level; null disables the log. */
  public static void setEnvironment(@Nullable Map<String, String> variables) {
    environment = variables;
  }

  /**
   * Logs an unexpected exception with its stack trace, at most once, and returns a redacted message
   * for the user that names the log file.
   */
  public static synchronized String reportFailure(Throwable failure) {
    return REPORTED_FAILURES.computeIfAbsent(
        failure,
        _ -> {
          String location =
              writeRecord("ERROR", ApplicationLog.class.getName(), "Unexpected exception", failure)
                  .map(file -> "\nThe stack trace is in " + file)
                  .orElse("");
          return "Countersign failed: "
              + SecretRedactor.PROCESS_WIDE.redactText(failure.toString())
              + location;
        });
  }

  static boolean isDebugEnabled() {
    Map<String, String> variables = environment;
    return variables != null && "debug".equalsIgnoreCase(variables.get(LEVEL_VARIABLE));
  }

  /** Returns the log file, or empty if the record was not written. */
  static synchronized Optional<Path> writeRecord(
      String level, String loggerName, String message, @Nullable Throwable failure) {
    Map<String, String> variables = environment;
    if (variables == null) {
      return Optional.empty();
    }
    SecretRedactor.PROCESS_WIDE.registerEnvironment(variables);
    String text =
        "%s %s %d [%s] %s: %s%s"
            .formatted(
                Instant.now(),
                level,
                ProcessHandle.current().pid(),
                Thread.currentThread().getName(),
                loggerName,
                message,
                failure == null ? "" : "\n" + ExceptionUtils.getStackTrace(failure));
    // Redaction precedes truncation, which could split a secret.
    String redacted =
        StringUtils.abbreviate(SecretRedactor.PROCESS_WIDE.redactText(text), MAX_RECORD_CHARS);
    try {
      DataDirectory dataDirectory = DataDirectory.of(variables);
      if (!Files.isDirectory(dataDirectory.root())) {
        FileTrees.restrictToOwner(Files.createDirectories(dataDirectory.root()));
      }
      Path file = dataDirectory.getLogFile();
      // Continuation lines are indented, so that external text cannot imitate a record.
      new RotatingLogFile(file, MAX_FILE_BYTES)
          .appendRecord(TextSanitizer.sanitizeText(redacted).strip().replace("\n", "\n  ") + "\n");
      return Optional.of(file);
    } catch (IOException | InvalidPathException e) {
      // Not logged: the log itself is unwritable, and that must not hide the original failure.
      return Optional.empty();
    }
  }
}
