package dev.countersign.ui.card;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.MarkdownRenderer;
import dev.countersign.ui.text.RichTextView;
import java.util.List;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.scene.control.Button;
import javafx.scene.control.TextArea;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Region;

/** The editable text and paths of a plan card. */
final class PlanEditor {
  private static final int MAX_PATH_ROWS = 8;

  final BooleanBinding edited;

  private final TextArea textArea;
  private final TextArea pathsArea;
  private final Pane previewPane;
  private final Consumer<FileReference> onOpenFile;
  private final BooleanProperty editing = new SimpleBooleanProperty();
  private final StringProperty proposedText = new SimpleStringProperty("");
  private final StringProperty proposedPaths = new SimpleStringProperty("");

  PlanEditor(
      TextArea textArea,
      TextArea pathsArea,
      Pane previewPane,
      Button editButton,
      Consumer<FileReference> onOpenFile) {
    this.onOpenFile = onOpenFile;
    this.previewPane = previewPane;
    FxmlViews.bindVisibility(textArea, editing);
    FxmlViews.bindVisibility(previewPane, editing.not());
    FxmlViews.bindVisibility(editButton, editing.not());
    editButton.setOnAction(_ -> {
      editing.set(true);
      textArea.requestFocus();
    });
    this.textArea = textArea;
    this.pathsArea = pathsArea;
    List.of(textArea, pathsArea).forEach(FxmlViews::enableTabTraversal);
    edited =
        textArea
            .textProperty()
            .isNotEqualTo(proposedText)
            .or(pathsArea.textProperty().isNotEqualTo(proposedPaths));
  }

  /** Whether the user has deleted the text of the plan. */
  BooleanBinding createClearedBinding() {
    return edited.and(
        Bindings.createBooleanBinding(() -> textArea.getText().isBlank(), textArea.textProperty()));
  }

  /** Displays the plan of {@code card}, or clears the editor if it is not a plan card. */
  void showPlan(Card card) {
    boolean isPlan = card.kind() == Card.Kind.PLAN;
    textArea.setText(isPlan ? TextSanitizer.sanitizeText(card.plan()) : "");
    pathsArea.setText(
        isPlan
            ? card.paths().stream().map(TextSanitizer::sanitizeLine).collect(joining("\n"))
            : "");
    pathsArea.setPrefRowCount(Math.clamp(card.paths().size() + 1, 2, MAX_PATH_ROWS));
    proposedText.set(textArea.getText());
    proposedPaths.set(pathsArea.getText());
    editing.set(false);
    previewPane.getChildren().setAll(isPlan ? List.of(createPreview(card.plan())) : List.of());
  }

  private Region createPreview(String markdown) {
    var view = new RichTextView();
    view.setAccessibleText(UiMessages.get("plan.text"));
    view.setLines(MarkdownRenderer.renderMarkdown(markdown, onOpenFile));
    view.revealRange(0, 0, 0);
    return view.createScrollPane();
  }

  CardAnswer createEditedAnswer() {
    return CardAnswer.ofEditedPlan(
        textArea.getText().strip(),
        pathsArea.getText().lines().map(String::strip).filter(path -> !path.isEmpty()).toList());
  }
}
