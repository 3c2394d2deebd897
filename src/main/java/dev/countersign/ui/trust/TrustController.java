package dev.countersign.ui.trust;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.PatchFormatter;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService.GrantStatus;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import dev.countersign.ui.trust.TrustViewModel.WorkspaceRow;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.fxml.FXML;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.ScrollPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** Binds the Trust screen. */
public final class TrustController {
  private final ScreenContext context;
  private final TrustViewModel viewModel;
  private Optional<Path> lastSelected = Optional.empty();

  @FXML private VBox root;
  @FXML private ProgressPane progressPane;
  @FXML private Label errorLabel;
  @FXML private Pane emptyPane;
  @FXML private Pane contentPane;
  @FXML private ListView<WorkspaceRow> workspaceList;
  @FXML private ScrollPane detailScrollPane;
  @FXML private Label nameLabel;
  @FXML private Label stateLabel;
  @FXML private Label pathLabel;
  @FXML private Button trustButton;
  @FXML private Button runCheckButton;
  @FXML private Button revokeTrustButton;
  @FXML private Label policyErrorLabel;
  @FXML private VBox changesPane;
  @FXML private LineList changedRulesList;
  @FXML private VBox permissionsPane;
  @FXML private Label permissionsTitleLabel;
  @FXML private GridPane summaryGrid;
  @FXML private VBox grantsPane;

  private TrustController(ScreenContext context) {
    this.context = context;
    viewModel = new TrustViewModel(context);
  }

  public static Parent load(ScreenContext context) {
    return FxmlViews.load("trust.fxml", new TrustController(context));
  }

  @FXML
  void initialize() {
    ReadOnlyObjectProperty<WorkspaceRow> selected =
        workspaceList.getSelectionModel().selectedItemProperty();
    workspaceList.setItems(viewModel.workspaces);
    workspaceList.setCellFactory(_ ->
        new WrapCell<>(
            this::createWorkspaceCell,
            workspaceRow ->
                workspaceRow.workspace().getName() + ", " + workspaceRow.getStateText()));
    viewModel.workspaces.subscribe(() -> {
      Optional<Path> rootToSelect = lastSelected.or(context.currentWorkspace());
      Platform.runLater(() ->
          viewModel.workspaces.stream()
              .max(
                  Comparator.comparing(workspaceRow ->
                      rootToSelect.equals(Optional.of(workspaceRow.workspace().getRoot()))))
              .ifPresent(workspaceList.getSelectionModel()::select));
    });
    progressPane.addTask(viewModel.loadTask, UiMessages.get("busy"));
    FxmlViews.bindOptionalText(errorLabel, viewModel.updateTask.errorMessageProperty());
    FxmlViews.bindVisibility(
        emptyPane,
        Bindings.isEmpty(viewModel.workspaces)
            .and(viewModel.loadTask.busyProperty().not())
            .and(viewModel.loadTask.errorMessageProperty().isEmpty()));
    FxmlViews.bindVisibility(contentPane, Bindings.isNotEmpty(viewModel.workspaces));
    FxmlViews.bindVisibility(detailScrollPane, selected.isNotNull());
    FxmlViews.bindVisibility(
        trustButton,
        selected
            .map(workspaceRow ->
                workspaceRow.rules().filter(rules -> !rules.isTrusted()).isPresent())
            .orElse(false));
    FxmlViews.bindVisibility(
        revokeTrustButton, selected.map(WorkspaceRow::revocable).orElse(false));
    FxmlViews.bindVisibility(
        runCheckButton,
        selected
            .map(workspaceRow ->
                workspaceRow
                    .rules()
                    .filter(
                        rules -> rules.isTrusted() && rules.policy().getCheckCommand().isPresent())
                    .isPresent())
            .orElse(false));
    FxmlViews.bindOptionalText(
        policyErrorLabel, selected.map(WorkspaceRow::errorMessage).orElse(""));
    FxmlViews.bindVisibility(
        changesPane,
        selected.map(workspaceRow -> !workspaceRow.difference().isEmpty()).orElse(false));
    FxmlViews.bindVisibility(
        permissionsPane,
        selected.map(workspaceRow -> workspaceRow.rules().isPresent()).orElse(false));
    selected.subscribe(
        workspaceRow -> Optional.ofNullable(workspaceRow).ifPresent(this::showWorkspace));
    ControlFactory.runWhenShown(root, viewModel::refresh);
    ControlFactory.addKeyHandler(root, Command.REFRESH, viewModel::refresh);
  }

  private Region createWorkspaceCell(WorkspaceRow workspaceRow) {
    var detailRow =
        new HBox(
            8,
            ControlFactory.createBadge(
                new Label(), workspaceRow.getStateText(), workspaceRow.getSeverity()),
            ControlFactory.createSingleLineLabel(
                workspaceRow
                        .rules()
                        .map(rules -> EnumNames.of(rules.policy().getProfile()))
                        .orElse("")
                    + UiMessages.get("trust.grantCount", workspaceRow.grants().size()),
                "muted"));
    detailRow.getStyleClass().add("small-text");
    var cell =
        new VBox(
            ControlFactory.createSingleLineLabel(
                ControlFactory.getUniqueName(
                    workspaceRow.workspace().getRoot(),
                    viewModel.workspaces.stream().map(other -> other.workspace().getRoot()))),
            detailRow);
    cell.getStyleClass().add("list-entry");
    return cell;
  }

  private void showWorkspace(WorkspaceRow workspaceRow) {
    lastSelected = Optional.of(workspaceRow.workspace().getRoot());
    nameLabel.setText(TextSanitizer.sanitizeLine(workspaceRow.workspace().getName()));
    ControlFactory.createBadge(stateLabel, workspaceRow.getStateText(), workspaceRow.getSeverity());
    pathLabel.setText(TextSanitizer.sanitizeLine(workspaceRow.workspace().getRoot().toString()));
    trustButton.setOnAction(_ ->
        TrustDialog.show(
            createRefreshingContext(), workspaceRow.workspace(), viewModel::handleTrustChanged));
    runCheckButton.setOnAction(
        _ -> CheckDialog.show(createRefreshingContext(), workspaceRow.workspace()));
    revokeTrustButton.setOnAction(_ ->
        ConfirmDialog.show(
            context.dialogHost(),
            UiMessages.get("trust.revokeTrustTitle", nameLabel.getText()),
            UiMessages.get("trust.revokeTrustText", workspaceRow.grants().size()),
            UiMessages.get("trust.revokeTrust"),
            () -> viewModel.revokeTrust(workspaceRow)));
    changedRulesList.setLines(PatchFormatter.parsePatch(workspaceRow.difference()));
    permissionsTitleLabel.setText(
        UiMessages.get(
            workspaceRow.rules().filter(PolicySnapshot::isTrusted).isPresent()
                ? "trust.rulesAllow"
                : "trust.rulesWouldAllow"));
    FxmlViews.populatePropertyGrid(
        summaryGrid, workspaceRow.rules().map(PolicySnapshot::formatSummary).orElse(List.of()));
    grantsPane
        .getChildren()
        .setAll(
            workspaceRow.grants().stream()
                .map(grant -> createGrantRow(workspaceRow, grant))
                .toList());
    if (workspaceRow.grants().isEmpty()) {
      grantsPane
          .getChildren()
          .add(FxmlViews.createLabel(UiMessages.get("trust.noGrants"), "muted", "panel-row"));
    }
  }

  /** Returns a context whose change listener also refreshes this screen. */
  private ScreenContext createRefreshingContext() {
    return new ScreenContext(
        context.app(),
        context.dialogHost(),
        context.currentWorkspace(),
        viewModel::handleTrustChanged);
  }

  private Node createGrantRow(WorkspaceRow workspaceRow, GrantStatus grant) {
    String description = TextSanitizer.sanitizeLine(grant.stored().grant().describe());
    var descriptionPane =
        new VBox(
            2,
            FxmlViews.createLabel(description, "code"),
            FxmlViews.createLabel(
                UiMessages.get(
                    "trust.grantUsage",
                    UiMessages.formatTimestamp(grant.stored().grantedAt()),
                    grant.stored().useCount()),
                "muted",
                "small-text"));
    grant
        .overriddenBy()
        .ifPresent(rule ->
            descriptionPane
                .getChildren()
                .add(
                    FxmlViews.createLabel(
                        UiMessages.get("trust.overridden", rule), "severity-asked", "small-text")));
    HBox.setHgrow(descriptionPane, Priority.ALWAYS);
    var revokeButton = new Button(UiMessages.get("trust.revoke"));
    revokeButton.setAccessibleText(revokeButton.getText() + " " + description);
    revokeButton.getStyleClass().addAll("small", "revoke");
    revokeButton.setMinWidth(Region.USE_PREF_SIZE);
    revokeButton.disableProperty().bind(viewModel.updateTask.busyProperty());
    revokeButton.setOnAction(_ -> {
      // The button is about to be removed; move the focus so that it does not pass to the next
      // Revoke button.
      detailScrollPane.requestFocus();
      viewModel.revokeGrant(workspaceRow, grant);
    });
    var row = new HBox(12, descriptionPane, revokeButton);
    row.setAlignment(Pos.CENTER_LEFT);
    row.getStyleClass().add("panel-row");
    return row;
  }
}
