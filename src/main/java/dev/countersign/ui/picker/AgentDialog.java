package dev.countersign.ui.picker;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.RadioButton;
import javafx.scene.control.TextField;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.GridPane;

/** Selects a known ACP agent or accepts a custom command. */
public final class AgentDialog {
  private record AgentOptions(
      List<AgentConfig.DetectedAgent> detectedAgents, Optional<AgentConfig> lastUsed) {}

  private final DialogHost dialogHost;
  private final Countersign app;
  private final Consumer<AgentFactory> callback;
  private final BackgroundTask backgroundTask = new BackgroundTask();

  @FXML private ToggleGroup agentGroup;
  @FXML private GridPane agentGrid;
  @FXML private RadioButton customAgentOption;
  @FXML private TextField commandField;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button selectButton;

  private AgentDialog(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    this.dialogHost = dialogHost;
    this.app = app;
    this.callback = callback;
  }

  static Parent loadForm(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    return FxmlViews.load("agent-dialog.fxml", new AgentDialog(dialogHost, app, callback));
  }

  @FXML
  void initialize() {
    FxmlViews.bindOptionalText(errorLabel, backgroundTask.errorMessageProperty());
    customAgentOption.setUserData("");
    commandField.textProperty().subscribe((_, _) -> customAgentOption.setSelected(true));
    commandField.setOnAction(_ -> selectButton.fire());
    cancelButton.setOnAction(_ -> dialogHost.close());
    selectButton
        .disableProperty()
        .bind(agentGroup.selectedToggleProperty().isNull().or(backgroundTask.busyProperty()));
    selectButton.setOnAction(_ -> confirmSelection());
    backgroundTask.run(
        () ->
            new AgentOptions(
                app.getAgentConfigs().detectAgents(), app.getAgentConfigs().loadSelection()),
        this::populateForm);
  }

  private void populateForm(AgentOptions options) {
    GridPane.setRowIndex(customAgentOption, options.detectedAgents().size());
    GridPane.setRowIndex(commandField, options.detectedAgents().size());
    int row = 0;
    for (AgentConfig.DetectedAgent agent : options.detectedAgents()) {
      var radioButton = new RadioButton(agent.title());
      radioButton.setUserData(agent.name());
      radioButton.setToggleGroup(agentGroup);
      boolean installed = agent.installHint().isEmpty();
      radioButton.setSelected(
          options
              .lastUsed()
              .map(lastUsed -> lastUsed.name().equals(agent.name()))
              .orElse(installed && agentGroup.getSelectedToggle() == null));
      agentGrid.addRow(
          row++,
          radioButton,
          FxmlViews.createLabel(
              UiMessages.get(
                  !installed
                      ? "agent.missing"
                      : agent.settings().isEmpty() ? "agent.signedOut" : "agent.ready"),
              "muted"));
    }

    // The child order determines the focus traversal order.
    customAgentOption.toFront();
    commandField.toFront();
    options.lastUsed().map(AgentConfig::command).ifPresent(commandField::setText);
  }

  private void confirmSelection() {
    var config =
        new AgentConfig(
            (String) agentGroup.getSelectedToggle().getUserData(),
            customAgentOption.isSelected() ? commandField.getText() : "");
    backgroundTask.run(
        () -> {
          AgentFactory agentFactory = app.getAgentConfigs().resolveFactory(config);
          app.getAgentConfigs().saveSelection(config);
          return agentFactory;
        },
        agentFactory -> {
          dialogHost.close();
          callback.accept(agentFactory);
        });
  }
}
