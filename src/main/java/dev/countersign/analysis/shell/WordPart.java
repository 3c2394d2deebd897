package dev.countersign.analysis.shell;

import java.util.List;

/** A segment of a word or of a here-document's body. */
sealed interface WordPart {
  /** Text after quote removal. Unquoted text is subject to brace, tilde and glob expansion. */
  record LiteralText(String text, boolean quoted) implements WordPart {}

  /** The content of {@code $'...'}, with its escape sequences undecoded. */
  record AnsiCString(String content) implements WordPart {}

  /** The {@code $} of {@code $"..."}: a message catalog may replace the string that follows. */
  record LocaleMarker() implements WordPart {}

  /** {@code $name} or <code>${name}</code>. */
  record ParameterReference(String name, boolean braced, boolean quoted) implements WordPart {}

  /** {@code $(body)} or its form with backticks. */
  record CommandSubstitution(CommandNode body, boolean quoted) implements WordPart {}

  /** {@code <(body)} if {@code input}, else {@code >(body)}. */
  record ProcessSubstitution(CommandNode body, boolean input) implements WordPart {}

  /** The brackets after a name at the start of a command, and the expansions in them. */
  record ArraySubscript(List<WordPart> parts) implements WordPart {}

  /**
   * Arithmetic, an array, a pattern or a parameter expansion with an operator. Its value is not
   * computed; {@code parts} are the expansions in it.
   */
  record OpaqueExpansion(List<WordPart> parts) implements WordPart {}
}
