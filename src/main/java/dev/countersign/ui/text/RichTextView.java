package dev.countersign.ui.text;

import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.beans.value.ObservableDoubleValue;
import javafx.scene.Node;
import javafx.scene.TraversalDirection;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.IndexRange;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.input.KeyEvent;
import javafx.scene.input.MouseButton;
import javafx.scene.input.MouseEvent;
import javafx.scene.input.ScrollEvent;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.util.Subscription;
import org.apache.commons.lang3.StringUtils;
import org.fxmisc.flowless.VirtualizedScrollPane;
import org.fxmisc.richtext.Caret;
import org.fxmisc.richtext.GenericStyledArea;
import org.fxmisc.richtext.TextExt;
import org.fxmisc.richtext.model.ReadOnlyStyledDocumentBuilder;
import org.fxmisc.richtext.model.SegmentOps;
import org.fxmisc.richtext.model.StyledSegment;
import org.fxmisc.richtext.util.UndoUtils;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.javafx.FontIcon;

/** Read-only, selectable rich text. Only the visible lines have nodes. */
public final class RichTextView extends GenericStyledArea<RichLine, String, RichSpan> {
  private static final double INDENT_WIDTH = 22;
  private static final RichSpan EMPTY_SPAN = RichSpan.of("", "");
  private List<RichLine> lines = List.of();
  private boolean followingEnd = true;
  private Subscription pendingScroll = Subscription.EMPTY;

  public RichTextView() {
    this(new SimpleDoubleProperty());
  }

  private RichTextView(DoubleProperty textWidth) {
    super(
        RichLine.GAP,
        (flow, line) -> addStyleClasses(flow, line.styleClasses()),
        EMPTY_SPAN,
        SegmentOps.styledTextOps(),
        segment -> createSpanNode(segment.getSegment(), segment.getStyle(), textWidth));
    textWidth.bind(
        Bindings.createDoubleBinding(
            () -> getWidth() - getPadding().getLeft() - getPadding().getRight(),
            widthProperty(),
            paddingProperty()));
    getStyleClass().add("rich-text");
    setEditable(false);
    setWrapText(true);
    setUndoManager(UndoUtils.noOpUndoManager());
    setParagraphGraphicFactory(index ->
        createMarker(index >= 0 && index < lines.size() ? lines.get(index) : RichLine.GAP));
    setContextMenu(
        new ContextMenu(
            FxmlViews.createMenuItem("text.copy", this::copy),
            FxmlViews.createMenuItem("text.selectAll", this::selectAll)));
    addEventFilter(KeyEvent.KEY_PRESSED, _ -> setShowCaret(Caret.CaretVisibility.ON));
    focusedProperty().subscribe(_ -> setShowCaret(Caret.CaretVisibility.OFF));
    ControlFactory.addKeyHandler(this, "Enter", this::runActionAtCaret);
    ControlFactory.addKeyHandler(this, "Tab", () -> requestFocusTraversal(TraversalDirection.NEXT));
    ControlFactory.addKeyHandler(
        this, "Shift+Tab", () -> requestFocusTraversal(TraversalDirection.PREVIOUS));
    focusVisibleProperty()
        .subscribe((_, byKeyboard) -> {
          if (byKeyboard) {
            moveCaretIntoView();
          }
        });
    heightProperty().subscribe(_ -> scrollIfFollowing());
    widthProperty().subscribe(_ -> scrollIfFollowing());
  }

  /** Returns a scroll pane that stays at the end of the text until the user scrolls away. */
  public Region createScrollPane() {
    var pane =
        new VirtualizedScrollPane<>(
            this, ScrollPane.ScrollBarPolicy.NEVER, ScrollPane.ScrollBarPolicy.AS_NEEDED);
    pane.addEventFilter(MouseEvent.MOUSE_PRESSED, _ -> followingEnd = false);
    pane.addEventFilter(
        ScrollEvent.SCROLL,
        scroll -> followingEnd = scroll.getDeltaY() <= 0 && isAtEnd(-scroll.getDeltaY()));
    Stream.of(MouseEvent.MOUSE_RELEASED, KeyEvent.KEY_RELEASED)
        .forEach(type -> pane.addEventFilter(type, _ -> followingEnd = isAtEnd(0)));
    return pane;
  }

  /** Otherwise the first arrow key would scroll to the start of the text. */
  private void moveCaretIntoView() {
    setShowCaret(Caret.CaretVisibility.ON);
    if (getSelection().getLength() == 0 && !getVisibleParagraphs().isEmpty()) {
      moveTo(lastVisibleParToAllParIndex(), 0);
    }
  }

  private boolean isAtEnd(double scrollDistance) {
    return getEstimatedScrollY() + getHeight() + scrollDistance
        >= totalHeightEstimateProperty().getOrElse(0.0) - 20;
  }

  public void followEnd() {
    followingEnd = true;
    scrollIfFollowing();
  }

  private void scrollIfFollowing() {
    if (followingEnd) {
      showParagraphAtBottom(lines.size());
    }
  }

  /** Selects the characters from {@code start} to {@code end} of a line, and scrolls to it. */
  public void revealRange(int lineIndex, int start, int end) {
    followingEnd = false;
    pendingScroll.unsubscribe();
    selectRange(lineIndex, start, lineIndex, end);
    int topLineIndex = Math.max(0, lineIndex - 5);
    showParagraphAtTop(topLineIndex);
    if (getHeight() == 0) {
      // The first layout pass discards the scroll position.
      pendingScroll =
          heightProperty()
              .subscribe((_, _) -> {
                pendingScroll.unsubscribe();
                Platform.runLater(() -> showParagraphAtTop(topLineIndex));
              });
    }
  }

  public List<RichLine> getLines() {
    return lines;
  }

  /**
   * Replaces only the range that differs, which preserves the selection and the scroll position.
   */
  public void setLines(List<RichLine> newLines) {
    int start = 0;
    int oldEnd = lines.size();
    int newEnd = newLines.size();
    while (start < Math.min(oldEnd, newEnd) && lines.get(start).equals(newLines.get(start))) {
      start++;
    }
    while (start < Math.min(oldEnd, newEnd)
        && lines.get(oldEnd - 1).equals(newLines.get(newEnd - 1))) {
      oldEnd--;
      newEnd--;
    }
    if (start == oldEnd && start == newEnd) {
      return;
    }
    lines = List.copyOf(newLines);
    var builder =
        new ReadOnlyStyledDocumentBuilder<RichLine, String, RichSpan>(getSegOps(), RichLine.GAP);
    lines.subList(start, newEnd).forEach(line -> builder.addParagraph(toSegments(line), line));
    builder.addParagraph(toSegments(RichLine.GAP), RichLine.GAP);
    getContent()
        .replace(getAbsolutePosition(start, 0), getAbsolutePosition(oldEnd, 0), builder.build());
    // At each boundary two paragraphs were joined, and only one of their styles survived.
    for (int index : List.of(start, newEnd)) {
      RichLine expected = index < lines.size() ? lines.get(index) : RichLine.GAP;
      if (!getParagraph(index).getParagraphStyle().equals(expected)) {
        setParagraphStyle(index, expected);
      }
    }
    scrollIfFollowing();
  }

  private static List<StyledSegment<String, RichSpan>> toSegments(RichLine line) {
    List<StyledSegment<String, RichSpan>> segments =
        line.spans().stream()
            .filter(span -> !span.text().isEmpty())
            .map(span ->
                new StyledSegment<>(span.nodeFactory() == null ? span.text() : "\ufffc", span))
            .toList();
    return segments.isEmpty() ? List.of(new StyledSegment<>("", EMPTY_SPAN)) : segments;
  }

  /**
   * Copies the selection as plain text, with its list markers and tables, and without lines of the
   * class "uncopied".
   */
  @Override
  public void copy() {
    if (getSelection().getLength() == 0) {
      return;
    }
    List<String> copiedLines = new ArrayList<>();
    int lastIndex = Math.min(getCaretSelectionBind().getEndParagraphIndex(), lines.size() - 1);
    for (int index = getCaretSelectionBind().getStartParagraphIndex();
        index <= lastIndex;
        index++) {
      RichLine line = lines.get(index);
      if (line.styleClasses().contains("uncopied")) {
        continue;
      }
      IndexRange range = getParagraphSelection(index);
      String text = getText(index);
      text = text.substring(range.getStart(), Math.min(range.getEnd(), text.length()));
      for (RichSpan span : line.spans()) {
        text = span.nodeFactory() == null ? text : text.replace("\ufffc", span.text());
      }
      copiedLines.add(
          line.marker().isEmpty() || range.getStart() > 0
              ? text
              : "  ".repeat(line.indent() - 1) + line.marker() + " " + text);
    }
    ControlFactory.copyToClipboard(String.join("\n", copiedLines));
  }

  private void runActionAtCaret() {
    Stream.concat(
            Stream.of(getParagraph(getCurrentParagraph()).getStyleAtPosition(getCaretColumn())),
            getParagraph(getCurrentParagraph()).getParagraphStyle().spans().stream())
        .flatMap(span -> Stream.ofNullable(span.action()))
        .findFirst()
        .ifPresent(Runnable::run);
  }

  static @Nullable Node createMarker(RichLine line) {
    if (line.indent() == 0) {
      return null;
    }
    // A pane has no skin, and so is cheaper to create than a label.
    Region marker =
        line.icon() == null ? new Label(line.marker()) : new StackPane(new FontIcon(line.icon()));
    marker.setMinWidth(USE_PREF_SIZE);
    marker.setPrefWidth(
        Math.max(
            line.indent() * INDENT_WIDTH,
            line.icon() == null ? line.marker().length() * 9 + 6 : 0));
    addStyleClasses(marker, "marker " + line.styleClasses());
    return marker;
  }

  static Node createSpanNode(String content, RichSpan span, ObservableDoubleValue textWidth) {
    if (span.nodeFactory() == null || content.isEmpty()) {
      return createText(content, span);
    }
    Region node = span.nodeFactory().get();
    if (!node.getStyleClass().contains("image-preview")) {
      node.prefWidthProperty().bind(Bindings.max(200, Bindings.subtract(textWidth, 2)));
    }
    return node;
  }

  static Node createText(String content, RichSpan span) {
    var text = new TextExt(content);
    addStyleClasses(text, "span " + span.styleClasses());
    Runnable action = span.action();
    if (action != null) {
      text.setOnMouseClicked(click -> {
        if (click.isStillSincePress() && click.getButton() == MouseButton.PRIMARY) {
          action.run();
        }
      });
    }
    return text;
  }

  static void addStyleClasses(Node node, String styleClasses) {
    node.getStyleClass().addAll(StringUtils.split(styleClasses));
  }
}
