package dev.countersign.analysis.shell;

import dev.countersign.action.Effect;

/** An argument after expansion and quote removal. */
public record ShellWord(String text, Certainty certainty) {
  public static final ShellWord COMPUTED =
      new ShellWord(Effect.CommandEffect.COMPUTED, Certainty.UNKNOWN);

  /** How reliably the text is known before the command runs. */
  public enum Certainty {
    KNOWN,
    /**
     * Inferred from an assignment in the command line. Sufficient to ask or deny, never to allow.
     */
    GUESSED,
    UNKNOWN
  }

  public static ShellWord of(String text) {
    return new ShellWord(text, Certainty.KNOWN);
  }

  public boolean isKnown() {
    return certainty == Certainty.KNOWN;
  }

  public boolean hasText() {
    return certainty != Certainty.UNKNOWN;
  }

  public ShellWord withText(String newText) {
    return hasText() ? new ShellWord(newText, certainty) : this;
  }
}
