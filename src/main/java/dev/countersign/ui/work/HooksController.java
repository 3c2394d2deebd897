package dev.countersign.ui.work;

import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.review.ReviewController;
import dev.countersign.ui.review.ReviewViewModel;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.SplitPane;
import javafx.scene.control.TabPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/** Displays the cards requested by the hooks of terminal agents. */
final class HooksController {
  private final CardPresenter cardPresenter;
  private final CardQueue queue;
  private final LayoutState layout;
  private final DialogHost dialogHost;

  @FXML private VBox pendingCardsPane;
  @FXML private SplitPane root;
  @FXML private StackPane reviewPane;

  private HooksController(
      CardPresenter cardPresenter, CardQueue queue, DialogHost dialogHost, LayoutState layout) {
    this.cardPresenter = cardPresenter;
    this.queue = queue;
    this.layout = layout;
    this.dialogHost = dialogHost;
  }

  static Parent load(
      CardPresenter cardPresenter, CardQueue queue, DialogHost dialogHost, LayoutState layout) {
    return FxmlViews.load(
        "hooks.fxml", new HooksController(cardPresenter, queue, dialogHost, layout));
  }

  @FXML
  void initialize() {
    reviewPane
        .getChildren()
        .add(
            ReviewController.load(
                new ReviewViewModel(cardPresenter.currentCardProperty()),
                cardPresenter,
                dialogHost,
                null,
                new ReviewController.Containers(new TabPane(), new VBox(), layout, _ -> {})));
    layout.bindDivider(root, "hooks", 300);
    queue.getPendingCards().subscribe(this::updatePendingCards);
    updatePendingCards();
  }

  private void updatePendingCards() {
    pendingCardsPane
        .getChildren()
        .setAll(
            queue.getPendingCards().stream()
                .filter(card -> card.getPresenter().equals(cardPresenter))
                .map(card ->
                    FxmlViews.createLabel(
                        UiMessages.get("hooks.asks", card.getOrigin(), card.getTitle()),
                        "banner",
                        "notice"))
                .toList());
    pendingCardsPane.getChildren().forEach(row -> ((Region) row).setMaxWidth(Double.MAX_VALUE));
    pendingCardsPane.getChildren().stream()
        .findFirst()
        .ifPresent(first -> first.getStyleClass().remove("notice"));
  }
}
