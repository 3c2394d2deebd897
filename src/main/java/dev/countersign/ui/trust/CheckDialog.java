package dev.countersign.ui.trust;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Approver;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.rules.SandboxProposal;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.CheckDiagnosis;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.RuleFiles;
import dev.countersign.task.CancellationToken;
import dev.countersign.ui.card.CardController;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/**
 * Runs the required check in the sandbox, and offers to add the settings that a failure points to.
 * Closing the dialog stops the check.
 */
final class CheckDialog {
  private static final int MAX_OUTPUT_LENGTH = 20_000;
  private static final double MAX_CARD_HEIGHT = 420;

  private final ScreenContext context;
  private final WorkspaceService workspace;
  private final CardPresenter cardPresenter = new CardPresenter(new CardQueue(), () -> {});
  private final BackgroundTask checkTask = new BackgroundTask();
  private final BackgroundTask saveTask = new BackgroundTask();
  private final ObservableList<SandboxProposal> selectedProposals =
      FXCollections.observableArrayList();
  private final ThrottledAction outputUpdate = new ThrottledAction(200, this::showOutput);
  private final AtomicReference<String> outputTail = new AtomicReference<>("");
  private final AtomicBoolean outputPending = new AtomicBoolean();
  private final CancellationToken cancellation = new CancellationToken();

  @FXML private VBox root;
  @FXML private Label titleLabel;
  @FXML private Label stateLabel;
  @FXML private VBox cardPane;
  @FXML private LineList outputList;
  @FXML private VBox proposalsSection;
  @FXML private ScrollPane proposalsScrollPane;
  @FXML private VBox proposalsPane;
  @FXML private Label errorLabel;
  @FXML private Button closeButton;
  @FXML private Button addSettingsButton;

  private CheckDialog(ScreenContext context, WorkspaceService workspace) {
    this.context = context;
    this.workspace = workspace;
  }

  /** Offers the check without a dialog, because a task may be starting. */
  static void offerCheck(ScreenContext context, WorkspaceService workspace, PolicySnapshot rules) {
    rules
        .policy()
        .getCheckCommand()
        .ifPresent(command ->
            context
                .dialogHost()
                .getNoticeBar()
                .showOffer(
                    UiMessages.get(
                        "check.offer",
                        workspace.getName(),
                        ControlFactory.abbreviateToFirstLine(command)),
                    UiMessages.get("check.run"),
                    () -> show(context, workspace)));
  }

  static void show(ScreenContext context, WorkspaceService workspace) {
    var dialog = new CheckDialog(context, workspace);
    context.dialogHost().getNoticeBar().removeOffer();
    context.dialogHost().show(FxmlViews.load("check-dialog.fxml", dialog));
    dialog.root.parentProperty().subscribe((_, _) -> dialog.cancellation.cancel());
    dialog.runCheck();
  }

  @FXML
  void initialize() {
    titleLabel.setText(
        UiMessages.get("check.title", TextSanitizer.sanitizeLine(workspace.getName())));
    cardPane
        .getChildren()
        .add(
            CardController.load(
                cardPresenter, new SimpleDoubleProperty(MAX_CARD_HEIGHT), false, _ -> {}));
    FxmlViews.bindVisibility(cardPane, cardPresenter.currentCardProperty().isNotNull());
    FxmlViews.bindVisibility(outputList, cardPresenter.currentCardProperty().isNull());
    FxmlViews.bindVisibility(proposalsSection, Bindings.isNotEmpty(proposalsPane.getChildren()));
    FxmlViews.bindVisibility(addSettingsButton, proposalsSection.visibleProperty());
    FxmlViews.bindHeightToContent(proposalsScrollPane, new SimpleDoubleProperty(170));
    FxmlViews.bindOptionalText(
        errorLabel, checkTask.errorMessageProperty().concat(saveTask.errorMessageProperty()));
    FxmlViews.bindVisibility(stateLabel, checkTask.errorMessageProperty().isEmpty());
    closeButton
        .textProperty()
        .bind(
            checkTask
                .busyProperty()
                .map(busy -> UiMessages.get(busy ? "check.stop" : "dialog.close")));
    closeButton.setOnAction(_ -> context.dialogHost().close());
    var activationDelay = new ButtonActivationDelay(addSettingsButton);
    addSettingsButton.visibleProperty().subscribe(_ -> activationDelay.restart());
    addSettingsButton
        .disableProperty()
        .bind(
            Bindings.isEmpty(selectedProposals)
                .or(saveTask.busyProperty())
                .or(activationDelay.elapsedProperty().not()));
    addSettingsButton.setOnAction(_ -> saveProposals());
  }

  private void runCheck() {
    proposalsPane.getChildren().clear();
    selectedProposals.clear();
    outputTail.set("");
    showOutput();
    ControlFactory.createBadge(
        stateLabel, UiMessages.get("check.running"), HistoryStep.Severity.PLAIN);
    Approver approver = cardPresenter.createApprover(workspace.getName());
    checkTask.runOn(
        AgentSession.createWorkerFactory(),
        () ->
            CheckDiagnosis.runCheck(
                context.app().createSessionService(workspace),
                approver,
                this::handleEvent,
                cancellation),
        this::showDiagnosis);
  }

  /** Runs off the UI thread. */
  private void handleEvent(TaskEvent event) {
    if (event instanceof TaskEvent.Output output) {
      outputTail.updateAndGet(tail -> StringUtils.right(tail + output.text(), MAX_OUTPUT_LENGTH));
      if (!outputPending.getAndSet(true)) {
        Platform.runLater(outputUpdate::requestRun);
      }
    }
  }

  private void showOutput() {
    outputPending.set(false);
    outputList.setLines(
        requireNonNull(outputTail.get())
            .lines()
            .map(line -> new DetailLine(DetailLine.Style.CODE, "", line))
            .toList());
    outputList.scrollTo(outputList.getItems().size());
  }

  private void showDiagnosis(CheckDiagnosis diagnosis) {
    List<SandboxProposal> proposals =
        diagnosis.passed() ? List.of() : SandboxProposal.listProposals(diagnosis);
    ControlFactory.createBadge(
        stateLabel,
        UiMessages.get(
            diagnosis.passed()
                ? "check.passed"
                : proposals.isEmpty() ? "check.failedWithoutProposal" : "check.failed",
            Strings.CS.removeEnd(diagnosis.summary(), ".")),
        diagnosis.passed() ? HistoryStep.Severity.GOOD : HistoryStep.Severity.FAILED);
    for (SandboxProposal proposal : proposals) {
      var checkBox =
          new CheckBox(
              TextSanitizer.sanitizeLine("sandbox." + proposal.key() + ": " + proposal.value()));
      checkBox.setMnemonicParsing(false);
      checkBox.setWrapText(true);
      checkBox.getStyleClass().add("code");
      checkBox.setSelected(!proposal.isSensitive());
      checkBox
          .selectedProperty()
          .subscribe(selected -> {
            selectedProposals.remove(proposal);
            if (selected) {
              selectedProposals.add(proposal);
            }
          });
      proposalsPane.getChildren().add(checkBox);
    }
    outputUpdate.requestRun();
  }

  private void saveProposals() {
    List<SandboxProposal> proposals = List.copyOf(selectedProposals);
    saveTask.run(
        () -> {
          SandboxProposal.saveProposals(
              context.app().openRuleFile(workspace, RuleFiles.CONSTRAINTS), proposals);
          return proposals;
        },
        _ -> {
          context.onChange().run();
          if (root.getScene() != null) {
            root.requestFocus();
            runCheck();
          }
        });
  }
}
