package dev.countersign.ui.kit;

import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Messages above the status bar. They block nothing, and stay until they are dismissed. */
public final class NoticeBar extends VBox {
  private static final String FAILURE_ID = "failureNotice";
  private static final String OFFER_ID = "offerNotice";
  private static final int MAX_MESSAGE_LENGTH = 600;

  /** Replaces the previous failure. {@code message} is plain text. */
  public void showFailure(String message) {
    var copyButton = new Button(UiMessages.get("notice.copy"));
    copyButton.setOnAction(_ -> ControlFactory.copyToClipboard(message));
    showRow(FAILURE_ID, message, copyButton);
  }

  /** Replaces the previous offer. Accepting it removes it and runs {@code action}. */
  public void showOffer(String message, String actionText, Runnable action) {
    var actionButton = new Button(actionText);
    actionButton.setId("acceptOfferButton");
    actionButton.setOnAction(_ -> {
      removeOffer();
      action.run();
    });
    showRow(OFFER_ID, message, actionButton);
  }

  public void removeOffer() {
    removeRow(OFFER_ID);
  }

  private void showRow(String id, String message, Button actionButton) {
    Label label =
        FxmlViews.createLabel(StringUtils.abbreviateMiddle(message, "\u2026", MAX_MESSAGE_LENGTH));
    label.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(label, Priority.ALWAYS);
    actionButton.getStyleClass().add("small");
    actionButton.setMinWidth(USE_PREF_SIZE);
    var dismissButton = new Button("", new FontIcon(Feather.X));
    dismissButton.getStyleClass().addAll("tool", "dismiss-notice");
    dismissButton.setAccessibleText(UiMessages.get("dialog.close"));
    dismissButton.setOnAction(_ -> removeRow(id));
    var row = new HBox(label, actionButton, dismissButton);
    row.setId(id);
    row.getStyleClass().addAll("status-row", "data-screen");
    removeRow(id);
    getChildren().add(row);
  }

  private void removeRow(String id) {
    getChildren().removeIf(row -> id.equals(row.getId()));
  }
}
