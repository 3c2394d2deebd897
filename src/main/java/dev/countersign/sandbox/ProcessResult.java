package dev.countersign.sandbox;

/**
 * The result of a process.
 *
 * @param output merged stdout and stderr, with the middle omitted if it is too long
 * @param killed if true, the process was terminated and {@code exitCode} is meaningless
 * @param exceededLimit the key under {@code limits} that ended the process; empty for a timeout
 */
public record ProcessResult(int exitCode, String output, boolean killed, String exceededLimit) {
  public ProcessResult(int exitCode, String output, boolean killed) {
    this(exitCode, output, killed, "");
  }

  public ProcessResult withOutput(String newOutput) {
    return new ProcessResult(exitCode, newOutput, killed, exceededLimit);
  }

  /** Returns this result with {@code note} as the last line of its output. */
  public ProcessResult appendNote(String note) {
    return withOutput(
        output + (output.isEmpty() || output.endsWith("\n") ? "" : "\n") + note + "\n");
  }

  public boolean isSuccessful() {
    return exitCode == 0 && !killed;
  }

  /** Returns the output, followed by the exit status on its own line. */
  public String formatReport() {
    return output
        + (output.isEmpty() || output.endsWith("\n") ? "" : "\n")
        + "["
        + describeExit()
        + "]";
  }

  public String describeExit() {
    if (!exceededLimit.isEmpty()) {
      return "exceeded limits." + exceededLimit + " and was stopped";
    }
    return killed ? "timed out and was stopped" : "exit code " + exitCode;
  }
}
