package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TaskMode;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.CheckMenuItem;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.MenuButton;
import javafx.scene.control.RadioMenuItem;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.control.ToggleGroup;
import javafx.scene.control.Tooltip;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;
import javafx.scene.text.Text;
import org.apache.commons.lang3.StringUtils;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Binds the message box, the model button and the usage of the task. */
final class ComposerController {
  private static final int MAX_VISIBLE_LINES = 12;

  /** Below this width the Stop button replaces the model button. */
  private static final double MIN_FULL_BAR_WIDTH = 440;

  private final WorkViewModel viewModel;
  private final Node dropTarget;
  private final Text measuredText = new Text();

  /** The index of the recalled message, counted from the newest; -1 if none is recalled. */
  private int recallIndex = -1;

  @FXML private HBox resumePane;
  @FXML private Button resumeButton;
  @FXML private DraftArea draftArea;
  @FXML private FlowPane thumbnailPane;
  @FXML private Label imageRefusalLabel;
  @FXML private ListView<String> completionList;
  @FXML private MenuButton modeMenu;
  @FXML private Button modelButton;
  @FXML private Label usageLabel;
  @FXML private Button sendButton;
  @FXML private Button stopButton;

  ComposerController(WorkViewModel viewModel, Node dropTarget) {
    this.dropTarget = dropTarget;
    this.viewModel = viewModel;
  }

  @FXML
  void initialize() {
    BooleanBinding noWorkspace = viewModel.getStatus().pathProperty().isEmpty();
    BooleanBinding inReview = viewModel.getReview().awaitsPublishProperty();
    BooleanBinding busy = viewModel.runningProperty().and(viewModel.steerableProperty().not());
    draftArea.textProperty().bindBidirectional(viewModel.draftProperty());
    new FileCompletion(draftArea, completionList, viewModel::getWorkspace).bindControls();
    var attachments = new DraftAttachments(viewModel, draftArea, thumbnailPane);
    attachments.bindControls(dropTarget);
    draftArea.setPasteHandler(attachments::attachContent);
    BooleanBinding refusesImage = attachments.createRefusedBinding();
    FxmlViews.bindVisibility(imageRefusalLabel, refusesImage);
    draftArea.addEventFilter(KeyEvent.KEY_PRESSED, this::recallMessage);
    FxmlViews.enableTabTraversal(draftArea);
    draftArea
        .promptTextProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    UiMessages.get(
                        inReview.get()
                            ? "work.promptChanges"
                            : viewModel.getTimeline().getItems().isEmpty()
                                ? "work.promptTask"
                                : viewModel.steerableProperty().get()
                                    ? "work.promptSteer"
                                    : "work.promptReply"),
                inReview,
                viewModel.getTimeline().getItems(),
                viewModel.steerableProperty()));
    Stream.of(draftArea.textProperty(), draftArea.widthProperty())
        .forEach(value -> value.subscribe(this::updateHeight));
    updateHeight();
    ControlFactory.addKeyHandler(draftArea, "Shortcut+Enter", sendButton::fire);
    sendButton
        .disableProperty()
        .bind(
            busy.or(noWorkspace)
                .or(refusesImage)
                .or(
                    viewModel
                        .draftProperty()
                        .isEmpty()
                        .and(viewModel.getReview().createHasCommentsBinding().not())));
    sendButton.setOnAction(_ -> viewModel.sendDraft());
    FxmlViews.bindVisibility(stopButton, viewModel.runningProperty());
    stopButton.setOnAction(_ -> viewModel.stop());
    FxmlViews.bindVisibility(
        resumePane, viewModel.taskEnd.resumable.and(viewModel.runningProperty().not()));
    resumeButton.setOnAction(_ -> viewModel.runner.resumeTask());
    modelButton
        .textProperty()
        .bind(
            viewModel
                .getStatus()
                .modelNameProperty()
                .map(name -> name.isEmpty() ? UiMessages.get("work.noModel") : name));
    modelButton.disableProperty().bind(viewModel.runningProperty());
    FxmlViews.bindVisibility(
        modelButton,
        viewModel
            .runningProperty()
            .not()
            .or(draftArea.widthProperty().greaterThan(MIN_FULL_BAR_WIDTH)));
    modelButton.setOnAction(_ -> {
      // The dialog returns the focus to where it was.
      focusDraft();
      viewModel.selectAgent();
    });
    KeyBindings.recordButton(Command.STOP_TASK, stopButton);
    KeyBindings.recordButton(Command.RESUME_TASK, resumeButton);
    usageLabel.textProperty().bind(viewModel.usage.contextText);
    bindModeMenu();
  }

  private void bindModeMenu() {
    TaskOptionsViewModel options = viewModel.options;
    var modeGroup = new ToggleGroup();
    for (TaskMode mode : TaskMode.values()) {
      var item = new RadioMenuItem(UiMessages.get("mode.item." + EnumNames.of(mode)));
      item.setId("mode-" + EnumNames.of(mode));
      item.setToggleGroup(modeGroup);
      Runnable selectMode =
          () -> {
            options.mode.set(mode);
            focusDraft();
          };
      item.setOnAction(_ -> selectMode.run());
      KeyBindings.recordCommand(
          switch (mode) {
            case ASK -> Command.USE_ASK_MODE;
            case PLAN -> Command.USE_PLAN_MODE;
            case EDIT -> Command.USE_EDIT_MODE;
          },
          modeMenu,
          selectMode);
      options.mode.subscribe(selectedMode -> item.setSelected(selectedMode == mode));
      modeMenu.getItems().add(item);
    }
    var deferItem = new CheckMenuItem(UiMessages.get("mode.defer"));
    deferItem.setId("mode-defer");
    deferItem.selectedProperty().bindBidirectional(options.defersCards);
    modeMenu.getItems().addAll(new SeparatorMenuItem(), deferItem);
    modeMenu
        .textProperty()
        .bind(options.mode.map(mode -> UiMessages.get("mode." + EnumNames.of(mode))));
    options.defersCards.subscribe(defers -> {
      modeMenu.setGraphic(defers ? new FontIcon(Feather.CLOCK) : null);
      modeMenu.setAccessibleHelp(UiMessages.get(defers ? "mode.helpDeferred" : "mode.help"));
      modeMenu.setTooltip(new Tooltip(modeMenu.getAccessibleHelp()));
    });
    // The session reads the options once, when a task starts.
    modeMenu.disableProperty().bind(viewModel.runningProperty());
  }

  void focusDraft() {
    draftArea.requestFocus();
  }

  private void updateHeight() {
    measuredText.setFont(draftArea.getFont());
    measuredText.setText(" ");
    double lineHeight = measuredText.getLayoutBounds().getHeight();
    measuredText.setWrappingWidth(Math.max(100, draftArea.getWidth() - 28));
    measuredText.setText(StringUtils.left(draftArea.getText(), 3_000) + " ");
    draftArea.setPrefHeight(
        Math.clamp(
                measuredText.getLayoutBounds().getHeight(),
                2 * lineHeight,
                MAX_VISIBLE_LINES * lineHeight)
            + 22);
  }

  /** Up and Down recall sent messages, but never replace text that the user has typed. */
  private void recallMessage(KeyEvent key) {
    int direction = key.getCode() == KeyCode.UP ? 1 : key.getCode() == KeyCode.DOWN ? -1 : 0;
    if (direction == 0 || key.isConsumed() || key.isShiftDown()) {
      return;
    }
    List<String> messages = viewModel.getTimeline().listUserMessages();
    if (recallIndex < 0
        || recallIndex >= messages.size()
        || !messages.get(recallIndex).equals(draftArea.getText())) {
      recallIndex = -1;
      if (!draftArea.getText().isEmpty()) {
        return;
      }
    }
    recallIndex = Math.clamp(recallIndex + direction, -1, messages.size() - 1);
    draftArea.setText(recallIndex < 0 ? "" : messages.get(recallIndex));
    draftArea.end();
    key.consume();
  }
}
