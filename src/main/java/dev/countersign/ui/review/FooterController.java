package dev.countersign.ui.review;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.CardAnswer;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.publish.PatchExporter;
import dev.countersign.app.publish.PostPublishStatus;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.TextPromptDialog;
import dev.countersign.ui.kit.UiMessages;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.control.TextField;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import javafx.stage.Window;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/**
 * Binds the buttons below the diff: review actions while changes are staged, Undo and Commit after
 * a publish.
 */
final class FooterController {
  private final ReviewViewModel review;
  private final CardPresenter cardPresenter;
  private final DialogHost dialogHost;
  private final ReviewContext context;

  @FXML private VBox root;
  @FXML private HBox overridePane;
  @FXML private TextField reasonField;
  @FXML private Button bisectButton;
  @FXML private HBox reviewPane;
  @FXML private Label totalsLabel;
  @FXML private Label verificationLabel;
  @FXML private MenuButton moreMenu;
  @FXML private Button sendCommentsButton;
  @FXML private Button discardButton;
  @FXML private Button checkButton;
  @FXML private Button publishButton;
  @FXML private HBox publishedPane;
  @FXML private Label publishStatusLabel;
  @FXML private Button undoButton;
  @FXML private Button commitButton;

  private FooterController(
      ReviewViewModel review,
      CardPresenter cardPresenter,
      DialogHost dialogHost,
      ReviewContext context) {
    this.review = review;
    this.cardPresenter = cardPresenter;
    this.dialogHost = dialogHost;
    this.context = context;
  }

  static Parent load(
      ReviewViewModel review,
      CardPresenter cardPresenter,
      DialogHost dialogHost,
      ReviewContext context) {
    return FxmlViews.load(
        "footer.fxml", new FooterController(review, cardPresenter, dialogHost, context));
  }

  @FXML
  void initialize() {
    FxmlViews.bindVisibility(reviewPane, review.hasStagedProperty());
    totalsLabel
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                this::formatTotals, review.entries, review.annotations.rejectedProperty()));
    review.verification.subscribe(_ -> showCheckStatus());
    review.checking.subscribe(_ -> showCheckStatus());
    bindRevisionActions(context.runningProperty().and(review.awaitsPublishProperty().not()));
    bindPublishButton();
    bindPostPublishActions();
    Map.of(
            Command.SEND_COMMENTS,
            sendCommentsButton,
            Command.RUN_CHECK,
            checkButton,
            Command.DISCARD_STAGE,
            discardButton,
            Command.COMMIT,
            commitButton,
            Command.UNDO_PUBLISH,
            undoButton)
        .forEach(KeyBindings::recordButton);
  }

  private void showCheckStatus() {
    CheckStatus status = review.checking.get() ? CheckStatus.NOT_RUN : review.verification.get();
    verificationLabel.setText(
        UiMessages.get(
            review.checking.get() ? "review.checking" : "review.check." + EnumNames.of(status)));
    verificationLabel.setGraphic(
        new FontIcon(
            review.checking.get()
                ? Feather.LOADER
                : status == CheckStatus.PASSED
                    ? Feather.CHECK_CIRCLE
                    : status == CheckStatus.FAILED ? Feather.X_CIRCLE : Feather.CIRCLE));
    FxmlViews.setPseudoClass(verificationLabel, "success", status == CheckStatus.PASSED);
    FxmlViews.setPseudoClass(verificationLabel, "error", status == CheckStatus.FAILED);
    FxmlViews.setPseudoClass(publishButton, "unverified", status == CheckStatus.FAILED);
  }

  private List<FileChange> getStagedFiles() {
    return review.entries.get().stream()
        .filter(entry -> entry.group() == ReviewFile.Group.STAGED)
        .map(ReviewFile::file)
        .toList();
  }

  private String formatTotals() {
    List<FileChange> files = getStagedFiles();
    long acceptedCount =
        files.stream().filter(file -> !review.annotations.isFileRejected(file)).count();
    int rejectedHunkCount =
        files.stream().mapToInt(file -> review.annotations.getRejectedHunks(file).size()).sum();
    return review.annotations.rejectedProperty().get().isEmpty()
        ? UiMessages.get("review.totals", files.size(), FileChange.formatLineCounts(files))
        : UiMessages.get("review.partialSelection", acceptedCount, files.size(), rejectedHunkCount);
  }

  private void bindRevisionActions(BooleanBinding busy) {
    Stream.of(moreMenu, sendCommentsButton, discardButton, checkButton)
        .forEach(control -> control.disableProperty().bind(busy));
    moreMenu
        .getItems()
        .addAll(
            FxmlViews.createMenuItem(
                "review.acceptAll", () -> review.annotations.setAccepted(getStagedFiles(), true)),
            FxmlViews.createMenuItem(
                "review.rejectAll", () -> review.annotations.setAccepted(getStagedFiles(), false)),
            new SeparatorMenuItem(),
            FxmlViews.createMenuItem(
                "review.run",
                () ->
                    TextPromptDialog.show(
                        dialogHost,
                        "run",
                        "",
                        ReviewAction.RunStageCommand::new,
                        run -> context.applyRevisions(List.of(run)))),
            FxmlViews.createMenuItem("review.export", this::exportPatch));
    FxmlViews.bindVisibility(sendCommentsButton, review.createHasCommentsBinding());
    sendCommentsButton
        .textProperty()
        .bind(
            Bindings.size(review.annotations.getComments())
                .map(count -> UiMessages.get("review.sendComments", count)));
    sendCommentsButton.setOnAction(_ -> context.sendDraft());
    discardButton.setOnAction(_ -> context.discardStage());
    FxmlViews.bindVisibility(
        checkButton,
        Bindings.createBooleanBinding(
            () ->
                !context.runningProperty().get()
                    || (review.awaitsPublishProperty().get()
                        && context.requiresCheckProperty().getValue()
                        && review.verification.get() != CheckStatus.PASSED),
            context.runningProperty(),
            review.awaitsPublishProperty(),
            context.requiresCheckProperty(),
            review.verification));
    context
        .runningProperty()
        .subscribe(running -> {
          checkButton.setText(UiMessages.get(running ? "review.rerun" : "review.start"));
          FxmlViews.setPseudoClass(checkButton, "primary", !running);
        });
    bisectButton.setOnAction(
        _ -> context.applyRevisions(List.of(new ReviewAction.FindFailingStep())));
    checkButton.setOnAction(_ -> context.applyRevisions(List.of(new ReviewAction.RunCheck())));
  }

  private void exportPatch() {
    List<FileChange> files = review.staged.get().files();
    List<ReviewAction.RejectChange> rejections = review.getRejections();
    WorkspaceService workspace = context.getWorkspace();
    Path home = Path.of(System.getProperty("user.home"));
    TextPromptDialog.show(
        dialogHost,
        "patch",
        home.resolve(workspace.getName() + ".patch").toString(),
        name -> {
          Path target = home.resolve(name.strip().replaceFirst("^~/", ""));
          PatchExporter.exportPatch(workspace, target, files, rejections);
          return target;
        },
        target -> context.showNotice(UiMessages.get("patch.done", target)));
  }

  private void bindPublishButton() {
    var activationDelay = new ButtonActivationDelay(publishButton);
    cardPresenter
        .currentCardProperty()
        .subscribe(_ -> {
          activationDelay.restart();
          reasonField.clear();
        });
    FxmlViews.bindVisibility(
        overridePane,
        review.awaitsPublishProperty().and(review.verification.isEqualTo(CheckStatus.FAILED)));
    FxmlViews.bindVisibility(publishButton, context.runningProperty());
    publishButton
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    UiMessages.get(
                        review.verification.get() == CheckStatus.FAILED
                            ? "review.publishAnyway"
                            : review.verification.get() != CheckStatus.PASSED
                                    && context.requiresCheckProperty().getValue()
                                    && review.awaitsPublishProperty().get()
                                ? "review.checkAndPublish"
                                : "review.publish"),
                review.verification,
                context.requiresCheckProperty(),
                review.awaitsPublishProperty()));
    publishButton
        .disableProperty()
        .bind(
            Bindings.createBooleanBinding(
                () ->
                    !review.awaitsPublishProperty().get()
                        || !activationDelay.elapsedProperty().get()
                        || (overridePane.isVisible() && reasonField.getText().isBlank())
                        || (!getStagedFiles().isEmpty()
                            && getStagedFiles().stream()
                                .allMatch(review.annotations::isFileRejected)),
                review.awaitsPublishProperty(),
                activationDelay.elapsedProperty(),
                overridePane.visibleProperty(),
                reasonField.textProperty(),
                review.annotations.rejectedProperty()));
    FxmlViews.addVisibleShortcut(publishButton, Command.PUBLISH.getKeys().getFirst());
    publishButton.setOnAction(_ -> {
      root.requestFocus();
      cardPresenter.answer(
          new CardAnswer(
              CardAnswer.Choice.ONCE,
              overridePane.isVisible() ? reasonField.getText() : "",
              List.copyOf(review.getRejections())));
    });
  }

  /** Another task, a terminal or an IDE may have committed, published or undone meanwhile. */
  private void refreshPublishStatus() {
    PostPublishStatus previous = review.publishStatus.get();
    if (previous != null && !review.publishStatusTask.busyProperty().get()) {
      WorkspaceService workspace = context.getWorkspace();
      review.publishStatusTask.run(
          () -> PostPublishStatus.of(workspace).filter(previous::isSamePublish),
          current -> {
            if (current.filter(previous::hasSameState).isEmpty()) {
              review.publishStatus.set(current.orElse(null));
            }
          });
    }
  }

  private void bindPostPublishActions() {
    root.sceneProperty()
        .flatMap(Scene::windowProperty)
        .flatMap(Window::focusedProperty)
        .orElse(false)
        .subscribe((_, focused) -> {
          if (focused) {
            refreshPublishStatus();
          }
        });
    FxmlViews.bindVisibility(
        publishedPane,
        review
            .publishStatus
            .isNotNull()
            .and(review.hasStagedProperty().not())
            .and(context.runningProperty().not()));
    review.publishStatus.subscribe(publishStatus -> {
      if (publishStatus != null) {
        boolean uncommitted = publishStatus.uncommitted();
        publishStatusLabel.setText(
            TextSanitizer.sanitizeLine(
                UiMessages.get(
                    publishStatus.branch().isEmpty()
                        ? "published.noGit"
                        : uncommitted ? "published.uncommitted" : "published.committed",
                    publishStatus.published().size(),
                    publishStatus.branch())));
        commitButton.setDisable(!uncommitted);
        undoButton.setOnAction(_ ->
            UndoDialog.show(
                dialogHost,
                context.getWorkspace(),
                publishStatus,
                () -> {
                  context.showNotice(UiMessages.get("undo.done", publishStatus.published().size()));
                  review.clearPublishStatus();
                }));
      }
    });
    commitButton.setOnAction(_ ->
        CommitDialog.show(
            dialogHost,
            context.getWorkspace(),
            requireNonNull(review.publishStatus.get()),
            context.hasUnpublishedSibling(),
            gitOutput -> {
              context.showNotice(gitOutput);
              review.showPublished(context.getWorkspace(), () -> {});
            }));
  }
}
