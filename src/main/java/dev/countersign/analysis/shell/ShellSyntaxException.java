package dev.countersign.analysis.shell;

/** The text does not match bash's grammar. It never leaves the parser. */
final class ShellSyntaxException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String reason;

  ShellSyntaxException(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  String getReason() {
    return reason;
  }
}
