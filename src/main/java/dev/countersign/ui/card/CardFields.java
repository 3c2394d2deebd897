package dev.countersign.ui.card;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Card;
import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.action.Grant;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.SelectableLabel;
import java.util.List;
import java.util.stream.Stream;
import javafx.geometry.VPos;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Lays out the five risk fields of a card, and below them its details. */
final class CardFields {
  private static final int MAX_LISTED_ITEMS = 200;

  /** A longer path gets its own row, so that the other risk fields stay together. */
  private static final int MAX_INLINE_PATH_LENGTH = 40;

  private final FlowPane fieldsPane;
  private final GridPane factsGrid;

  CardFields(FlowPane fieldsPane, GridPane factsGrid) {
    this.fieldsPane = fieldsPane;
    this.factsGrid = factsGrid;
  }

  void showCard(Card card) {
    factsGrid.getChildren().clear();
    GitChanges gitChanges = card.getGitChanges();
    addListField("card.commits", gitChanges.commits().stream().map(GitChanges.NewCommit::describe));
    addListField("card.refs", gitChanges.refs().stream().map(GitChanges.RefMove::describe));
    addListField("card.index", gitChanges.index().stream().map(FileChange::path));
    fieldsPane.getChildren().clear();
    HBox pathField = addResourceField("card.path", card.paths(), false);
    if (card.paths().size() > 1 || formatList(card.paths()).length() > MAX_INLINE_PATH_LENGTH) {
      pathField.prefWidthProperty().bind(pathField.maxWidthProperty());
    }
    addResourceField("card.network", card.network(), true);
    addResourceField("card.credentials", card.credentials(), true);
    addInlineField(
        fieldsPane,
        "card.destructive",
        createRiskLabel(
            UiMessages.get(card.destructive() ? "card.yes" : "card.no"), card.destructive()));
    Label verificationLabel = new SelectableLabel();
    verificationLabel.setText(ControlFactory.abbreviateToFirstLine(card.verification()));
    verificationLabel.setMinWidth(0);
    verificationLabel.setTooltip(new Tooltip(TextSanitizer.sanitizeText(card.verification())));
    addInlineField(fieldsPane, "card.verification", verificationLabel);
    Label operationLabel = SelectableLabel.of(card.operation());
    var detailsPane = new FlowPane(20, 3, operationLabel);
    detailsPane.setMinWidth(0);
    GridPane.setHgrow(detailsPane, Priority.ALWAYS);
    addGridRow(createNameLabel("card.operation", operationLabel), detailsPane);
    addInlineField(detailsPane, "card.scope", SelectableLabel.of(card.scope()));
    addInlineField(detailsPane, "card.changes", SelectableLabel.of(card.changes()));
    addFullWidthField("card.reason", SelectableLabel.of(card.reason(), "quoted"));
    addFullWidthField("card.rule", SelectableLabel.of(card.explanation()));
    addFullWidthField(
        "card.grant",
        card.grants().isEmpty()
            ? SelectableLabel.of(UiMessages.get("card.noGrant"), "muted")
            : SelectableLabel.of(formatList(card.grants().stream().map(Grant::describe).toList())));
  }

  private void addListField(String key, Stream<String> values) {
    String text = values.map(TextSanitizer::sanitizeLine).collect(joining("\n"));
    if (!text.isEmpty()) {
      addFullWidthField(key, SelectableLabel.of(text, "code"));
    }
  }

  private HBox addResourceField(String key, List<String> values, boolean risk) {
    Label label =
        createRiskLabel(
            values.isEmpty() ? UiMessages.get("card.none") : formatList(values),
            risk && !values.isEmpty());
    return addInlineField(fieldsPane, key, label);
  }

  private static HBox addInlineField(FlowPane pane, String key, Label value) {
    var field =
        new HBox(6, createNameLabel(key, value), value) {
          // A flow pane asks for the height without a width, which would clip a value that wraps.
          @Override
          protected double computePrefHeight(double width) {
            return super.computePrefHeight(
                Math.min(Math.ceil(computePrefWidth(-1)), getMaxWidth()));
          }

          @Override
          protected double computeMinHeight(double width) {
            return computePrefHeight(width);
          }
        };
    field
        .maxWidthProperty()
        .bind(pane.widthProperty().map(width -> Math.max(300, width.doubleValue())));
    pane.getChildren().add(field);
    return field;
  }

  private static Label createNameLabel(String key, Label value) {
    Label name = FxmlViews.createLabel(UiMessages.get(key), "muted");
    name.setMinWidth(Region.USE_PREF_SIZE);
    name.setLabelFor(value);
    value.setId(key.replace('.', '-'));
    return name;
  }

  private static Label createRiskLabel(String text, boolean risk) {
    Label label = SelectableLabel.of(text, risk ? "risk" : "plain");
    label.setGraphic(risk ? new FontIcon(Feather.ALERT_TRIANGLE) : null);
    return label;
  }

  private static String formatList(List<String> values) {
    String overflowText =
        values.size() > MAX_LISTED_ITEMS
            ? "\n" + UiMessages.get("card.more", values.size() - MAX_LISTED_ITEMS)
            : "";
    return values.stream()
            .limit(MAX_LISTED_ITEMS)
            .map(TextSanitizer::sanitizeLine)
            .collect(joining(values.size() > 3 ? ",  " : "\n"))
        + overflowText;
  }

  private void addFullWidthField(String key, Label value) {
    addGridRow(createNameLabel(key, value), value);
  }

  private void addGridRow(Label name, Region value) {
    factsGrid.addRow(factsGrid.getRowCount(), name, value);
    GridPane.setValignment(name, VPos.TOP);
    GridPane.setValignment(value, VPos.TOP);
  }
}
