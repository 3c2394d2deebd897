package dev.countersign.ui.review;

import dev.countersign.action.TextSanitizer;
import dev.countersign.workspace.diff.WordDiff;
import java.util.ArrayList;
import java.util.List;
import javafx.application.Platform;
import javafx.scene.control.IndexRange;
import javafx.scene.shape.Path;
import javafx.scene.text.Text;
import javafx.scene.text.TextFlow;

/** Wrapped code, with a background behind the parts that differ from a base text. */
final class MarkedText extends TextFlow {
  private final Path marks = new Path();
  private final List<IndexRange> ranges = new ArrayList<>();

  MarkedText(String baseText, String text) {
    var content = new StringBuilder();
    for (WordDiff.WordSegment segment : WordDiff.compareBlocks(baseText, text)) {
      int start = content.length();
      content.append(TextSanitizer.sanitizeText(segment.text()));
      if (segment.changed()) {
        ranges.add(new IndexRange(start, content.length()));
      }
    }
    var textNode = new Text(content.toString());
    textNode.getStyleClass().add("merge-text");
    marks.setManaged(false);
    marks.getStyleClass().add("merge-mark");
    getChildren().addAll(marks, textNode);
    getStyleClass().addAll("code", "code-block");
    setTabSize(4);
    setAccessibleText(textNode.getText());
    // The text is wrapped anew whenever the width changes.
    widthProperty().subscribe((_, _) -> Platform.runLater(this::updateMarks));
  }

  private void updateMarks() {
    marks.getElements().clear();
    for (IndexRange range : ranges) {
      marks.getElements().addAll(getRangeShape(range.getStart(), range.getEnd(), false));
    }
  }
}
