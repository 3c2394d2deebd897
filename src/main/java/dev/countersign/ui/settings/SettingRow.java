package dev.countersign.ui.settings;

import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.FxmlViews;
import javafx.beans.property.StringProperty;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Control;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.VBox;

/** A row of the Settings screen: a title above its description, followed by the row's controls. */
public final class SettingRow extends HBox {
  private static final double MAX_LABEL_WIDTH = 900;

  private final Label titleLabel = FxmlViews.createLabel("");
  private final Label descriptionLabel = FxmlViews.createLabel("", "muted", "setting-description");

  public SettingRow() {
    this("", "");
  }

  SettingRow(String title, String description) {
    setTitle(title);
    setDescription(description);
    FxmlViews.bindVisibility(descriptionLabel, descriptionLabel.textProperty().isNotEmpty());
    var labels = new VBox(2, titleLabel, descriptionLabel);
    // The labels shrink to the width that the controls leave.
    labels.setPrefWidth(MAX_LABEL_WIDTH);
    labels.setAlignment(Pos.CENTER_LEFT);
    setHgrow(labels, Priority.ALWAYS);
    getStyleClass().addAll("panel-row", "setting-row");
    getChildren().add(labels);
    getChildren()
        .subscribe(() -> {
          if (getChildren().getLast() instanceof Control control) {
            control.setMinWidth(USE_PREF_SIZE);
          }
        });
  }

  public String getTitle() {
    return titleLabel.getText();
  }

  public void setTitle(String title) {
    titleLabel.setText(TextSanitizer.sanitizeLine(title));
  }

  public String getDescription() {
    return descriptionLabel.getText();
  }

  public void setDescription(String description) {
    descriptionLabel.setText(description);
  }

  StringProperty descriptionProperty() {
    return descriptionLabel.textProperty();
  }

  /** Appends a button whose accessible name includes {@code subject}. */
  Button addButton(String text, String subject, Runnable action) {
    var button = new Button(text);
    button.setAccessibleText(text + " " + subject);
    button.setOnAction(_ -> action.run());
    getChildren().add(button);
    return button;
  }
}
