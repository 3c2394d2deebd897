package dev.countersign.action;

/** The result of the required check for the currently staged content. */
public enum CheckStatus {
  PASSED,
  FAILED,
  NOT_RUN,
  STALE;

  public String formatLabel() {
    return EnumNames.of(this).replace('_', ' ');
  }
}
