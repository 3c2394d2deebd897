package dev.countersign.ui.picker;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Toggle;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.StackPane;

/** Selects a model or an external agent. Opens on the kind that was last used. */
public final class AgentPicker {
  private final DialogHost dialogHost;
  private final Countersign app;
  private final Consumer<AgentFactory> callback;
  private final Map<Toggle, Parent> forms = new HashMap<>();

  @FXML private ToggleGroup kindGroup;
  @FXML private ToggleButton modelKindToggle;
  @FXML private ToggleButton agentKindToggle;
  @FXML private StackPane formPane;

  private AgentPicker(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    this.dialogHost = dialogHost;
    this.app = app;
    this.callback = callback;
  }

  public static void show(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    dialogHost.show(
        FxmlViews.load("agent-picker.fxml", new AgentPicker(dialogHost, app, callback)));
  }

  @FXML
  void initialize() {
    kindGroup
        .selectedToggleProperty()
        .subscribe((previous, selected) -> {
          if (selected == null) {
            kindGroup.selectToggle(previous);
          } else {
            formPane.getChildren().setAll(forms.computeIfAbsent(selected, _ -> createForm()));
          }
        });
    new BackgroundTask()
        .run(
            () -> app.getAgentConfigs().loadSelection().isPresent(),
            agent -> (agent ? agentKindToggle : modelKindToggle).setSelected(true));
  }

  /** Forms are created lazily, because the model form probes for local servers. */
  private Parent createForm() {
    return agentKindToggle.isSelected()
        ? AgentDialog.loadForm(dialogHost, app, callback)
        : ModelDialog.loadForm(dialogHost, app, callback);
  }
}
