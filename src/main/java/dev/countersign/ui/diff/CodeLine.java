package dev.countersign.ui.diff;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.text.SyntaxHighlighting;
import java.util.ArrayList;
import java.util.List;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.layout.Region;
import javafx.scene.shape.Rectangle;
import javafx.scene.text.Font;
import javafx.scene.text.Text;

/**
 * Renders one side of a diff row: line numbers, sign and visible text. Its child nodes are reused.
 */
public final class CodeLine extends Region {
  static final double HEIGHT = 20;
  static final double SIGN_WIDTH = 17;

  private static final Font FONT = Font.font("Monospaced", 12);
  private static final double BASELINE = 14;

  static final double CHARACTER_WIDTH = measureCharacterWidth();

  /** The highlight of a text run. */
  enum Emphasis {
    NONE,
    CHANGED,
    FOUND,
    SELECTED
  }

  /** Consecutive characters with the same style. */
  record TextRun(String text, SyntaxHighlighting.TokenType tokenType, Emphasis emphasis) {}

  private final Text numbers = createText("number");
  private final Text sign = createText("sign");
  private final List<Text> textNodes = new ArrayList<>();
  private final List<Region> backgrounds = new ArrayList<>();
  private final Rectangle clipBounds = new Rectangle(0, HEIGHT);
  private List<TextRun> runs = List.of();
  private double gutterWidth;
  private int startOffset;

  CodeLine() {
    getStyleClass().add("side");
    getChildren().addAll(numbers, sign);
    clipBounds.widthProperty().bind(widthProperty());
    setClip(clipBounds);
  }

  private static double measureCharacterWidth() {
    return createText("", "0".repeat(100)).getLayoutBounds().getWidth() / 100;
  }

  private static Text createText(String style) {
    return createText(style, "");
  }

  private static Text createText(String style, String content) {
    var text = new Text(content);
    text.setFont(FONT);
    text.setY(BASELINE);
    text.setManaged(false);
    text.getStyleClass().add(style);
    return text;
  }

  /** Returns the visible text. */
  public String getVisibleText() {
    return runs.stream().map(TextRun::text).collect(joining());
  }

  void setGutter(String kind, String numberText, double numberWidth, String signText) {
    replacePseudoClass(this, kind);
    numbers.setText(numberText);
    sign.setText(signText);
    gutterWidth = numberWidth;
  }

  /**
   * Displays {@code visibleRuns}.
   *
   * @param offset the offset of the first run in the line's display text
   * @param indent the number of empty columns before the first run
   */
  void setRuns(List<TextRun> visibleRuns, int offset, int indent) {
    startOffset = offset;
    runs = visibleRuns;
    while (textNodes.size() < visibleRuns.size()) {
      textNodes.add(createText("token"));
      backgrounds.add(new Region());
      backgrounds.getLast().setManaged(false);
      backgrounds.getLast().getStyleClass().add("word");
      getChildren().addFirst(backgrounds.getLast());
      getChildren().add(textNodes.getLast());
    }
    for (int index = 0; index < textNodes.size(); index++) {
      TextRun run = index < visibleRuns.size() ? visibleRuns.get(index) : null;
      textNodes.get(index).setVisible(run != null);
      backgrounds.get(index).setVisible(run != null && run.emphasis() != Emphasis.NONE);
      if (run != null) {
        textNodes.get(index).setText(run.text());
        replacePseudoClass(textNodes.get(index), EnumNames.of(run.tokenType()));
        if (run.emphasis() != Emphasis.NONE) {
          replacePseudoClass(backgrounds.get(index), EnumNames.of(run.emphasis()));
        }
      }
    }
    positionNodes(indent);
  }

  /**
   * Returns the offset in the line's display text of the character boundary nearest to {@code x}.
   */
  int findOffset(double x) {
    int offset = startOffset;
    for (int index = 0; index < runs.size(); index++) {
      Text node = textNodes.get(index);
      if (x < node.getLayoutBounds().getMaxX()) {
        return offset + node.hitTest(new Point2D(x, BASELINE)).getInsertionIndex();
      }
      offset += node.getText().length();
    }
    return offset;
  }

  /**
   * Uses a pseudo-class, because changing a style class would match the node against every CSS rule
   * again.
   */
  private static void replacePseudoClass(Node node, String state) {
    Object previous = node.getUserData();
    if (!state.equals(previous)) {
      if (previous != null) {
        FxmlViews.setPseudoClass(node, previous.toString(), false);
      }
      FxmlViews.setPseudoClass(node, state, true);
      node.setUserData(state);
    }
  }

  private void positionNodes(int indent) {
    numbers.setX(gutterWidth - numbers.getLayoutBounds().getWidth());
    sign.setX(gutterWidth + 5);
    double left = gutterWidth + SIGN_WIDTH + indent * CHARACTER_WIDTH;
    for (int index = 0; index < runs.size(); index++) {
      double width = textNodes.get(index).getLayoutBounds().getWidth();
      textNodes.get(index).setX(left);
      backgrounds.get(index).resizeRelocate(left, 1, width, HEIGHT - 2);
      left += width;
    }
  }
}
