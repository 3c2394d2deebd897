package dev.countersign.ui.rules;

import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.app.rules.ClaudeSettingsImporter;
import dev.countersign.app.rules.PolicyReports;
import dev.countersign.app.rules.RulePreview;
import dev.countersign.app.rules.RuleProposal;
import dev.countersign.app.rules.RuleSuggester;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** Lists suggested or imported rules, replays the selected ones, and adds them to the draft. */
final class RuleProposalDialog {
  /**
   * The draft that receives the rules.
   *
   * @param reports replays the history under the rules of {@code text}
   * @param onEdit receives {@code text} with the selected rules added
   */
  record TargetDraft(String name, String text, PolicyReports reports, Consumer<String> onEdit) {}

  /**
   * @param descriptions the origin of each proposal
   * @param skipped each entry that has no proposal, with the reason
   */
  private record ProposalList(Map<RuleProposal, String> descriptions, List<String> skipped) {}

  private final DialogHost dialogHost;
  private final TargetDraft draft;
  private final String keyPrefix;
  private final CancellableTask loadTask = new CancellableTask();
  private final CancellableTask replayTask = new CancellableTask();
  private final BackgroundTask addTask = new BackgroundTask();
  private final Map<RuleProposal, CheckBox> checkBoxes = new LinkedHashMap<>();

  @FXML private Label titleLabel;
  @FXML private Label targetLabel;
  @FXML private ProgressPane progressPane;
  @FXML private VBox proposalsPane;
  @FXML private Label replayLabel;
  @FXML private DifferenceList differenceList;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button addRulesButton;

  private RuleProposalDialog(DialogHost dialogHost, TargetDraft draft, String keyPrefix) {
    this.dialogHost = dialogHost;
    this.draft = draft;
    this.keyPrefix = keyPrefix;
  }

  static void showSuggestions(DialogHost dialogHost, TargetDraft draft) {
    new RuleProposalDialog(dialogHost, draft, "suggestRules")
        .showDialog(_ -> loadSuggestions(draft.reports()));
  }

  static void showImport(
      DialogHost dialogHost, TargetDraft draft, ClaudeSettingsImporter.ImportResult result) {
    Map<RuleProposal, String> descriptions = new LinkedHashMap<>(result.sources());
    descriptions.replaceAll((_, source) -> UiMessages.get("importRules.source", source));
    new RuleProposalDialog(dialogHost, draft, "importRules")
        .showDialog(_ -> new ProposalList(descriptions, result.skipped()));
  }

  private static ProposalList loadSuggestions(PolicyReports reports) throws IOException {
    Map<RuleProposal, String> descriptions = new LinkedHashMap<>();
    for (RuleSuggester.Suggestion suggestion : new RuleSuggester(reports).suggestRules()) {
      descriptions.put(
          suggestion.proposal(),
          UiMessages.get(
              suggestion.proposal().verdict() == Verdict.ALLOW
                  ? "suggestRules.allowed"
                  : "suggestRules.denied",
              suggestion.answerCount()));
    }
    return new ProposalList(descriptions, List.of());
  }

  private void showDialog(CancellableTask.Job<ProposalList> loadJob) {
    Parent view = FxmlViews.load("rule-proposal-dialog.fxml", this);
    dialogHost.show(view);
    view.parentProperty()
        .subscribe((_, _) -> {
          loadTask.cancel();
          replayTask.cancel();
        });
    loadTask.run(loadJob, this::showProposals);
  }

  @FXML
  void initialize() {
    titleLabel.setText(UiMessages.get(keyPrefix + ".title"));
    targetLabel.setText(
        UiMessages.get("proposals.target", TextSanitizer.sanitizeLine(draft.name())));
    progressPane.addTask(loadTask, UiMessages.get("busy"));
    progressPane.addTask(replayTask, UiMessages.get("save.replaying"));
    FxmlViews.bindOptionalText(errorLabel, addTask.errorMessageProperty());
    cancelButton.setOnAction(_ -> dialogHost.close());
    addRulesButton.setOnAction(_ -> addSelectedRules());
  }

  private void showProposals(ProposalList proposals) {
    proposals
        .descriptions()
        .forEach((proposal, description) -> {
          var checkBox =
              new CheckBox(
                  TextSanitizer.sanitizeLine(
                      (proposal.kind().equals(RuleProposal.SCOPE) ? "scope.allow: " : "")
                          + proposal.formatEntry()));
          checkBox.setMnemonicParsing(false);
          checkBox.setWrapText(true);
          checkBox.getStyleClass().add("code");
          checkBox.setSelected(true);
          checkBox.selectedProperty().subscribe((_, _) -> replaySelection());
          checkBoxes.put(proposal, checkBox);
          proposalsPane
              .getChildren()
              .add(
                  new VBox(2, checkBox, FxmlViews.createLabel(description, "muted", "under-icon")));
        });
    if (checkBoxes.isEmpty()) {
      proposalsPane.getChildren().add(FxmlViews.createLabel(UiMessages.get(keyPrefix + ".empty")));
    } else {
      replaySelection();
    }
    for (String entry : proposals.skipped()) {
      proposalsPane
          .getChildren()
          .add(FxmlViews.createLabel(UiMessages.get("importRules.skipped", entry), "muted"));
    }
  }

  private List<RuleProposal> listSelectedProposals() {
    return checkBoxes.entrySet().stream()
        .filter(entry -> entry.getValue().isSelected())
        .map(Map.Entry::getKey)
        .toList();
  }

  private void replaySelection() {
    List<RuleProposal> selected = listSelectedProposals();
    addRulesButton.setDisable(selected.isEmpty());
    replayLabel.setText("");
    differenceList.setDifferences(List.of());
    replayTask.run(
        _ -> new RulePreview(draft.reports()).listDifferences(selected),
        differences -> {
          replayLabel.setText(UiMessages.get("proposals.changed", differences.size()));
          differenceList.setDifferences(differences);
        });
  }

  private void addSelectedRules() {
    List<RuleProposal> selected = listSelectedProposals();
    addTask.run(
        () -> RuleProposal.addToText(draft.text(), selected),
        text -> {
          if (titleLabel.getScene() != null) {
            dialogHost.close();
            draft.onEdit().accept(text);
          }
        });
  }
}
