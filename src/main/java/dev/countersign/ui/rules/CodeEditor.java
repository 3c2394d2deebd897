package dev.countersign.ui.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.SyntaxHighlighting;
import dev.countersign.ui.text.SyntaxHighlighting.TokenType;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import javafx.application.Platform;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.geometry.Bounds;
import javafx.scene.Parent;
import javafx.scene.TraversalDirection;
import javafx.scene.control.Label;
import javafx.scene.layout.StackPane;
import org.fxmisc.flowless.VirtualizedScrollPane;
import org.fxmisc.richtext.CodeArea;
import org.fxmisc.richtext.LineNumberFactory;
import org.fxmisc.richtext.model.StyleSpans;
import org.fxmisc.richtext.model.StyleSpansBuilder;

/** A YAML editor with syntax colors and line numbers, which marks the line of an error. */
public final class CodeEditor extends StackPane {
  private static final double ERROR_LABEL_GAP = 32;
  private static final Pattern KEY_PATTERN = Pattern.compile("(?<![^\\s{,])[\\w./-]++(?=:(\\s|$))");

  private final CodeArea codeArea = new CodeArea();
  private final StringProperty text = new SimpleStringProperty("");
  private final Label errorLabel = ControlFactory.createSingleLineLabel("", "error-note");
  private final BackgroundTask highlightTask = new BackgroundTask();

  /** The index of the paragraph with the error, or -1. */
  private int errorIndex = -1;

  public CodeEditor() {
    getStyleClass().add("code-editor");
    codeArea.setId("ruleText");
    codeArea.setAccessibleText(UiMessages.get("editor.text"));
    codeArea.setAccessibleHelp(UiMessages.get("editor.keys"));
    codeArea.setParagraphGraphicFactory(LineNumberFactory.get(codeArea));
    errorLabel.setManaged(false);
    errorLabel.setMouseTransparent(true);
    errorLabel.setVisible(false);
    getChildren().addAll(new VirtualizedScrollPane<>(codeArea), errorLabel);

    codeArea
        .textProperty()
        .subscribe((_, newText) -> {
          text.set(newText);
          errorLabel.setVisible(false);
          highlightTask.run(
              () -> computeStyles(newText), styles -> codeArea.setStyleSpans(0, styles));
        });
    text.subscribe((_, newText) -> {
      if (!newText.equals(codeArea.getText())) {
        codeArea.replaceText(newText);
        codeArea.moveTo(0);
        codeArea.requestFollowCaret();
        // Undo must not restore the text of another file.
        codeArea.getUndoManager().forgetHistory();
      }
    });
    codeArea.viewportDirtyEvents().subscribe(_ -> Platform.runLater(this::positionErrorLabel));
    // YAML allows no tabs.
    ControlFactory.addKeyHandler(codeArea, "Tab", () -> codeArea.replaceSelection("  "));
    ControlFactory.addKeyHandler(
        codeArea, "Shift+Tab", () -> codeArea.requestFocusTraversal(TraversalDirection.PREVIOUS));
    ControlFactory.addKeyHandler(
        codeArea,
        Command.LEAVE_EDITOR,
        () -> codeArea.requestFocusTraversal(TraversalDirection.NEXT));
    ControlFactory.addKeyHandler(
        codeArea,
        "Enter",
        () -> {
          String before = codeArea.getText(0, codeArea.getSelection().getStart());
          codeArea.replaceSelection(
              "\n" + before.substring(before.lastIndexOf('\n') + 1).replaceFirst("(?s)[^ ].*", ""));
          codeArea.requestFollowCaret();
        });
  }

  StringProperty textProperty() {
    return text;
  }

  /** Highlights {@code line} (1-based) with {@code errorMessage}. Line 0 clears the highlight. */
  void setError(int line, String errorMessage) {
    errorIndex = Math.min(line, codeArea.getParagraphs().size()) - 1;
    // An edit moves or copies a paragraph's style, so the previous index may be out of date.
    for (int index = 0; index < codeArea.getParagraphs().size(); index++) {
      if (codeArea.getParagraph(index).getParagraphStyle().isEmpty() == (index == errorIndex)) {
        codeArea.setParagraphStyle(index, index == errorIndex ? List.of("error-band") : List.of());
      }
    }
    errorLabel.setText(ControlFactory.abbreviateToFirstLine(errorMessage));
    Platform.runLater(this::positionErrorLabel);
  }

  void goToError() {
    codeArea.requestFocus();
    codeArea.moveTo(Math.clamp(errorIndex, 0, codeArea.getParagraphs().size() - 1), 0);
    codeArea.requestFollowCaret();
  }

  /** Shows the message after the text of its line, if that line is in view. */
  private void positionErrorLabel() {
    errorLabel.setVisible(false);
    if (errorIndex >= 0
        && getScene() != null
        && codeArea.lookup(".error-band") instanceof Parent band) {
      Bounds lineBounds = sceneToLocal(band.localToScene(band.getLayoutBounds()));
      double left =
          ERROR_LABEL_GAP
              + band.lookupAll(".text").stream()
                  .mapToDouble(
                      span -> sceneToLocal(span.localToScene(span.getLayoutBounds())).getMaxX())
                  .max()
                  .orElse(lineBounds.getMinX());
      errorLabel.resizeRelocate(
          left,
          lineBounds.getMinY(),
          Math.max(0, getWidth() - left - ERROR_LABEL_GAP),
          lineBounds.getHeight());
      errorLabel.setVisible(
          left > 0
              && lineBounds.getMinY() >= 0
              && lineBounds.getMaxY() <= getHeight()
              && band.getParent().isVisible());
    }
  }

  private static StyleSpans<Collection<String>> computeStyles(String yaml) {
    List<String> lines = List.of(yaml.split("\n", -1));
    var highlighting = new SyntaxHighlighting("rules.yaml", lines, line -> line);
    var styles = new StyleSpansBuilder<Collection<String>>();
    for (int index = 0; index < lines.size(); index++) {
      styles.add(List.of(), index == 0 ? 0 : 1);
      TokenType[] types = highlighting.getTokenTypes(index + 1, lines.get(index));
      // The lexer does not distinguish keys from plain values.
      KEY_PATTERN
          .matcher(lines.get(index))
          .results()
          .filter(key -> types[key.start()] == TokenType.PLAIN)
          .forEach(key -> Arrays.fill(types, key.start(), key.end(), TokenType.KEYWORD));
      // The builder merges adjacent spans that have equal styles.
      for (TokenType type : types) {
        styles.add(List.of("syntax-" + EnumNames.of(type)), 1);
      }
    }
    return styles.create();
  }
}
