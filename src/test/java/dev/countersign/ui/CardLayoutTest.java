package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import java.io.IOException;
import java.util.stream.Stream;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.control.SplitPane;
import javafx.scene.input.MouseButton;
import org.junit.jupiter.api.Test;

class CardLayoutTest extends KeyboardWindowFixture {
  private static final String PATH =
      "src/main/java/org/example/clinic/reception/scheduling/visits/CrashController.java";

  CardLayoutTest() throws IOException {}

  private Bounds getScreenBounds(String query) {
    Node node = robot.lookup(query).query();
    return node.localToScreen(node.getLayoutBounds());
  }

  @Test
  void longPathsAndOutputKeepTheirEndsAndTheDividerDrags() throws Exception {
    testEnvironment.initRepository("", PATH, "class CrashController {}\n");
    openWindow(
        new FakeModel(
            callRunCommand("printf 'first%0300d\\nsecond%0300d\\nlast\\n' 1 2; exit 1"),
            callDeleteFile(PATH)));
    waitForText("Delete \u2026/scheduling/visits/CrashController.java");
    waitForText("delete  CrashController.java");
    assertThat(callOnUiThread(this::getVisibleTexts))
        .contains(PATH, "last")
        .noneMatch(text -> text.endsWith("0001"));
    waitUntil(
        "Network at the start of the row below Path",
        () ->
            getScreenBounds("#card-network").getMinY() >= getScreenBounds("#card-path").getMaxY());
    assertThat(
            callOnUiThread(() ->
                Stream.of("#card-operation", "#card-reason", "#card-rule")
                    .map(query -> getScreenBounds(query).getMinX())
                    .distinct()
                    .toList()))
        .hasSize(1);

    SplitPane splitPane = robot.lookup("#workSplit").query();
    Bounds divider = callOnUiThread(() -> getScreenBounds("#workSplit > .split-pane-divider"));
    double position = callOnUiThread(() -> splitPane.getDividerPositions()[0]);
    var start = new Point2D(divider.getMaxX() + 2, divider.getMinY() + 100);
    var mouse = robot.robotContext().getMouseRobot();
    mouse.move(start);
    mouse.press(MouseButton.PRIMARY);
    mouse.move(start.add(40, 0));
    mouse.release(MouseButton.PRIMARY);
    waitUntil(
        "a drag from beside the divider",
        () -> splitPane.getDividerPositions()[0] > position + 0.01);
  }
}
