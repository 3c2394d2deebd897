package dev.countersign.ui.trust;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.PatchFormatter;
import dev.countersign.app.rules.RuleFileTemplate;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.Profile;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.util.Optional;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.GridPane;
import org.jspecify.annotations.Nullable;

/**
 * Shows what a workspace's rules allow and asks for trust. Proposes a template if it has no rules.
 */
public final class TrustDialog {
  /** The displayed rules. Accepting trusts exactly this snapshot. */
  private record TrustRequest(
      PolicySnapshot rules, String difference, Optional<RuleFileTemplate> template) {}

  private final ScreenContext context;
  private final WorkspaceService workspace;
  private final Runnable callback;
  private final BackgroundTask backgroundTask = new BackgroundTask();
  private @Nullable TrustRequest currentRequest;

  @FXML private Label titleLabel;
  @FXML private Label pathLabel;
  @FXML private Label descriptionLabel;
  @FXML private GridPane templateGrid;
  @FXML private ComboBox<String> profileComboBox;
  @FXML private TextField checkField;
  @FXML private GridPane summaryGrid;
  @FXML private LineList differenceList;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button acceptButton;

  private TrustDialog(ScreenContext context, WorkspaceService workspace, Runnable callback) {
    this.context = context;
    this.workspace = workspace;
    this.callback = callback;
  }

  public static void show(ScreenContext context, WorkspaceService workspace, Runnable callback) {
    context
        .dialogHost()
        .show(FxmlViews.load("trust-dialog.fxml", new TrustDialog(context, workspace, callback)));
  }

  @FXML
  void initialize() {
    var activationDelay = new ButtonActivationDelay(acceptButton);
    activationDelay.restart();
    titleLabel.setText(
        UiMessages.get("trustDialog.title", TextSanitizer.sanitizeLine(workspace.getName())));
    pathLabel.setText(TextSanitizer.sanitizeLine(workspace.getRoot().toString()));
    profileComboBox.getItems().setAll(EnumNames.listNames(Profile.class));
    FxmlViews.bindVisibility(templateGrid, profileComboBox.valueProperty().isNotNull());
    FxmlViews.bindVisibility(differenceList, Bindings.isNotEmpty(differenceList.getItems()));
    FxmlViews.bindOptionalText(errorLabel, backgroundTask.errorMessageProperty());
    acceptButton
        .disableProperty()
        .bind(
            backgroundTask
                .busyProperty()
                .or(backgroundTask.errorMessageProperty().isNotEmpty())
                .or(activationDelay.elapsedProperty().not()));
    acceptButton.setOnAction(_ -> acceptRequest(requireNonNull(currentRequest)));
    cancelButton.setOnAction(_ -> context.dialogHost().close());
    backgroundTask.run(
        this::loadInitialRequest,
        initialRequest -> {
          initialRequest
              .template()
              .ifPresent(proposedTemplate -> {
                profileComboBox.setValue(EnumNames.of(proposedTemplate.profile()));
                checkField.setText(proposedTemplate.checkCommand());
                profileComboBox
                    .valueProperty()
                    .subscribe((_, _) -> updateTemplate(proposedTemplate));
                checkField.textProperty().subscribe((_, _) -> updateTemplate(proposedTemplate));
              });
          showRequest(initialRequest);
        });
  }

  private TrustRequest loadInitialRequest() throws IOException {
    PolicySnapshot rules = workspace.loadPolicy();
    return rules.files().workspace().containsKey(RuleFiles.CONSTRAINTS)
            || rules.state() == WorkspaceTrustStore.State.RULES_CHANGED
        ? new TrustRequest(rules, workspace.diffAgainstTrustedRules(rules), Optional.empty())
        : createRequest(RuleFileTemplate.detectTemplate(workspace));
  }

  private TrustRequest createRequest(RuleFileTemplate proposedTemplate) throws IOException {
    return new TrustRequest(
        workspace.loadPolicy(
            workspace
                .loadPolicy()
                .files()
                .withFile(RuleFiles.CONSTRAINTS, proposedTemplate.renderYaml())),
        "",
        Optional.of(proposedTemplate));
  }

  private void updateTemplate(RuleFileTemplate proposedTemplate) {
    var revised =
        new RuleFileTemplate(
            EnumNames.parse(Profile.class, profileComboBox.getValue()).orElseThrow(),
            proposedTemplate.buildSystem(),
            checkField.getText());
    backgroundTask.run(() -> createRequest(revised), this::showRequest);
  }

  private void showRequest(TrustRequest request) {
    currentRequest = request;
    descriptionLabel.setText(
        request
            .template()
            .map(proposedTemplate ->
                proposedTemplate.buildSystem().isEmpty()
                    ? UiMessages.get("trustDialog.noBuild")
                    : UiMessages.get("trustDialog.build", proposedTemplate.buildSystem()))
            .orElse(UiMessages.get("trustDialog." + EnumNames.of(request.rules().state()))));
    FxmlViews.populatePropertyGrid(
        summaryGrid,
        request.template().isPresent()
            ? request.rules().formatPermissions()
            : request.rules().formatSummary());
    differenceList.setLines(PatchFormatter.parsePatch(request.difference()));
  }

  private void acceptRequest(TrustRequest request) {
    backgroundTask.run(
        () -> {
          if (request.template().isPresent()) {
            request.template().get().writeRuleFile(workspace);
          }
          workspace.trustRules(request.rules());
          return request;
        },
        _ -> {
          context.dialogHost().close();
          CheckDialog.offerCheck(context, workspace, request.rules());
          callback.run();
        });
  }
}
