package dev.countersign.ui.history;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.EnumNames;
import dev.countersign.action.SessionEvent;
import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.MarkdownView;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;

/** A row in the timeline of a past task: a step, or a detail line of an expanded step. */
sealed interface TaskHistoryRow {
  Region createView(Consumer<FileReference> onOpen);

  String getAccessibleText();

  static TaskHistoryRow of(HistoryStep step) {
    return new StepRow(step, step.getSubject(), step.formatResult(), step.getSeverity());
  }

  record DetailRow(DetailLine line) implements TaskHistoryRow {
    @Override
    public Region createView(Consumer<FileReference> onOpen) {
      var indented = new VBox(LineList.createRow(line));
      indented.getStyleClass().add("expanded-line");
      return indented;
    }

    @Override
    public String getAccessibleText() {
      return line.toPlainText();
    }
  }

  /** A file reference of an expanded reply, which makes it reachable by keyboard. */
  record LinkRow(FileReference reference) implements TaskHistoryRow {
    @Override
    public Region createView(Consumer<FileReference> onOpen) {
      var indented = new VBox(FxmlViews.createLabel(getAccessibleText(), "line", "file-link"));
      indented.getStyleClass().add("expanded-line");
      return indented;
    }

    @Override
    public String getAccessibleText() {
      return UiMessages.get(
          "history.openReference",
          reference.path() + (reference.lineNumber() == 0 ? "" : ":" + reference.lineNumber()));
    }
  }

  record StepRow(HistoryStep step, String subject, String result, HistoryStep.Severity severity)
      implements TaskHistoryRow {
    /** Longer text is abbreviated; expanding the step shows all of it. */
    private static final int MAX_TEXT_LENGTH = 1500;

    @Override
    public Region createView(Consumer<FileReference> onOpen) {
      String text = StringUtils.abbreviate(subject, MAX_TEXT_LENGTH);
      Region content =
          switch (step.getEvent()) {
            case SessionEvent.TaskStarted _, SessionEvent.Steered _ ->
                createContainer("history-user-message", FxmlViews.createLabel(text));
            case SessionEvent.Replied _ ->
                createContainer("history-model-message", new MarkdownView(text, onOpen));
            case SessionEvent.TaskEnded _ ->
                createContainer(
                    "history-end",
                    ControlFactory.createBadge(
                        FxmlViews.createLabel(""), text.replace('\n', ' '), severity));
            case ApprovalEvent.CardShown cardEvent -> createCardView(cardEvent.card(), text);
            default -> createActionRow();
          };
      return createContainer("history-row", content);
    }

    List<TaskHistoryRow> listDetailRows() {
      List<FileReference> references =
          step.getEvent() instanceof SessionEvent.Replied
              ? FileLinks.listReferences(subject)
              : List.of();
      return Stream.<TaskHistoryRow>concat(
              references.stream().distinct().map(LinkRow::new),
              LineList.splitLongLines(step.formatDetails()).stream().map(DetailRow::new))
          .toList();
    }

    private Region createActionRow() {
      Label verb = ControlFactory.createBadge(new Label(), step.getVerb(), severity);
      verb.getStyleClass().add("history-verb");
      Label subjectLabel =
          ControlFactory.createSingleLineLabel(
              subject, step.getEvent() instanceof ActionEvent.Proposed ? "code" : "muted");
      Label resultLabel =
          ControlFactory.createSingleLineLabel(
              result, "history-result", "severity-" + EnumNames.of(severity));
      resultLabel.setMinWidth(Math.min(240, 7.0 * result.length()));
      return createRow("history-action", verb, subjectLabel, resultLabel);
    }

    private Region createCardView(Card card, String text) {
      Label answer =
          ControlFactory.createBadge(
              new Label(),
              result.isEmpty() ? UiMessages.get("history.unanswered") : result,
              severity);
      answer.setMinWidth(Region.USE_PREF_SIZE);
      VBox body =
          createContainer(
              "history-card",
              createRow(
                  "history-card-header",
                  ControlFactory.createSingleLineLabel(card.title(), "strong"),
                  ControlFactory.createSingleLineLabel(card.rule(), "muted"),
                  answer),
              FxmlViews.createLabel(text, "code"));
      BiConsumer<String, String> addField =
          (key, value) -> {
            if (!value.isEmpty() && !value.equals(Card.NO_REASON)) {
              body.getChildren()
                  .add(
                      LineList.createRow(
                          new DetailLine(
                              DetailLine.Style.FACT,
                              UiMessages.get(key),
                              StringUtils.abbreviate(value, MAX_TEXT_LENGTH))));
            }
          };
      addField.accept("history.card.explanation", card.explanation());
      addField.accept("history.card.reason", card.kind() == Card.Kind.PUBLISH ? "" : card.reason());
      addField.accept("history.card.note", step.getNote());
      return body;
    }

    private static HBox createRow(String style, Label first, Label middle, Label last) {
      middle.setMaxWidth(Double.MAX_VALUE);
      HBox.setHgrow(middle, Priority.ALWAYS);
      var row = new HBox(first, middle, last);
      row.getStyleClass().add(style);
      return row;
    }

    private static VBox createContainer(String style, Node... children) {
      var container = new VBox(children);
      container.getStyleClass().add(style);
      return container;
    }

    @Override
    public String getAccessibleText() {
      return (step.getVerb() + " " + subject + " " + result).strip();
    }
  }
}
