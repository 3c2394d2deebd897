package dev.countersign.ui;

import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import javafx.scene.input.Clipboard;
import javafx.scene.input.KeyCode;

/** Operates the conversation and the composer. */
abstract class WorkWindowFixture extends WindowFixture {
  WorkWindowFixture() throws IOException {}

  void pressKeys(String query, KeyCode... keys) {
    robot.interact(() -> robot.lookup(query).query().requestFocus());
    robot.push(keys);
  }

  void activateLink(String text) throws Exception {
    waitForText(text);
    robot.interact(() -> {
      RichTextView view = robot.lookup("#timeline").query();
      view.moveTo(view.getText().lastIndexOf(text) + 1);
    });
    pressKeys("#timeline", KeyCode.ENTER);
  }

  void waitForClipboard(String expected) throws Exception {
    waitUntil(
        expected,
        () -> String.valueOf(Clipboard.getSystemClipboard().getString()).contains(expected));
  }

  void waitForDraft(String expected) throws Exception {
    waitUntil(
        expected,
        () -> robot.lookup("#draftArea").queryTextInputControl().getText().equals(expected));
  }
}
