package dev.countersign.ui.work;

import java.util.function.Predicate;
import javafx.scene.control.TextArea;
import javafx.scene.input.Clipboard;

/** A text area whose paste action, by any key or menu, first offers the clipboard to a handler. */
public final class DraftArea extends TextArea {
  private Predicate<Clipboard> pasteHandler = _ -> false;

  /** {@code handler} returns true if it has taken the content. */
  void setPasteHandler(Predicate<Clipboard> handler) {
    pasteHandler = handler;
  }

  @Override
  public void paste() {
    if (!pasteHandler.test(Clipboard.getSystemClipboard())) {
      super.paste();
    }
  }
}
