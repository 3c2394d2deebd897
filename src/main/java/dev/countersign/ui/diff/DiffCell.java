package dev.countersign.ui.diff;

import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.SyntaxHighlighting;
import dev.countersign.workspace.diff.DiffRow;
import java.util.ArrayList;
import java.util.List;
import javafx.beans.value.ChangeListener;
import javafx.beans.value.WeakChangeListener;
import javafx.scene.AccessibleAttribute;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.ButtonBase;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.Skin;
import javafx.scene.control.Tooltip;
import javafx.scene.control.skin.ListCellSkin;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** One display row. The first row of a hunk has the controls that accept it and mark it viewed. */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
final class DiffCell extends ListCell<DisplayRow> {
  private final DiffViewModel diff;
  private final CodeLine left = new CodeLine();
  private final CodeLine right = new CodeLine();
  private final List<Node> childNodes = new ArrayList<>(List.of(left, right));

  // Created lazily, because few rows need them.
  private @Nullable CheckBox acceptCheckBox;
  private @Nullable Button viewedButton;
  private @Nullable Hyperlink expandLink;
  private @Nullable Hyperlink stepLink;
  private @Nullable Label commentLabel;
  private @Nullable Button removeButton;
  private final ChangeListener<Number> renderListener = (_, _, _) -> renderRow();

  DiffCell(DiffViewModel diff) {
    this.diff = diff;
    setPrefWidth(0);
    diff.renderVersion.addListener(new WeakChangeListener<>(renderListener));
  }

  /** Positions the child nodes directly, which is much faster than nested layout panes. */
  @Override
  protected Skin<?> createDefaultSkin() {
    return new ListCellSkin<>(this) {
      {
        updateChildren();
      }

      @Override
      protected void updateChildren() {
        getChildren().setAll(childNodes);
      }

      @Override
      protected void layoutChildren(double x, double y, double width, double height) {
        double split = left.isVisible() ? Math.floor(width / 2) : 0;
        double gutterWidth =
            diff.geometry.get() instanceof DiffGeometry geometry ? geometry.getGutterWidth() : 0;
        double markLeft = width - DiffGeometry.VIEWED_MARK_WIDTH;
        positionNode(left, 0, split);
        positionNode(right, split, width - split);
        positionNode(expandLink, 0, width);
        positionNode(acceptCheckBox, split + 4, DiffGeometry.CHECK_BOX_WIDTH - 4);
        positionNode(
            stepLink, markLeft - DiffGeometry.STEP_LINK_WIDTH, DiffGeometry.STEP_LINK_WIDTH);
        positionNode(viewedButton, markLeft, DiffGeometry.VIEWED_MARK_WIDTH);
        positionNode(commentLabel, gutterWidth, width - gutterWidth);
        positionNode(removeButton, markLeft, DiffGeometry.VIEWED_MARK_WIDTH);
      }
    };
  }

  private static void positionNode(@Nullable Node node, double x, double width) {
    if (node != null) {
      node.resizeRelocate(x, 0, width, CodeLine.HEIGHT);
    }
  }

  @Override
  protected void updateItem(@Nullable DisplayRow row, boolean empty) {
    super.updateItem(row, empty);
    renderRow();
  }

  private void renderRow() {
    DisplayRow row = isEmpty() ? null : getItem();
    FileDiffModel fileDiff = diff.fileDiff.get();
    DiffGeometry geometry = diff.geometry.get();
    for (Node control : childNodes.subList(2, childNodes.size())) {
      control.setVisible(false);
    }
    boolean hasCode = fileDiff != null && row instanceof DisplayRow.CodeRow;
    left.setVisible(hasCode && geometry != null && geometry.sideBySide());
    right.setVisible(hasCode);
    if (row == null || fileDiff == null || geometry == null) {
      return;
    }
    switch (row) {
      case DisplayRow.CodeRow code -> showCode(code, fileDiff, geometry);
      case DisplayRow.FoldRow(DiffRow.CollapsedRows fold) -> showFold(fold);
      case DisplayRow.CommentRow comment -> showComment(comment);
      case DisplayRow.EditorRow _ -> {}
    }
    requestLayout();
  }

  private void showCode(DisplayRow.CodeRow row, FileDiffModel fileDiff, DiffGeometry geometry) {
    DiffRow.LinePair lines = row.lines();
    boolean rejected = diff.isRejected(lines);
    boolean viewed = diff.isViewed(lines);
    FxmlViews.setPseudoClass(this, "rejected", rejected);
    FxmlViews.setPseudoClass(this, "viewed", viewed);
    if (row.startsHunk() && diff.hasStagedHunks()) {
      if (diff.canRejectHunks() && fileDiff.hasTwoSides()) {
        showAcceptCheckBox(!rejected);
      }
      if (lines.hunk() < diff.hunkSteps.steps.get().size()) {
        showStepLink(lines.hunk());
      }
      showViewedButton(viewed);
    }
    if (geometry.sideBySide()) {
      renderSide(left, row, fileDiff, geometry);
    }
    renderSide(right, row, fileDiff, geometry);
  }

  /** Whether {@code view}, one of this cell's two, displays the old version. */
  boolean displaysOldSide(CodeLine view) {
    return left.isVisible() ? view.equals(left) : getItem().lines().getLine(false) == null;
  }

  private void showFold(DiffRow.CollapsedRows fold) {
    if (expandLink == null) {
      expandLink = addButton(new Hyperlink(), "fold");
    }
    expandLink.setOnAction(_ -> diff.expandFold(fold));
    expandLink.setText(UiMessages.get("diff.folded", fold.getRows().size()));
    expandLink.setVisible(true);
  }

  private void showComment(DisplayRow.CommentRow row) {
    if (commentLabel == null || removeButton == null) {
      commentLabel = new Label();
      commentLabel.getStyleClass().add("comment");
      addChild(commentLabel);
      removeButton = addButton(new Button("", new FontIcon(Feather.X)), "row-tool");
      setDescription(removeButton, "diff.removeComment");
    }
    commentLabel.setText(row.text());
    commentLabel.setVisible(true);
    removeButton.setOnAction(_ -> diff.annotations.getComments().remove(row.comment()));
    removeButton.setVisible(row.first());
  }

  private void showStepLink(int hunkIndex) {
    if (stepLink == null) {
      stepLink = addButton(new Hyperlink(), "hunk-step");
    }
    stepLink.setOnAction(_ -> diff.hunkSteps.openStep(hunkIndex));
    stepLink.setText(
        UiMessages.get("steps.hunkStep", diff.hunkSteps.steps.get().get(hunkIndex).toString()));
    stepLink.setVisible(true);
  }

  private void showAcceptCheckBox(boolean accepted) {
    if (acceptCheckBox == null) {
      acceptCheckBox = addButton(new CheckBox(), "hunk-accept");
      acceptCheckBox.setOnAction(_ -> diff.toggleRejected(getItem().lines()));
      setDescription(acceptCheckBox, "diff.accept");
    }
    acceptCheckBox.setSelected(accepted);
    acceptCheckBox.setVisible(true);
  }

  private void showViewedButton(boolean viewed) {
    if (viewedButton == null) {
      viewedButton = addButton(new Button("", new FontIcon()), "row-tool");
      viewedButton.getStyleClass().add("viewed-mark");
      viewedButton.setOnAction(_ -> diff.toggleViewed(getItem().lines()));
      setDescription(viewedButton, "diff.hunkViewed");
    }
    ((FontIcon) viewedButton.getGraphic())
        .setIconCode(viewed ? Feather.CHECK_CIRCLE : Feather.CIRCLE);
    FxmlViews.setPseudoClass(viewedButton, "viewed", viewed);
    viewedButton.setVisible(true);
  }

  private static void setDescription(ButtonBase button, String messageKey) {
    button.setAccessibleText(UiMessages.get(messageKey));
    // A tooltip is a window, and creating one for each hunk would delay the first paint.
    button.setOnMouseEntered(_ -> {
      if (button.getTooltip() == null) {
        button.setTooltip(new Tooltip(button.getAccessibleText()));
      }
    });
  }

  private <T extends ButtonBase> T addButton(T button, String styleClass) {
    button.getStyleClass().add(styleClass);
    button.setFocusTraversable(false);
    addChild(button);
    return button;
  }

  private void addChild(Node node) {
    childNodes.add(node);
    getChildren().add(node);
  }

  private void renderSide(
      CodeLine view, DisplayRow.CodeRow row, FileDiffModel fileDiff, DiffGeometry geometry) {
    DiffRow.LinePair lines = row.lines();
    boolean old = displaysOldSide(view);
    DiffRow.SourceLine line = old ? lines.before() : lines.after();
    String kind = line == null ? "blank" : !lines.isChanged() ? "same" : old ? "removed" : "added";
    WrappedLine wrapped = row.getWrappedLine(old);
    int segment = row.segmentIndex();
    if (line == null || (wrapped != null && segment >= wrapped.getSegmentCount())) {
      view.setGutter(kind, "", 0, "");
      view.setRuns(List.of(), wrapped == null ? 0 : wrapped.getText().length(), 0);
      return;
    }
    view.setGutter(
        kind,
        segment > 0 ? "" : formatLineNumbers(lines, old, geometry),
        geometry.getGutterWidth(),
        segment > 0 || !lines.isChanged() ? "" : old ? "\u2212" : "+");
    String text = wrapped == null ? FileDiffModel.toDisplayText(line.getText()) : wrapped.getText();
    int start = wrapped == null ? 0 : wrapped.getStart(segment);
    int end = wrapped == null ? text.length() : wrapped.getEnd(segment);
    var splitter = new TextRunSplitter(text, start, end);
    DiffRow.SourceLine counterpart =
        !lines.isChanged() ? null : old ? lines.after() : lines.before();
    if (counterpart != null) {
      splitter.markChanges(counterpart, old);
    }
    splitter.markMatches(diff.searchTerm.get());
    if (diff.textSelection.get() instanceof DiffViewModel.TextSelection selection
        && selection.line().equals(line)) {
      splitter.markRange(selection.start(), selection.end(), CodeLine.Emphasis.SELECTED);
    }
    List<CodeLine.TextRun> runs =
        splitter.splitRuns(old ? fileDiff.before() : fileDiff.after(), line.getNumber());
    if (end == text.length()
        && counterpart != null
        && line.endsWithCarriageReturn()
        && !counterpart.endsWithCarriageReturn()) {
      runs.add(
          new CodeLine.TextRun(
              "<CR>", SyntaxHighlighting.TokenType.COMMENT, CodeLine.Emphasis.CHANGED));
    }
    view.setRuns(runs, start, wrapped == null ? 0 : wrapped.getIndent(segment));
  }

  private static String formatLineNumbers(
      DiffRow.LinePair lines, boolean old, DiffGeometry geometry) {
    return geometry.bothLineNumbers()
        ? formatLineNumber(lines.getLine(true))
            + StringUtils.leftPad(formatLineNumber(lines.getLine(false)), geometry.digitCount() + 1)
        : formatLineNumber(lines.getLine(old));
  }

  private static String formatLineNumber(DiffRow.@Nullable SourceLine line) {
    return line == null ? "" : Integer.toString(line.getNumber());
  }

  @Override
  public Object queryAccessibleAttribute(AccessibleAttribute attribute, Object... parameters) {
    return switch (attribute == AccessibleAttribute.TEXT ? getItem() : null) {
      case DisplayRow.CodeRow row ->
          UiMessages.get(
              row.lines().isChanged() ? "diff.changedRow" : "diff.sameRow",
              left.isVisible() && row.lines().isChanged() ? left.getVisibleText() : "",
              right.getVisibleText());
      case DisplayRow.CommentRow row -> UiMessages.get("diff.commentRow", row.text());
      case DisplayRow.FoldRow row -> UiMessages.get("diff.folded", row.fold().getRows().size());
      case null, default -> super.queryAccessibleAttribute(attribute, parameters);
    };
  }
}
