package dev.countersign.ui.picker;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.EnumNames;
import dev.countersign.action.HostAddresses;
import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.LocalModelDiscovery;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.model.ModelProvider;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.PasswordField;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.util.StringConverter;
import org.jspecify.annotations.Nullable;

/**
 * Selects a server and one of its models. An entered API key is stored only in the system keyring.
 */
public final class ModelDialog {
  private final DialogHost dialogHost;
  private final Countersign app;
  private final Consumer<AgentFactory> callback;
  private final BackgroundTask listTask = new BackgroundTask();
  private final BackgroundTask saveTask = new BackgroundTask();

  @FXML private ComboBox<ModelProvider> providerComboBox;
  @FXML private TextField urlField;
  @FXML private Button listModelsButton;
  @FXML private ComboBox<String> modelComboBox;
  @FXML private Label contextSizeLabel;
  @FXML private TextField contextSizeField;
  @FXML private Label apiKeyLabel;
  @FXML private PasswordField apiKeyField;
  @FXML private Label hintLabel;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button selectButton;

  private ModelDialog(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    this.dialogHost = dialogHost;
    this.app = app;
    this.callback = callback;
  }

  static Parent loadForm(DialogHost dialogHost, Countersign app, Consumer<AgentFactory> callback) {
    return FxmlViews.load("model-dialog.fxml", new ModelDialog(dialogHost, app, callback));
  }

  @FXML
  void initialize() {
    providerComboBox.getItems().setAll(ModelProvider.values());
    providerComboBox.setConverter(
        new StringConverter<>() {
          @Override
          public String toString(@Nullable ModelProvider item) {
            return item == null ? "" : UiMessages.get("model." + EnumNames.of(item));
          }

          @Override
          public ModelProvider fromString(String enteredText) {
            return providerComboBox.getValue();
          }
        });
    BooleanBinding isOllama = providerComboBox.valueProperty().isEqualTo(ModelProvider.OLLAMA);
    FxmlViews.bindVisibility(contextSizeField, isOllama);
    FxmlViews.bindVisibility(contextSizeLabel, isOllama);
    FxmlViews.bindVisibility(apiKeyField, isOllama.not());
    FxmlViews.bindVisibility(apiKeyLabel, isOllama.not());
    FxmlViews.bindOptionalText(
        errorLabel,
        Bindings.when(saveTask.errorMessageProperty().isEmpty())
            .then(listTask.errorMessageProperty())
            .otherwise(saveTask.errorMessageProperty()));
    listModelsButton.disableProperty().bind(listTask.busyProperty());
    listModelsButton.setOnAction(_ -> listModels(true));
    urlField.setOnAction(_ -> listModels(true));
    cancelButton.setOnAction(_ -> dialogHost.close());
    selectButton
        .disableProperty()
        .bind(modelComboBox.getEditor().textProperty().isEmpty().or(saveTask.busyProperty()));
    selectButton.setOnAction(_ -> confirmSelection());
    apiKeyField.setOnAction(_ -> selectButton.fire());
    contextSizeField.setOnAction(_ -> selectButton.fire());
    modelComboBox.addEventFilter(
        KeyEvent.KEY_PRESSED,
        event -> {
          if (event.getCode() == KeyCode.ENTER && !modelComboBox.isShowing()) {
            event.consume();
            selectButton.fire();
          }
        });
    saveTask.run(
        this::loadInitialConfig,
        initialConfig -> {
          populateForm(initialConfig);
          providerComboBox
              .valueProperty()
              .subscribe((_, selected) ->
                  populateForm(ModelConfig.createDefault(selected, app.getHost())));
        });
  }

  private ModelConfig loadInitialConfig() throws IOException {
    return app.getModelConfigs()
        .loadSelection()
        .or(() ->
            LocalModelDiscovery.discoverServers(app.getHost())
                .findFirst()
                .map(LocalModelDiscovery.DiscoveredServer::server))
        .orElse(ModelConfig.createDefault(ModelProvider.OLLAMA, app.getHost()));
  }

  private void populateForm(ModelConfig config) {
    providerComboBox.setValue(config.provider());
    urlField.setText(config.url());
    apiKeyField.clear();
    modelComboBox.getItems().clear();
    modelComboBox.setValue(config.name());
    contextSizeField.setText(Integer.toString(config.contextTokens()));
    String variable = config.provider().getKeyVariable();
    hintLabel.setText(
        variable.isEmpty()
            ? UiMessages.get("model.contextHint")
            : UiMessages.get(
                app.getHost().environment().containsKey(variable)
                    ? "model.keySet"
                    : "model.keyMissing",
                variable));
    // A remote server is contacted only on the user's request.
    if (HostAddresses.parse(config.url(), 0)
        .filter(server -> HostAddresses.isLocalHost(server.host()))
        .isPresent()) {
      listModels(!config.name().isEmpty());
    } else {
      listTask.run(List::of, _ -> {});
    }
  }

  private ModelConfig readForm() {
    String tokens = contextSizeField.getText().replaceAll("[\\s,_]", "");
    return new ModelConfig(
        requireNonNullElse(providerComboBox.getValue(), ModelProvider.OLLAMA),
        urlField.getText().strip(),
        modelComboBox.getEditor().getText().strip(),
        tokens.matches("[0-9]{1,8}") ? Integer.parseInt(tokens) : 0);
  }

  /**
   * Lists the server's models.
   *
   * @param selected false for a server that was only discovered, which is sent no API key
   */
  private void listModels(boolean selected) {
    ModelConfig config = readForm();
    listTask.run(
        () -> selected ? app.getModelConfigs().listModels(config) : config.listModelsWithoutKey(),
        models -> {
          String enteredText = modelComboBox.getEditor().getText();
          modelComboBox.getItems().setAll(models);
          modelComboBox.setValue(
              enteredText.isEmpty() && !models.isEmpty() ? models.getFirst() : enteredText);
        });
  }

  private void confirmSelection() {
    ModelConfig selected = readForm();
    String enteredText = apiKeyField.getText();
    saveTask.run(
        () -> {
          if (!enteredText.isBlank()) {
            app.getModelConfigs().storeKey(selected, enteredText);
          }
          AgentFactory model = AgentFactory.of(app.getModelConfigs().connectModel(selected));
          app.getModelConfigs().saveSelection(selected);
          return model;
        },
        model -> {
          dialogHost.close();
          callback.accept(model);
        });
  }
}
