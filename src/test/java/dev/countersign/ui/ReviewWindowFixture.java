package dev.countersign.ui;

import static java.util.stream.Collectors.joining;

import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.testing.FakeModel;
import dev.countersign.ui.diff.CodeLine;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.control.IndexedCell;
import javafx.scene.control.Label;
import javafx.scene.input.KeyCode;

/** Operates the file tree and the diff of a review. */
abstract class ReviewWindowFixture extends KeyboardWindowFixture {
  static final String ORIGINAL_TEXT =
      IntStream.rangeClosed(1, 40).mapToObj(number -> "line " + number + ";\n").collect(joining());
  static final String EDITED_TEXT =
      ORIGINAL_TEXT.replace("line 2;", "first change;").replace("line 39;", "second change;");

  ReviewWindowFixture() throws IOException {}

  void pressKeys(String query, KeyCode... keys) {
    robot.interact(() -> robot.lookup(query).query().requestFocus());
    robot.push(keys);
  }

  void resizeWindow(int width, int height) {
    robot.interact(() -> {
      stage.setWidth(width);
      stage.setHeight(height);
    });
  }

  void restartWindow(FakeModel model) throws Exception {
    window.shutDown();
    robot.interact(stage::hide);
    openWindow(
        new WindowOptions(
            app, Optional.empty(), Optional.of(AgentFactory.of(model)), Optional.empty()));
  }

  /** Returns the visible cells of the list or tree {@code query}, from top to bottom. */
  Stream<IndexedCell<?>> streamCells(String query) {
    return robot.lookup(query).lookup(".indexed-cell").<IndexedCell<?>>queryAll().stream()
        .filter(cell -> isVisibleInScene(cell) && !cell.isEmpty())
        .sorted(Comparator.comparingInt(IndexedCell::getIndex));
  }

  /** Returns the code or comment in {@code cell}. */
  static String getCellText(Node cell) {
    return Stream.concat(cell.lookupAll(".side").stream(), cell.lookupAll(".comment").stream())
        .filter(Node::isVisible)
        .map(node ->
            node instanceof CodeLine line ? line.getVisibleText() : ((Label) node).getText())
        .collect(joining("|"));
  }

  List<String> getDiffRows() {
    return streamCells("#diff").map(ReviewWindowFixture::getCellText).toList();
  }

  void waitForFile(String fileName) throws Exception {
    waitUntil(
        "the diff of " + fileName,
        () ->
            robot
                    .lookup("#diffName")
                    .tryQueryAs(Label.class)
                    .map(Label::getText)
                    .orElse("")
                    .equals(fileName)
                && !getDiffRows().isEmpty());
  }

  void waitForSelectedRow(String text) throws Exception {
    waitUntil(
        "the selection of " + text,
        () ->
            streamCells("#diff")
                .anyMatch(cell -> cell.isSelected() && getCellText(cell).contains(text)));
  }

  /** Presses {@code keys} in the diff, and waits until the row with {@code text} is selected. */
  void moveToRow(String text, KeyCode... keys) throws Exception {
    pressKeys("#diff", keys);
    waitForSelectedRow(text);
  }

  void addComment(String text) throws Exception {
    pressKeys("#diff", KeyCode.ENTER);
    waitUntil("the focus in the editor", () -> robot.lookup("#commentText").query().isFocused());
    enterText("#commentText", text);
    robot.push(KeyCode.ENTER);
  }

  void sendMessage(String text) throws Exception {
    enterText("#draftArea", text);
    clickControl("#sendButton");
  }
}
