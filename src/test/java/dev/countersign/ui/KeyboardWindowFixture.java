package dev.countersign.ui;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import javafx.scene.Node;
import javafx.scene.control.Control;
import javafx.scene.control.Labeled;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;

/** Keyboard navigation and accessibility assertions for the History, Rules and Trust screens. */
public abstract class KeyboardWindowFixture extends WindowFixture {
  protected KeyboardWindowFixture() throws IOException {}

  protected <T> T callOnUiThread(Callable<T> callable) throws Exception {
    return org.testfx.util.WaitForAsyncUtils.asyncFx(callable).get();
  }

  protected void waitUntilTextHidden(String text) throws Exception {
    waitUntil(
        "the end of " + text,
        () -> getVisibleTexts().stream().noneMatch(visibleText -> visibleText.contains(text)));
  }

  protected void selectItem(String query, int index) {
    robot.interact(() -> robot.lookup(query).queryComboBox().getSelectionModel().select(index));
  }

  /** Presses Tab until the control that matches {@code query} has the focus. */
  protected void focusWithTab(String query) throws Exception {
    waitUntil(
        query,
        () ->
            robot
                .lookup(query)
                .tryQuery()
                .filter(node -> isVisibleInScene(node) && !node.isDisabled())
                .isPresent());
    for (int pressCount = 0;
        !callOnUiThread(() -> robot.lookup(query).query().isFocused());
        pressCount++) {
      assertThat(pressCount).as("presses of Tab to reach " + query).isLessThan(40);
      robot.interact(() ->
          javafx.event.Event.fireEvent(
              requireNonNullElse(stage.getScene().getFocusOwner(), stage.getScene().getRoot()),
              new KeyEvent(KeyEvent.KEY_PRESSED, "", "", KeyCode.TAB, false, false, false, false)));
    }
  }

  protected void pressButton(String button) throws Exception {
    focusWithTab(button);
    robot.type(KeyCode.SPACE);
  }

  protected void assertControlsHaveAccessibleNames() throws Exception {
    assertThat(
            callOnUiThread(() ->
                robot
                    .lookup(".data-screen")
                    .lookup((Node node) ->
                        node instanceof Control
                            && node.isFocusTraversable()
                            && isVisibleInScene(node))
                    .<Node>queryAll()
                    .stream()
                    .collect(
                        Collectors.toMap(
                            node -> node,
                            node ->
                                requireNonNullElse(
                                    node.getAccessibleText(),
                                    node instanceof Labeled labeled ? labeled.getText() : "")))))
        .isNotEmpty()
        .allSatisfy((control, name) -> assertThat(name).as("%s", control).isNotBlank());
  }
}
