package dev.countersign.ui.card;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.beans.value.ObservableDoubleValue;
import javafx.fxml.FXML;
import javafx.scene.AccessibleAttribute;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ContentDisplay;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TextArea;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCombination;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/**
 * Displays a pending action or plan card. It has no default button and never requests the focus.
 */
public final class CardController {

  /** Below this width the shortcuts appear only in tooltips, to leave room for the note. */
  private static final double MIN_SHORTCUTS_WIDTH = 760;

  private final CardPresenter cardPresenter;
  private final ObservableDoubleValue availableHeight;
  private final boolean hasTask;
  private final Consumer<FileReference> onOpenFile;

  /**
   * The maximum fraction of the available height for the card body; lower when a diff is displayed.
   */
  private final DoubleProperty heightFraction = new SimpleDoubleProperty();

  @FXML private VBox root;
  @FXML private FontIcon icon;
  @FXML private Label titleLabel;
  @FXML private Label ruleLabel;
  @FXML private ScrollPane bodyScrollPane;
  @FXML private Label commandLabel;
  @FXML private FlowPane fieldsPane;
  @FXML private GridPane factsGrid;
  @FXML private Label deferredLabel;
  @FXML private VBox planPane;
  @FXML private StackPane planPreviewPane;
  @FXML private Button editPlanButton;
  @FXML private TextArea planArea;
  @FXML private TextArea planPathsArea;
  @FXML private HBox buttonPane;
  @FXML private MenuButton moreChoicesMenu;
  @FXML private MenuItem allowForTaskItem;
  @FXML private TextField noteField;
  @FXML private Button allowOnceButton;
  @FXML private Button allowForWorkspaceButton;
  @FXML private Button denyButton;

  private CardController(
      CardPresenter cardPresenter,
      ObservableDoubleValue availableHeight,
      boolean hasTask,
      Consumer<FileReference> onOpenFile) {
    this.onOpenFile = onOpenFile;
    this.cardPresenter = cardPresenter;
    this.availableHeight = availableHeight;
    this.hasTask = hasTask;
  }

  /**
   * Loads the view.
   *
   * @param availableHeight the height shared by the card and the diff
   * @param hasTask false for hook cards, which do not offer "Allow for this task"
   */
  public static Parent load(
      CardPresenter cardPresenter,
      ObservableDoubleValue availableHeight,
      boolean hasTask,
      Consumer<FileReference> onOpenFile) {
    return FxmlViews.load(
        "card.fxml", new CardController(cardPresenter, availableHeight, hasTask, onOpenFile));
  }

  @FXML
  void initialize() {
    var activationDelay = new ButtonActivationDelay(buttonPane);
    var planEditor =
        new PlanEditor(planArea, planPathsArea, planPreviewPane, editPlanButton, onOpenFile);
    BooleanBinding isPlan = createCardBinding(card -> card.kind() == Card.Kind.PLAN);
    BooleanBinding hasGrants = createCardBinding(card -> !card.grants().isEmpty());
    FxmlViews.bindVisibility(root, createCardBinding(card -> card.kind() != Card.Kind.PUBLISH));
    FxmlViews.bindVisibility(deferredLabel, createCardBinding(Card::deferred));
    FxmlViews.bindVisibility(planPane, isPlan);
    FxmlViews.bindVisibility(bodyScrollPane, isPlan.not());
    FxmlViews.bindVisibility(allowForWorkspaceButton, isPlan.not());
    FxmlViews.bindVisibility(
        moreChoicesMenu, createCardBinding(card -> hasTask && !card.grants().isEmpty()));
    FxmlViews.bindHeightToContent(bodyScrollPane, heightFraction.multiply(availableHeight));
    planPane.prefHeightProperty().bind(Bindings.multiply(availableHeight, 0.56));
    BooleanBinding disabled =
        activationDelay.elapsedProperty().not().or(root.visibleProperty().not());
    allowOnceButton.disableProperty().bind(disabled.or(planEditor.createClearedBinding()));
    allowOnceButton
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    UiMessages.get(
                        planEditor.edited.get()
                            ? "plan.approveEdited"
                            : isPlan.get() ? "plan.approve" : "card.once"),
                isPlan,
                planEditor.edited));
    denyButton.disableProperty().bind(disabled);
    allowForWorkspaceButton.disableProperty().bind(disabled.or(hasGrants.not()));
    moreChoicesMenu.disableProperty().bind(allowForWorkspaceButton.disableProperty());
    allowForTaskItem.disableProperty().bind(allowForWorkspaceButton.disableProperty());
    bodyScrollPane.setOnKeyPressed(key -> {
      if (KeyCombination.valueOf("Shortcut+C").match(key)) {
        copyCard();
      }
    });
    KeyBindings.recordCommand(Command.FOCUS_NOTE, noteField, noteField::requestFocus);
    noteField.setOnAction(_ -> {
      if (!noteField.getText().isBlank()) {
        denyButton.fire();
      }
    });
    bindAnswerButton(
        allowOnceButton,
        "Shortcut+Shift+O",
        () ->
            planEditor.edited.get()
                ? planEditor.createEditedAnswer()
                : new CardAnswer(CardAnswer.Choice.ONCE, ""));
    bindAnswerButton(
        allowForWorkspaceButton,
        "Shortcut+Shift+W",
        () -> new CardAnswer(CardAnswer.Choice.WORKSPACE, ""));
    bindAnswerButton(
        denyButton,
        "Shortcut+Shift+D",
        () -> new CardAnswer(CardAnswer.Choice.DENY, noteField.getText()));
    allowForTaskItem.setOnAction(_ -> answerCard(new CardAnswer(CardAnswer.Choice.TASK, "")));
    cardPresenter
        .currentCardProperty()
        .subscribe(card -> {
          activationDelay.restart();
          moreChoicesMenu.hide();
          if (card != null && card.kind() != Card.Kind.PUBLISH) {
            planEditor.showPlan(card);
            showHeader(card);
            showFields(card);
          }
        });
  }

  /** Whether there is a card and it satisfies {@code predicate}. */
  private BooleanBinding createCardBinding(Predicate<Card> predicate) {
    return Bindings.createBooleanBinding(
        () ->
            Optional.ofNullable(cardPresenter.currentCardProperty().get())
                .filter(predicate)
                .isPresent(),
        cardPresenter.currentCardProperty());
  }

  private void bindAnswerButton(Button button, String keys, Supplier<CardAnswer> answer) {
    FxmlViews.addVisibleShortcut(button, keys);
    button
        .contentDisplayProperty()
        .bind(
            root.widthProperty()
                .map(width ->
                    width.doubleValue() < MIN_SHORTCUTS_WIDTH
                        ? ContentDisplay.TEXT_ONLY
                        : ContentDisplay.RIGHT));
    button.setOnAction(_ -> answerCard(answer.get()));
  }

  /** Copies the card's text, for a user who cannot select it with a mouse. */
  private void copyCard() {
    ControlFactory.copyToClipboard(
        Stream.concat(
                Stream.of(titleLabel.getText(), commandLabel.getText()),
                Stream.of(fieldsPane, factsGrid)
                    .flatMap(pane -> pane.lookupAll(".selectable").stream())
                    .map(value ->
                        ((Label) value.queryAccessibleAttribute(AccessibleAttribute.LABELED_BY))
                                .getText()
                            + ": "
                            + ((Label) value).getText()))
            .filter(line -> !line.isEmpty())
            .collect(joining("\n")));
  }

  private void answerCard(CardAnswer answer) {
    // Move the focus away, or a later Space press would answer the next card.
    if (root.isFocusWithin()) {
      root.getParent().requestFocus();
    }
    cardPresenter.answer(answer);
  }

  private void showHeader(Card card) {
    boolean risky = card.destructive() || !card.credentials().isEmpty();
    boolean isPlan = card.kind() == Card.Kind.PLAN;
    FxmlViews.setPseudoClass(root, "risky", risky);
    FxmlViews.setPseudoClass(root, "plan", isPlan);
    icon.setIconCode(
        isPlan ? Feather.LIST : risky ? Feather.ALERT_OCTAGON : Feather.ALERT_TRIANGLE);
    titleLabel.setText(
        TextSanitizer.sanitizeLine(isPlan ? card.title() : CardSentence.describeCard(card)));
    ruleLabel.setWrapText(isPlan);
    ruleLabel.setText(
        TextSanitizer.sanitizeLine(
            isPlan
                ? card.explanation()
                : card.title() + " \u00b7 " + UiMessages.get("card.askedBy", card.rule())));
  }

  private void showFields(Card card) {
    commandLabel.setText(TextSanitizer.sanitizeText(requireNonNullElse(card.command(), "")));
    commandLabel.setVisible(card.command() != null);
    commandLabel.setManaged(card.command() != null);
    noteField.clear();
    heightFraction.set(card.files().isEmpty() ? 0.62 : 0.42);
    bodyScrollPane.setVvalue(0);
    new CardFields(fieldsPane, factsGrid).showCard(card);
  }
}
