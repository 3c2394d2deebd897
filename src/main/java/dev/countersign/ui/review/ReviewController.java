package dev.countersign.ui.review;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.countersign.action.Card;
import dev.countersign.action.MergeConflict;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.card.CardController;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import dev.countersign.workspace.diff.LineDiff;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.value.ObservableValue;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.control.ToggleButton;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Composes the pending card, the file tree and the diff. */
public final class ReviewController {
  /**
   * The parts of the enclosing screen that the review uses.
   *
   * @param tabPane receives the Changes tab as its first
   * @param evidencePane receives the evidence of a publish card
   * @param onOpenFile opens a file that a plan names
   */
  public record Containers(
      TabPane tabPane, Pane evidencePane, LayoutState layout, Consumer<FileReference> onOpenFile) {}

  private final ReviewViewModel review;
  private final CardPresenter cardPresenter;
  private final DialogHost dialogHost;
  private final @Nullable ReviewContext context;
  private final Containers containers;

  @FXML private VBox root;
  @FXML private VBox emptyPane;
  @FXML private Label emptyTitleLabel;
  @FXML private Label emptyTextLabel;
  @FXML private SplitPane contentPane;
  @FXML private StackPane tabsPane;
  @FXML private StackPane changesPane;
  @FXML private ToggleButton maximizeToggle;
  @FXML private HBox conflictPane;
  @FXML private Label conflictLabel;
  @FXML private Button mergeButton;
  @FXML private Label lineEndingsLabel;
  @FXML private Label errorLabel;

  private ReviewController(
      ReviewViewModel review,
      CardPresenter cardPresenter,
      DialogHost dialogHost,
      @Nullable ReviewContext context,
      Containers containers) {
    this.review = review;
    this.cardPresenter = cardPresenter;
    this.dialogHost = dialogHost;
    this.context = context;
    this.containers = containers;
  }

  /**
   * Loads the view.
   *
   * @param context null for hook cards, which belong to no task
   */
  public static Parent load(
      ReviewViewModel review,
      CardPresenter cardPresenter,
      DialogHost dialogHost,
      @Nullable ReviewContext context,
      Containers containers) {
    return FxmlViews.load(
        "review.fxml",
        new ReviewController(review, cardPresenter, dialogHost, context, containers));
  }

  @FXML
  void initialize() {
    bindTabs();
    if (context != null) {
      EvidenceController.bindTab(containers.tabPane(), review, cardPresenter, context);
      CommitsController.bindTab(containers.tabPane(), cardPresenter, containers.layout());
    }
    ObservableValue<Boolean> hasEntries = review.entries.map(entries -> !entries.isEmpty());
    FxmlViews.bindVisibility(emptyPane, hasEntries.map(nonEmpty -> !nonEmpty));
    FxmlViews.bindVisibility(contentPane, hasEntries);
    FxmlViews.bindOptionalText(
        errorLabel,
        Bindings.concat(
            review.publishStatusTask.errorMessageProperty(),
            review.incremental.compareTask.errorMessageProperty(),
            review.progress.errorMessage,
            review.actionErrorMessage));
    FxmlViews.bindOptionalText(
        lineEndingsLabel,
        review.staged.map(staged -> {
          long count =
              staged.files().stream()
                  .filter(file -> file.notes().contains(LineDiff.ONLY_LINE_ENDINGS))
                  .count();
          return count > 1 ? UiMessages.get("review.lineEndings", count) : "";
        }));
    emptyTitleLabel
        .textProperty()
        .bind(
            review
                .publishStatusTask
                .busyProperty()
                .map(busy ->
                    UiMessages.get(
                        busy
                            ? "busy"
                            : context == null ? "hooks.emptyTitle" : "review.emptyTitle")));
    emptyTextLabel.setText(
        UiMessages.get(context == null ? "hooks.emptyText" : "review.emptyText"));
    FxmlViews.bindVisibility(
        conflictPane, review.staged.map(staged -> !staged.clashes().isEmpty()));
    // The remaining views are loaded on first use, to shorten startup.
    Runnable loadIfNeeded =
        () -> {
          if (contentPane.getItems().isEmpty()
              && (hasEntries.getValue() || cardPresenter.currentCardProperty().get() != null)) {
            loadContent();
          }
        };
    hasEntries.subscribe(_ -> loadIfNeeded.run());
    cardPresenter.currentCardProperty().subscribe(_ -> loadIfNeeded.run());
  }

  private void loadContent() {
    root.getChildren()
        .addFirst(
            CardController.load(
                cardPresenter, root.heightProperty(), context != null, containers.onOpenFile()));
    ObservableValue<Boolean> revisable =
        context == null
            ? new SimpleBooleanProperty()
            : review.awaitsPublishProperty().or(context.runningProperty().not());
    var changes = new ChangesPane(review, revisable, dialogHost, context);
    changes.install(contentPane);
    changes.addAccelerators(root, () -> containers.tabPane().getSelectionModel().selectFirst());
    containers.layout().bindDivider(contentPane, "files", 280);
    bindConflicts(revisable);
    if (context != null) {
      root.getChildren()
          .addFirst(
              SummaryController.load(
                  review, context, root.heightProperty(), containers.evidencePane()));
      root.getChildren().add(FooterController.load(review, cardPresenter, dialogHost, context));
    }
  }

  private void bindTabs() {
    TabPane tabPane = containers.tabPane();
    tabsPane.getChildren().set(0, tabPane);
    var changesTab = new Tab("", changesPane);
    changesTab.setId("changesTab");
    changesTab.setClosable(false);
    changesTab
        .textProperty()
        .bind(review.entries.map(entries -> UiMessages.get("review.changesTab", entries.size())));
    tabPane.getStyleClass().add("side-tabs");
    tabPane.setMinHeight(0);
    tabPane.getTabs().addFirst(changesTab);
    tabPane.getSelectionModel().selectFirst();
    // A card is always displayed with the diff that it is about.
    cardPresenter
        .currentCardProperty()
        .subscribe(card -> {
          if (card != null && (card.kind() == Card.Kind.PUBLISH || !card.files().isEmpty())) {
            tabPane.getSelectionModel().select(changesTab);
          }
        });
    maximizeToggle.setVisible(context != null);
    maximizeToggle.selectedProperty().bindBidirectional(review.maximizedProperty());
  }

  private void bindConflicts(ObservableValue<Boolean> revisable) {
    conflictLabel
        .textProperty()
        .bind(review.staged.map(staged -> describeConflicts(staged.clashes())));
    mergeButton.disableProperty().bind(revisable.map(allowed -> !allowed));
    KeyBindings.recordButton(Command.MERGE_CONFLICTS, mergeButton);
    mergeButton.setOnAction(
        _ -> MergeDialog.show(dialogHost, review.staged.get().clashes(), this::applyRevisions));
  }

  /** Returns one sentence for each author: the user, or the task that published the file. */
  private static String describeConflicts(List<MergeConflict> conflicts) {
    return conflicts.stream()
        .collect(
            groupingBy(
                MergeConflict::publishedBy,
                TreeMap::new,
                mapping(conflict -> conflict.file().path(), joining(", "))))
        .entrySet()
        .stream()
        .map(author ->
            UiMessages.get(
                author.getKey().isEmpty() ? "review.conflict" : "review.taskConflict",
                StringUtils.abbreviate(author.getValue(), 200),
                author.getKey()))
        .map(TextSanitizer::sanitizeLine)
        .collect(joining(" "));
  }

  private void applyRevisions(List<ReviewAction> revisions) {
    requireNonNull(context).applyRevisions(revisions);
  }
}
