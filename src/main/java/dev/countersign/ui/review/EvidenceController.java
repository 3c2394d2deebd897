package dev.countersign.ui.review;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.TestValidation;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import javafx.beans.binding.Bindings;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The Evidence tab: the check, the test validation and the flagged files of the publish card. */
final class EvidenceController {
  private final Tab tab = new Tab(UiMessages.get("evidence.tab"));
  private final TabPane tabPane;
  private final ReviewViewModel review;
  private final ReviewContext context;

  /** True from a validation request until the next publish card or the end of the task. */
  private final BooleanProperty validating = new SimpleBooleanProperty();

  @FXML private Label checkResultLabel;
  @FXML private Label newTestsLabel;
  @FXML private Label originalTestsLabel;
  @FXML private Label explanationLabel;
  @FXML private Button validateButton;
  @FXML private Label validationHintLabel;
  @FXML private VBox flagsPane;

  private EvidenceController(TabPane tabPane, ReviewViewModel review, ReviewContext context) {
    this.tabPane = tabPane;
    this.review = review;
    this.context = context;
    tab.setId("evidenceTab");
    tab.setClosable(false);
  }

  /** Adds the tab to {@code tabPane} while a publish card is pending. */
  static void bindTab(
      TabPane tabPane, ReviewViewModel review, CardPresenter cardPresenter, ReviewContext context) {
    var controller = new EvidenceController(tabPane, review, context);
    cardPresenter.currentCardProperty().subscribe(controller::updateTab);
    context
        .runningProperty()
        .subscribe((_, running) -> {
          if (!running) {
            controller.validating.set(false);
            controller.updateTab(null);
          }
        });
  }

  @FXML
  void initialize() {
    validateButton
        .textProperty()
        .bind(
            validating.map(
                running -> UiMessages.get(running ? "evidence.validating" : "evidence.validate")));
    validateButton
        .disableProperty()
        .bind(validating.or(review.verification.isNotEqualTo(CheckStatus.PASSED)));
    validationHintLabel
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    UiMessages.get(
                        !context.requiresCheckProperty().getValue()
                            ? "evidence.noCheck"
                            : review.verification.get() == CheckStatus.PASSED
                                ? "evidence.hint"
                                : "evidence.needsPass"),
                context.requiresCheckProperty(),
                review.verification));
    validateButton.setOnAction(_ -> {
      validating.set(true);
      // Unlike a direct answer, this retains the user's rejections.
      context.applyRevisions(CardAnswer.ofTestValidationRequest().revisions());
    });
    review.verification.subscribe((_, _) -> {
      Card card = review.publishCard.getValue();
      if (card != null) {
        showResults(card);
      }
    });
  }

  private void updateTab(@Nullable Card card) {
    if (card == null || card.kind() != Card.Kind.PUBLISH) {
      if (!validating.get()) {
        tabPane.getTabs().remove(tab);
      }
      return;
    }
    if (tab.getContent() == null) {
      tab.setContent(FxmlViews.load("evidence.fxml", this));
    }
    if (!tabPane.getTabs().contains(tab)) {
      tabPane.getTabs().add(1, tab);
    }
    if (validating.get()) {
      tabPane.getSelectionModel().select(tab);
      validating.set(false);
    }
    showResults(card);
    flagsPane.getChildren().clear();
    addFlagList("plan.unplanned", card.unplannedPaths());
    addFlagList(
        "evidence.notes",
        card.files().stream()
            .flatMap(file -> file.notes().stream().map(note -> file.path() + ": " + note))
            .toList());
  }

  private void showResults(Card card) {
    boolean stale = review.verification.get() == CheckStatus.STALE;
    boolean baselineFailed = card.explanation().contains(TestValidation.BASELINE_FAILED);
    showResult(checkResultLabel, card.verification(), CheckStatus.PASSED, stale);
    showResult(
        newTestsLabel,
        card.testsWithoutChange(),
        baselineFailed ? null : CheckStatus.FAILED,
        stale);
    showResult(originalTestsLabel, card.originalTestsWithChange(), CheckStatus.PASSED, stale);
    explanationLabel.setText(
        stale ? UiMessages.get("evidence.stale") : TextSanitizer.sanitizeText(card.explanation()));
  }

  /**
   * Displays {@code result}, which is the label of a {@link CheckStatus}.
   *
   * @param expected the status that supports the change, or null if none does
   */
  private static void showResult(
      Label label, String result, @Nullable CheckStatus expected, boolean stale) {
    boolean hasRun = !result.equals(CheckStatus.NOT_RUN.formatLabel());
    label.setText(hasRun && stale ? CheckStatus.STALE.formatLabel() : result);
    label.getStyleClass().setAll("label");
    if (!hasRun || stale) {
      label.setGraphic(new FontIcon(Feather.CIRCLE));
      label.getStyleClass().add("muted");
    } else if (expected != null && result.equals(expected.formatLabel())) {
      label.setText(
          expected == CheckStatus.FAILED ? UiMessages.get("evidence.expected", result) : result);
      label.setGraphic(new FontIcon(Feather.CHECK_CIRCLE));
      label.getStyleClass().add("favorable");
    } else {
      label.setGraphic(new FontIcon(Feather.ALERT_TRIANGLE));
      label.getStyleClass().add("risk");
    }
  }

  private void addFlagList(String titleKey, List<String> lines) {
    if (!lines.isEmpty()) {
      flagsPane
          .getChildren()
          .addAll(
              FxmlViews.createLabel(UiMessages.get(titleKey), "strong"),
              SummaryController.createPathList(lines.stream()));
    }
  }
}
