package dev.countersign.ui.rules;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Decision;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Grant;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Verdict;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.UiMessages;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.fxml.FXML;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;

/** Shows the policy decision for a command, path or URL without executing anything. */
final class PolicyDryRunPane {
  /** An operation to evaluate, with the corresponding tool and argument names. */
  private enum OperationKind {
    RUN("run_command", "command"),
    READ("read_file", "path"),
    WRITE("write_file", "path"),
    DELETE("delete_file", "path"),
    FETCH("fetch_url", "url");

    private final String tool;
    private final String argument;

    OperationKind(String tool, String argument) {
      this.tool = tool;
      this.argument = argument;
    }
  }

  /** The policy to evaluate, and a description of its source. */
  record DryRunInput(WorkspaceService workspace, PolicySnapshot rules, String note) {}

  private static final int MAX_EFFECTS = 50;

  private final ObjectProperty<Optional<DryRunInput>> dryRunInput =
      new SimpleObjectProperty<>(Optional.empty());
  private final CancellableTask evaluationTask = new CancellableTask();

  @FXML private Label descriptionLabel;
  @FXML private ComboBox<OperationKind> operationComboBox;
  @FXML private TextField argumentField;
  @FXML private CheckBox unconfinedCheckBox;
  @FXML private ProgressPane progressPane;
  @FXML private VBox resultPane;

  @FXML
  void initialize() {
    operationComboBox.getItems().setAll(OperationKind.values());
    operationComboBox.setValue(OperationKind.RUN);
    ControlFactory.setItemFormatter(
        operationComboBox, kind -> UiMessages.get("dryRun." + EnumNames.of(kind)));
    argumentField
        .promptTextProperty()
        .bind(
            operationComboBox
                .valueProperty()
                .map(kind -> UiMessages.get("dryRun.example." + kind.argument)));
    descriptionLabel
        .textProperty()
        .bind(
            dryRunInput.map(newInput ->
                newInput.map(DryRunInput::note).orElse(UiMessages.get("dryRun.noRules"))));
    progressPane.addTask(evaluationTask, UiMessages.get("busy"));
    ControlFactory.debounceInput(argumentField.textProperty(), this::evaluateInput);
    Stream.of(dryRunInput, operationComboBox.valueProperty(), unconfinedCheckBox.selectedProperty())
        .forEach(input -> input.addListener((_, _, _) -> evaluateInput()));
  }

  void setInput(Optional<DryRunInput> newInput) {
    dryRunInput.set(newInput);
  }

  void focusInput() {
    argumentField.requestFocus();
  }

  private void evaluateInput() {
    Optional<DryRunInput> activeInput =
        dryRunInput.get().filter(_ -> !argumentField.getText().isBlank());
    OperationKind kind = operationComboBox.getValue();
    Map<String, String> arguments =
        Map.of(kind.argument, argumentField.getText().strip(), "content", "");
    boolean confined = !unconfinedCheckBox.isSelected();
    resultPane.getChildren().clear();
    evaluationTask.run(
        _ -> {
          try {
            return activeInput.isEmpty()
                ? Optional.<Decision>empty()
                : Optional.of(
                    activeInput
                        .get()
                        .workspace()
                        .createDryRun(activeInput.get().rules(), confined, "")
                        .decideWithStringArguments(kind.tool, arguments));
          } catch (InvalidProposalException e) {
            throw new UsageException(UiMessages.get("dryRun.invalid", e.getMessage()));
          }
        },
        decision -> decision.ifPresent(this::showDecision));
  }

  private void showDecision(Decision decision) {
    Label verdict =
        ControlFactory.createBadge(
            UiMessages.get("dryRun." + EnumNames.of(decision.computeVerdict())),
            decision.computeVerdict());
    verdict.getStyleClass().add("heading");
    var header = new VBox(2, verdict, FxmlViews.createLabel(decision.findRuleId(), "code"));
    header
        .getStyleClass()
        .addAll("dry-run-verdict", "tint-" + EnumNames.of(decision.computeVerdict()));
    resultPane.getChildren().add(header);
    decision.effectDecisions().stream()
        .sorted(Comparator.comparing(EffectDecision::verdict).reversed())
        .limit(MAX_EFFECTS)
        .forEach(effectDecision -> {
          Label effect =
              ControlFactory.createBadge(
                  effectDecision.effect().describe(), effectDecision.verdict());
          effect.getStyleClass().addAll("code", "icon-only");
          effect.setAccessibleText(EnumNames.of(effectDecision.verdict()) + " " + effect.getText());
          effect.setWrapText(true);
          resultPane
              .getChildren()
              .add(
                  new VBox(
                      2,
                      effect,
                      FxmlViews.createLabel(effectDecision.explanation(), "muted", "under-icon")));
        });
    if (decision.effectDecisions().size() > MAX_EFFECTS) {
      resultPane
          .getChildren()
          .add(
              FxmlViews.createLabel(
                  UiMessages.get("dryRun.more", decision.effectDecisions().size() - MAX_EFFECTS),
                  "muted"));
    }
    if (decision.computeVerdict() == Verdict.ASK && !decision.listOfferedGrants().isEmpty()) {
      resultPane
          .getChildren()
          .add(
              FxmlViews.createLabel(
                  UiMessages.get(
                      "dryRun.grant",
                      decision.listOfferedGrants().stream()
                          .limit(MAX_EFFECTS)
                          .map(Grant::describe)
                          .collect(joining("; "))),
                  "muted"));
    }
  }
}
