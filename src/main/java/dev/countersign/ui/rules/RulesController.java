package dev.countersign.ui.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.rules.ClaudeSettingsImporter;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.policy.RuleFiles;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.TextPromptDialog;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.rules.RulesViewModel.LoadedRules;
import dev.countersign.ui.trust.TrustDialog;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/** Binds the Rules screen: the effective policy, the editor and the dry-run pane. */
public final class RulesController {
  private final ScreenContext context;
  private final RulesViewModel viewModel;
  private final EditorViewModel editor;
  private final PolicyTable policyTable = new PolicyTable();
  private final PolicyDryRunPane dryRunPane = new PolicyDryRunPane();

  @FXML private VBox root;
  @FXML private ToggleGroup tabGroup;
  @FXML private ToggleButton editorToggle;
  @FXML private ComboBox<Path> workspaceComboBox;
  @FXML private ProgressPane progressPane;
  @FXML private HBox statusPane;
  @FXML private Label statusLabel;
  @FXML private Button reviewTrustButton;
  @FXML private Pane emptyPane;
  @FXML private Pane contentPane;
  @FXML private StackPane policyPane;
  @FXML private VBox editorPane;
  @FXML private ComboBox<String> ruleFileComboBox;
  @FXML private Label validationLabel;
  @FXML private Button goToErrorButton;
  @FXML private Button revertButton;
  @FXML private Button previewRulesButton;
  @FXML private Button suggestRulesButton;
  @FXML private Button importRulesButton;
  @FXML private CodeEditor codeEditor;
  @FXML private StackPane dryRunContainerPane;

  private RulesController(ScreenContext context) {
    this.context = context;
    viewModel = new RulesViewModel(context);
    editor = new EditorViewModel(context.app());
  }

  public static Parent load(ScreenContext context) {
    return FxmlViews.load("rules.fxml", new RulesController(context));
  }

  @FXML
  void initialize() {
    policyPane.getChildren().add(FxmlViews.load("policy-table.fxml", policyTable));
    dryRunContainerPane.getChildren().add(FxmlViews.load("policy-dry-run.fxml", dryRunPane));
    ControlFactory.bindTabs(tabGroup, policyPane, editorPane);
    progressPane.addTask(viewModel.loadTask, UiMessages.get("busy"));
    progressPane.addTask(editor.openTask, UiMessages.get("busy"));
    progressPane.addTask(editor.validationTask, UiMessages.get("editor.checking"));
    workspaceComboBox.setItems(viewModel.workspaces);
    ControlFactory.setItemFormatter(
        workspaceComboBox,
        directory -> ControlFactory.getUniqueName(directory, viewModel.workspaces.stream()));
    workspaceComboBox.valueProperty().bindBidirectional(viewModel.workspace);
    FxmlViews.bindVisibility(workspaceComboBox, Bindings.isNotEmpty(viewModel.workspaces));
    FxmlViews.bindVisibility(
        emptyPane,
        Bindings.isEmpty(viewModel.workspaces).and(viewModel.loadTask.busyProperty().not()));
    FxmlViews.bindVisibility(contentPane, viewModel.loadedRules.map(Optional::isPresent));
    reviewTrustButton.setOnAction(_ ->
        TrustDialog.show(
            context,
            viewModel.loadedRules.get().orElseThrow().workspace(),
            this::handleRulesChanged));
    bindEditor();
    bindProposalButtons();
    viewModel.loadedRules.subscribe(this::showRules);
    Stream.of(viewModel.loadedRules, editor.validation, editorToggle.selectedProperty())
        .forEach(input -> input.addListener((_, _, _) -> updateDryRunInput()));
    ControlFactory.runWhenShown(root, () -> viewModel.refresh(editor.edited.get()));
    ControlFactory.addKeyHandler(
        root, Command.REFRESH, () -> viewModel.refresh(editor.edited.get()));
    ControlFactory.addKeyHandler(root, Command.FIND, dryRunPane::focusInput);
  }

  private void bindEditor() {
    context.dialogHost().addCloseWarning(editor.edited, "closing.rules");
    // An edit must be saved or discarded before another file is opened.
    workspaceComboBox.disableProperty().bind(editor.edited);
    ruleFileComboBox.disableProperty().bind(editor.edited);
    ControlFactory.setItemFormatter(
        ruleFileComboBox,
        name -> name.equals(RuleFiles.BASE) ? UiMessages.get("editor.base") : name);
    ruleFileComboBox.valueProperty().subscribe((_, _) -> openFile());
    editorToggle
        .textProperty()
        .bind(
            Bindings.when(editor.edited)
                .then(UiMessages.get("rules.edited"))
                .otherwise(UiMessages.get("rules.edit")));
    codeEditor.textProperty().bindBidirectional(editor.text);
    codeEditor.visibleProperty().bind(editor.draft.map(Optional::isPresent));
    editor.validation.subscribe(validation -> {
      codeEditor.setError(validation.line(), validation.errorMessage());
      validationLabel.setVisible(!validation.equals(EditorViewModel.ValidationResult.EMPTY));
      ControlFactory.createBadge(
          validationLabel,
          validation.rules().isPresent()
              ? UiMessages.get("editor.valid")
              : validation.line() > 0
                  ? UiMessages.get("editor.line", validation.line(), validation.errorMessage())
                  : validation.errorMessage(),
          validation.rules().isPresent() ? HistoryStep.Severity.GOOD : HistoryStep.Severity.FAILED);
    });
    FxmlViews.bindVisibility(
        goToErrorButton, editor.validation.map(validation -> validation.line() > 0));
    goToErrorButton.setOnAction(_ -> codeEditor.goToError());
    revertButton.setOnAction(_ -> {
      if (editor.edited.get()) {
        ConfirmDialog.show(
            context.dialogHost(),
            UiMessages.get("editor.discardTitle"),
            UiMessages.get("editor.discardText"),
            UiMessages.get("editor.discard"),
            this::reloadFile);
      } else {
        reloadFile();
      }
    });
    previewRulesButton.disableProperty().bind(editor.canSave.not());
    previewRulesButton.setOnAction(_ ->
        SaveRulesDialog.show(
            context.dialogHost(),
            editor.draft.get().orElseThrow(),
            editor.text.get(),
            () -> {
              editor.closeFile();
              handleRulesChanged();
            }));
    ControlFactory.addKeyHandler(editorPane, Command.SAVE, previewRulesButton::fire);
  }

  private void bindProposalButtons() {
    Stream.of(suggestRulesButton, importRulesButton)
        .forEach(button ->
            button
                .disableProperty()
                .bind(editor.valid.not().or(contentPane.visibleProperty().not())));
    suggestRulesButton.setOnAction(
        _ -> RuleProposalDialog.showSuggestions(context.dialogHost(), createTargetDraft()));
    importRulesButton.setOnAction(_ -> {
      RuleProposalDialog.TargetDraft draft = createTargetDraft();
      Path workspaceRoot = draft.reports().workspaceService().getRoot();
      TextPromptDialog.show(
          context.dialogHost(),
          "importRules",
          ".claude/settings.json",
          name ->
              ClaudeSettingsImporter.importFile(
                  name.startsWith("~/")
                      ? Path.of(System.getProperty("user.home"), name.substring(2).strip())
                      : workspaceRoot.resolve(name.strip())),
          result -> RuleProposalDialog.showImport(context.dialogHost(), draft, result));
    });
  }

  private RuleProposalDialog.TargetDraft createTargetDraft() {
    return new RuleProposalDialog.TargetDraft(
        editor.draft.get().orElseThrow().getName(),
        editor.text.get(),
        context
            .app()
            .createPolicyReports(
                viewModel.loadedRules.get().orElseThrow().workspace(),
                editor.validation.get().rules().orElseThrow()),
        text -> {
          editor.text.set(text);
          editorToggle.setSelected(true);
        });
  }

  private void reloadFile() {
    editor.closeFile();
    viewModel.reload();
  }

  private void handleRulesChanged() {
    viewModel.reload();
    context.onChange().run();
  }

  private void openFile() {
    viewModel
        .loadedRules
        .get()
        .filter(_ -> ruleFileComboBox.getValue() != null)
        .ifPresent(loaded -> editor.openFile(loaded.workspace(), ruleFileComboBox.getValue()));
  }

  private void showRules(Optional<LoadedRules> loadedRules) {
    Optional<PolicySnapshot> rules = loadedRules.flatMap(LoadedRules::rules);
    boolean hideStatus =
        loadedRules.isEmpty() || rules.filter(PolicySnapshot::isTrusted).isPresent();
    statusPane.setVisible(!hideStatus);
    statusPane.setManaged(!hideStatus);
    reviewTrustButton.setVisible(rules.isPresent());
    FxmlViews.setPseudoClass(statusPane, "error", rules.isEmpty());
    loadedRules.ifPresent(loaded -> {
      statusLabel.setText(
          rules
              .map(snapshot -> UiMessages.get("rules.trustState." + EnumNames.of(snapshot.state())))
              .orElse(UiMessages.get("rules.invalid", loaded.errorMessage())));
      loaded
          .effective()
          .ifPresentOrElse(policyTable::showPolicy, () -> editorToggle.setSelected(true));
      policyPane.getChildren().getFirst().setVisible(rules.isPresent());
      if (!editor.edited.get()) {
        String fileToSelect =
            loaded.files().stream()
                .filter(name -> loaded.errorMessage().startsWith(name + ":"))
                .findFirst()
                .or(() ->
                    Optional.ofNullable(ruleFileComboBox.getValue())
                        .filter(loaded.files()::contains))
                .orElse(RuleFiles.CONSTRAINTS);
        ruleFileComboBox.setValue(null);
        ruleFileComboBox.getItems().setAll(loaded.files());
        ruleFileComboBox.setValue(fileToSelect);
      }
    });
  }

  private void updateDryRunInput() {
    boolean editorSelected = editorToggle.isSelected();
    dryRunPane.setInput(
        viewModel
            .loadedRules
            .get()
            .flatMap(loaded ->
                (editorSelected ? editor.validation.get().rules() : loaded.rules())
                    .map(rules ->
                        new PolicyDryRunPane.DryRunInput(
                            loaded.workspace(),
                            rules,
                            UiMessages.get(
                                editorSelected ? "dryRun.draft" : "dryRun.effective")))));
  }
}
