package dev.countersign.ui;

import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.ui.diff.CodeLine;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.control.Labeled;
import javafx.stage.Stage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.testfx.api.FxRobot;
import org.testfx.api.FxToolkit;
import org.testfx.util.WaitForAsyncUtils;

/**
 * Opens the real window on a temporary {@link TestEnvironment}, with methods to query and operate
 * it.
 */
public abstract class WindowFixture {
  @AutoClose protected final TestEnvironment testEnvironment = new TestEnvironment();
  protected final FxRobot robot = new FxRobot();
  protected MainWindow window;
  protected Countersign app;
  protected Stage stage;

  protected WindowFixture() throws IOException {}

  protected void openWindow(WindowOptions options) throws TimeoutException {
    app = options.app();
    FxToolkit.registerPrimaryStage();
    stage = FxToolkit.registerStage(Stage::new);
    FxToolkit.setupStage(newStage ->
        window =
            new MainWindow(newStage, options, () -> Optional.of(testEnvironment.workspaceRoot)));
    // Each blink of the caret would copy the whole headless frame.
    robot.interact(() ->
        stage
            .getScene()
            .getStylesheets()
            .add("data:text/css,.text-input%7B-fx-display-caret:false%7D"));
  }

  protected void openWindow(FakeModel model) throws Exception {
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.of(AgentFactory.of(model)),
            Optional.of("Go.")));
  }

  /** Opens the window on the test workspace without starting a task. */
  protected void openWindow() throws Exception {
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.of(AgentFactory.of(new FakeModel())),
            Optional.empty()));
  }

  @AfterEach
  protected void closeWindow() throws Throwable {
    if (window != null) {
      window.shutDown();
    }
    FxToolkit.cleanupStages();
    WaitForAsyncUtils.checkException();
  }

  protected void waitUntil(String description, Callable<Boolean> condition) throws Exception {
    for (long deadline = System.nanoTime() + Duration.ofSeconds(60).toNanos();
        !WaitForAsyncUtils.asyncFx(condition).get();
        Thread.sleep(20)) {
      if (System.nanoTime() > deadline) {
        throw new AssertionError(
            "timed out waiting for "
                + description
                + "; visible texts: "
                + WaitForAsyncUtils.asyncFx(this::getVisibleTexts).get());
      }
    }
  }

  protected static boolean isVisibleInScene(Node node) {
    return node == null || (node.isVisible() && isVisibleInScene(node.getParent()));
  }

  protected List<String> getVisibleTexts() {
    return robot.lookup((Node node) -> isVisibleInScene(node)).queryAll().stream()
        .flatMap(node ->
            switch (node) {
              case Labeled labeled -> Stream.of(labeled.getText());
              case CodeLine line -> Stream.of(line.getVisibleText());
              case RichTextView view -> view.getLines().stream().map(RichLine::getText);
              default -> Stream.<String>empty();
            })
        .filter(Objects::nonNull)
        .toList();
  }

  protected void waitForText(String text) throws Exception {
    waitUntil(
        text, () -> getVisibleTexts().stream().anyMatch(visibleText -> visibleText.contains(text)));
  }

  protected void clickControl(String query) throws Exception {
    waitUntil(
        query,
        () ->
            robot.lookup(query).queryAll().stream()
                .anyMatch(node -> isVisibleInScene(node) && !node.isDisabled()));
    WaitForAsyncUtils.waitForFxEvents();
    // One pointer move: clickOn alone animates the path in up to 200 steps, with a sleep after
    // each.
    robot.robotContext().getMouseRobot().moveNoWait(robot.point(query).query());
    robot.clickOn(query);
  }

  protected void enterText(String query, String text) throws Exception {
    waitUntil(
        query, () -> robot.lookup(query).tryQuery().filter(node -> !node.isDisabled()).isPresent());
    robot.interact(() -> robot.lookup(query).queryTextInputControl().setText(text));
  }
}
