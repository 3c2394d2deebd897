package dev.countersign.ui.text;

import java.util.Optional;
import java.util.function.Consumer;
import javafx.scene.Node;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.VBox;
import javafx.scene.text.TextFlow;

/** Markdown as a pane of its own height, for a list cell. */
public final class MarkdownView extends VBox {
  public MarkdownView(String markdown, Consumer<FileReference> onOpenFile) {
    getStyleClass().add("rich-text");
    setMinHeight(USE_PREF_SIZE);
    setMinWidth(0);
    for (RichLine line : MarkdownRenderer.renderMarkdown(markdown, onOpenFile)) {
      var flow =
          new TextFlow(
              line.spans().stream()
                  .map(span -> RichTextView.createSpanNode(span.text(), span, widthProperty()))
                  .toArray(Node[]::new));
      RichTextView.addStyleClasses(flow, "paragraph-text " + line.styleClasses());
      var row = new HBox(flow);
      Optional.ofNullable(RichTextView.createMarker(line)).ifPresent(row.getChildren()::addFirst);
      HBox.setHgrow(flow, Priority.ALWAYS);
      getChildren().add(row);
    }
  }
}
