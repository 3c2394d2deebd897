package dev.countersign.ui.work;

import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.RichTextView;
import dev.countersign.workspace.stage.StageStore;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.BooleanProperty;
import javafx.fxml.FXML;
import javafx.geometry.Insets;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.control.SplitPane;
import javafx.scene.control.ToggleButton;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.stage.Screen;

/** Binds the Work screen. */
final class WorkController {
  private static final double MAX_TEXT_WIDTH = 820;
  private static final double SENT_IMAGE_HEIGHT = 96;

  /** The default width beside the side panel. */
  private static final double CONVERSATION_WIDTH =
      Screen.getPrimary().getVisualBounds().getWidth() < 1800 ? 400 : 520;

  private final WorkViewModel viewModel;
  private final LayoutState layout;

  private final DialogHost dialogHost;
  private final TaskTabsController.NavigationActions navigation;
  private final Consumer<StageStore.StageSummary> onResume;

  @FXML private MenuButton workspaceMenu;

  @FXML private SplitPane splitPane;
  @FXML private VBox conversationPane;
  @FXML private StackPane timelinePane;
  @FXML private VBox bottomPane;
  @FXML private VBox evidencePane;
  @FXML private VBox backgroundPane;
  @FXML private Label totalsLabel;
  @FXML private ToggleButton checkpointsToggle;
  @FXML private ToggleButton consoleToggle;
  @FXML private Button tryDemoButton;
  @FXML private Label hintLabel;
  @FXML private Label noticeLabel;
  @FXML private VBox welcomePane;
  @FXML private VBox recentWorkspacesPane;
  @FXML private Button openWorkspaceButton;

  private WorkController(
      WorkViewModel viewModel,
      LayoutState layout,
      DialogHost dialogHost,
      TaskTabsController.NavigationActions navigation,
      Consumer<StageStore.StageSummary> onResume) {
    this.viewModel = viewModel;
    this.layout = layout;

    this.dialogHost = dialogHost;
    this.navigation = navigation;
    this.onResume = onResume;
  }

  static Parent load(
      WorkViewModel viewModel,
      LayoutState layout,
      DialogHost dialogHost,
      TaskTabsController.NavigationActions navigation,
      Consumer<StageStore.StageSummary> onResume) {
    return FxmlViews.load(
        "work.fxml", new WorkController(viewModel, layout, dialogHost, navigation, onResume));
  }

  @FXML
  void initialize() {
    BooleanBinding noWorkspace = viewModel.getStatus().pathProperty().isEmpty();
    bindHeader();
    BooleanBinding restoring =
        viewModel.runningProperty().and(viewModel.createUnstartedBinding().not());
    FxmlViews.bindVisibility(welcomePane, noWorkspace.and(restoring.not()));
    FxmlViews.bindVisibility(splitPane, noWorkspace.not());
    FxmlViews.bindOptionalText(
        noticeLabel,
        Bindings.createStringBinding(this::formatNotices, viewModel.getTimeline().getItems()));
    FxmlViews.bindVisibility(hintLabel, Bindings.isEmpty(viewModel.getTimeline().getItems()));
    var composer = new ComposerController(viewModel, conversationPane);
    bottomPane.getChildren().add(FxmlViews.load("composer.fxml", composer));
    var sidePanel = new SidePanel(viewModel, dialogHost, layout, evidencePane);
    new BackgroundCommandList(viewModel.backgroundCommands, sidePanel::showCommand)
        .bindPane(backgroundPane);
    bindTimeline(sidePanel);
    bindSidePanel(sidePanel, composer);
    // The offer to try the check is obsolete once a task has run it.
    viewModel
        .getReview()
        .awaitsPublishProperty()
        .subscribe((_, _) -> dialogHost.getNoticeBar().removeOffer());
    // The split pane adds its items to the scene only when its skin is created.
    ControlFactory.runWhenShown(conversationPane, () -> Platform.runLater(composer::focusDraft));
    noWorkspace.subscribe((_, _) -> Platform.runLater(composer::focusDraft));
    KeyBindings.recordCommand(
        Command.FOCUS_DRAFT,
        splitPane,
        () -> {
          viewModel.getReview().maximizedProperty().set(false);
          composer.focusDraft();
        });
    tryDemoButton.setOnAction(_ -> navigation.openDemo().run());
  }

  /** Without a workspace the timeline is hidden, so the welcome pane displays its messages. */
  private String formatNotices() {
    return viewModel.getStatus().getWorkspaceRoot().isPresent()
        ? ""
        : TextSanitizer.sanitizeText(
            viewModel.getTimeline().getItems().stream()
                .map(item ->
                    item instanceof TimelineViewModel.NoticeItem notice
                        ? notice.text()
                        : item instanceof TimelineViewModel.EndItem end ? end.reason() : "")
                .collect(Collectors.joining("\n")));
  }

  private void bindHeader() {
    workspaceMenu
        .textProperty()
        .bind(
            viewModel
                .getStatus()
                .workspaceNameProperty()
                .map(name -> name.orElse(UiMessages.get("work.noWorkspace"))));

    openWorkspaceButton.setOnAction(_ -> chooseWorkspace());
    viewModel.getStatus().getRecentWorkspaces().subscribe(this::updateWorkspaceMenu);
    updateWorkspaceMenu();
    totalsLabel.textProperty().bind(viewModel.usage.totalsText);
  }

  private void updateWorkspaceMenu() {
    BooleanBinding noWorkspace = viewModel.getStatus().pathProperty().isEmpty();
    MenuItem stagesItem =
        FxmlViews.createMenuItem(
            "work.stages",
            () -> StagesDialog.show(dialogHost, viewModel.createSessionService(), onResume));
    stagesItem.disableProperty().bind(noWorkspace);
    MenuItem lastPublishItem =
        FxmlViews.createMenuItem("work.lastPublish", viewModel::showLastPublish);
    lastPublishItem
        .disableProperty()
        .bind(
            noWorkspace
                .or(viewModel.runningProperty())
                .or(viewModel.getReview().hasStagedProperty()));
    MenuItem openItem = FxmlViews.createMenuItem("work.open", this::chooseWorkspace);
    openItem.disableProperty().bind(viewModel.runningProperty());
    workspaceMenu.getItems().setAll(stagesItem, lastPublishItem, new SeparatorMenuItem(), openItem);
    recentWorkspacesPane.getChildren().clear();
    for (Path path : viewModel.getStatus().getRecentWorkspaces()) {
      var item = new MenuItem(TextSanitizer.sanitizeLine(path.toString()));
      item.setMnemonicParsing(false);
      item.disableProperty().bind(viewModel.runningProperty());
      item.setOnAction(_ -> viewModel.loader.openWorkspace(path, false));
      workspaceMenu.getItems().add(item);
      var link = new Hyperlink(item.getText());
      link.setOnAction(item.getOnAction());
      recentWorkspacesPane.getChildren().add(link);
    }
  }

  private void chooseWorkspace() {
    navigation
        .directoryChooser()
        .get()
        .ifPresent(path -> viewModel.loader.openWorkspace(path, false));
  }

  private void bindTimeline(SidePanel sidePanel) {
    var view = new RichTextView();
    view.setId("timeline");
    view.setAccessibleText(UiMessages.get("work.timeline"));
    timelinePane.getChildren().addFirst(view.createScrollPane());
    new ConversationRenderer(
            viewModel.getTimeline(),
            viewModel.checkpoints.rows,
            view,
            viewModel.checkpoints::rewindToStep,
            sidePanel::showFile,
            sidePanel::showCommand,
            mention -> new ImagePreview(viewModel, mention, SENT_IMAGE_HEIGHT))
        .bindTimeline();
    viewModel
        .getTimeline()
        .getItems()
        .subscribe(() -> {
          List<TimelineViewModel.TimelineItem> items = viewModel.getTimeline().getItems();
          if (!items.isEmpty()
              && items.getLast() instanceof TimelineViewModel.MessageItem message
              && message.fromUser()) {
            view.followEnd();
          }
        });
    conversationPane
        .widthProperty()
        .subscribe(width -> {
          double margin = Math.floor(Math.max(14, (width.doubleValue() - MAX_TEXT_WIDTH) / 2));
          view.setPadding(new Insets(0, margin, 0, margin));
          bottomPane.setPadding(new Insets(0, margin - 4, 0, margin - 4));
        });
  }

  private void bindSidePanel(SidePanel sidePanel, ComposerController composer) {
    checkpointsToggle.selectedProperty().bindBidirectional(viewModel.checkpoints.open);
    consoleToggle.selectedProperty().bindBidirectional(sidePanel.consoleOpen);
    viewModel.sidePanelVisible.bind(sidePanel.visible);
    layout.bindDivider(splitPane, "conversation", CONVERSATION_WIDTH);
    var widthRelease =
        new ThrottledAction(300, () -> conversationPane.setMaxWidth(Double.MAX_VALUE));
    BooleanProperty maximized = viewModel.getReview().maximizedProperty();

    viewModel.sidePanelVisible.subscribe(visible -> {
      // Adding or removing only the side panel preserves the focus in the draft.
      maximized.set(false);
      if (sidePanel.root.isFocusWithin()) {
        composer.focusDraft();
      }
      splitPane.getItems().remove(sidePanel.root);
      if (visible) {
        // Without this limit, the first frame would keep the conversation at its full width.
        conversationPane.setMaxWidth(
            layout.getValues().getOrDefault("conversation", CONVERSATION_WIDTH));
        splitPane.getItems().add(sidePanel.root);
        widthRelease.requestRun();
      }
    });
    maximized.subscribe((_, isMaximized) -> {
      if (isMaximized) {
        splitPane.getItems().remove(conversationPane);
      } else {
        splitPane.getItems().addFirst(conversationPane);
      }
    });
  }
}
