package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.WordPart.LiteralText;
import java.util.ArrayList;
import java.util.List;

/** Collects the parts of a word, merging adjacent text that has the same quoting. */
final class WordPartCollector {
  private final List<WordPart> parts = new ArrayList<>();
  private final StringBuilder text = new StringBuilder();
  private boolean hasText;
  private boolean textIsQuoted;

  /** Returns the buffer to append text to. An empty one still yields a part, as for {@code ""}. */
  StringBuilder openText(boolean quoted) {
    if (quoted != textIsQuoted) {
      flushText();
    }
    hasText = true;
    textIsQuoted = quoted;
    return text;
  }

  void addPart(WordPart part) {
    flushText();
    parts.add(part);
  }

  List<WordPart> getParts() {
    flushText();
    return parts;
  }

  private void flushText() {
    if (hasText) {
      parts.add(new LiteralText(text.toString(), textIsQuoted));
      text.setLength(0);
      hasText = false;
    }
  }
}
