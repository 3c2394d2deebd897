package dev.countersign.ui.review;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Card;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DisclosurePane;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableDoubleValue;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.ContentDisplay;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.ToggleButton;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/**
 * The publish card, and the evidence from the history, which is displayed below the agent's
 * summary.
 */
final class SummaryController {
  private static final int MAX_LISTED_ITEMS = 100;
  private static final int MAX_OUTPUT_LENGTH = 6_000;

  private final ReviewViewModel review;
  private final ReviewContext context;
  private final ObservableDoubleValue availableHeight;
  private final BackgroundTask loadTask = new BackgroundTask();

  @FXML private HBox root;
  @FXML private FontIcon icon;
  @FXML private Label titleLabel;
  @FXML private Label riskLabel;
  @FXML private ToggleButton collapseToggle;
  @FXML private ScrollPane bodyScrollPane;
  @FXML private VBox evidenceSection;
  @FXML private VBox evidencePane;
  @FXML private Label errorLabel;

  private SummaryController(
      ReviewViewModel review, ReviewContext context, ObservableDoubleValue availableHeight) {
    this.review = review;
    this.context = context;
    this.availableHeight = availableHeight;
  }

  static Parent load(
      ReviewViewModel review,
      ReviewContext context,
      ObservableDoubleValue availableHeight,
      Pane evidenceContainer) {
    var controller = new SummaryController(review, context, availableHeight);
    Parent view = FxmlViews.load("summary.fxml", controller);
    evidenceContainer.getChildren().add(controller.evidenceSection);
    return view;
  }

  @FXML
  void initialize() {
    FxmlViews.bindVisibility(root, review.awaitsPublishProperty());
    FxmlViews.bindVisibility(evidenceSection, review.awaitsPublishProperty());
    FxmlViews.bindVisibility(bodyScrollPane, collapseToggle.selectedProperty().not());
    FxmlViews.bindVisibility(riskLabel, riskLabel.textProperty().isNotEmpty());
    FxmlViews.bindOptionalText(errorLabel, loadTask.errorMessageProperty());
    collapseToggle
        .selectedProperty()
        .subscribe(collapsed ->
            collapseToggle.setGraphic(
                new FontIcon(collapsed ? Feather.CHEVRON_UP : Feather.CHEVRON_DOWN)));
    FxmlViews.bindHeightToContent(bodyScrollPane, Bindings.multiply(availableHeight, 0.36));
    review.verification.subscribe(status -> {
      boolean failed = status == CheckStatus.FAILED;
      FxmlViews.setPseudoClass(root, "risky", failed);
      icon.setIconCode(failed ? Feather.ALERT_OCTAGON : Feather.UPLOAD);
    });
    review.publishCard.subscribe(card -> Optional.ofNullable(card).ifPresent(this::showCard));
  }

  private void showCard(Card card) {
    titleLabel.setText(card.title());
    riskLabel.setText(
        Stream.of(
                card.destructive() ? UiMessages.get("summary.destructive") : "",
                card.unplannedPaths().isEmpty()
                    ? ""
                    : UiMessages.get("plan.unplannedCount", card.unplannedPaths().size()),
                card.credentials().isEmpty() ? "" : UiMessages.get("summary.secrets"))
            .filter(warning -> !warning.isEmpty())
            .collect(joining(" \u00b7 ")));

    evidencePane.getChildren().clear();
    bodyScrollPane.setVvalue(0);
    loadTask.run(context::getSteps, steps -> showEvidence(card, steps));
  }

  private void showEvidence(Card card, List<HistoryStep> steps) {
    review.mentions.loadReplies(steps);
    List<String> readPaths =
        filterProposals(steps, "read")
            .filter(step -> step.getSeverity() == HistoryStep.Severity.GOOD)
            .map(HistoryStep::getSubject)
            .distinct()
            .toList();
    List<ReviewFile> changed = review.entries.get();
    List<String> unmentioned =
        changed.stream().filter(review::isUnmentioned).map(entry -> entry.file().path()).toList();
    List<HistoryStep> commands = filterProposals(steps, "run").toList();
    Optional<HistoryStep> check = filterProposals(steps, "check").reduce((_, later) -> later);
    evidencePane
        .getChildren()
        .setAll(
            new DisclosurePane(
                new Label(UiMessages.get("summary.read", readPaths.size())),
                () -> createPathList(readPaths.stream())),
            new DisclosurePane(
                unmentioned.isEmpty()
                    ? new Label(UiMessages.get("summary.changed", changed.size()))
                    : createWarningLabel(
                        UiMessages.get("summary.unmentioned", changed.size(), unmentioned.size())),
                () ->
                    createPathList(
                        changed.stream()
                            .map(entry ->
                                entry.file().path()
                                    + (review.isUnmentioned(entry)
                                        ? "  " + UiMessages.get("summary.notMentioned")
                                        : "")))),
            new DisclosurePane(
                new Label(
                    UiMessages.get(
                        "summary.ran",
                        commands.stream()
                            .filter(step -> step.getSeverity() != HistoryStep.Severity.REFUSED)
                            .count(),
                        commands.stream()
                            .filter(step -> step.getSeverity() == HistoryStep.Severity.FAILED)
                            .count(),
                        commands.stream()
                            .filter(step -> step.getSeverity() == HistoryStep.Severity.REFUSED)
                            .count())),
                () ->
                    new VBox(
                        commands.stream()
                            .skip(Math.max(0, commands.size() - MAX_LISTED_ITEMS))
                            .map(SummaryController::createCommandRow)
                            .toArray(Node[]::new))),
            new DisclosurePane(
                createCheckLabel(card),
                () ->
                    check
                        .map(SummaryController::createOutputLabel)
                        .orElseGet(() -> createPathList(Stream.empty()))));
  }

  private Label createCheckLabel(Card card) {
    Label label = ControlFactory.createSingleLineLabel("", card.needsReason() ? "risk" : "plain");
    label
        .textProperty()
        .bind(
            review.verification.map(status ->
                status == CheckStatus.STALE
                    ? UiMessages.get("review.check.stale")
                    : ControlFactory.abbreviateToFirstLine(
                        card.explanation().lines().findFirst().orElse(""))));
    return label;
  }

  private static Stream<HistoryStep> filterProposals(List<HistoryStep> steps, String verb) {
    return steps.stream()
        .filter(
            step -> step.getEvent() instanceof ActionEvent.Proposed && step.getVerb().equals(verb));
  }

  private static Label createWarningLabel(String text) {
    var label = new Label(text, new FontIcon(Feather.EYE_OFF));
    label.setContentDisplay(ContentDisplay.RIGHT);
    label.getStyleClass().add("warning-note");
    return label;
  }

  static Node createPathList(Stream<String> paths) {
    List<String> pathList = paths.toList();
    return FxmlViews.createLabel(
        pathList.isEmpty()
            ? UiMessages.get("card.none")
            : pathList.stream()
                    .limit(MAX_LISTED_ITEMS)
                    .map(TextSanitizer::sanitizeLine)
                    .collect(joining("\n"))
                + (pathList.size() > MAX_LISTED_ITEMS
                    ? "\n" + UiMessages.get("card.more", pathList.size() - MAX_LISTED_ITEMS)
                    : ""),
        "code",
        "muted");
  }

  private static Node createCommandRow(HistoryStep step) {
    Label line =
        ControlFactory.createBadge(
            ControlFactory.createSingleLineLabel("", "code"),
            (step.getSeverity() == HistoryStep.Severity.REFUSED
                    ? UiMessages.get("step.refused")
                    : ControlFactory.abbreviateToFirstLine(step.formatResult()))
                + "  "
                + ControlFactory.abbreviateToFirstLine(step.getSubject()),
            step.getSeverity());
    return new DisclosurePane(line, () -> createOutputLabel(step));
  }

  private static Node createOutputLabel(HistoryStep step) {
    Label label =
        FxmlViews.createLabel(
            StringUtils.abbreviateMiddle(
                ("$ " + step.getSubject() + "\n" + step.getOutput()).strip(),
                "\n\u2026\n",
                MAX_OUTPUT_LENGTH),
            "code",
            "code-block");
    label.setMaxWidth(Double.MAX_VALUE);
    return label;
  }
}
