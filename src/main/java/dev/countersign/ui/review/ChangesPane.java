package dev.countersign.ui.review;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.ReviewAction;
import dev.countersign.ui.diff.DiffController;
import dev.countersign.ui.diff.DiffViewModel;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.diff.LineDiff;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tooltip;
import javafx.scene.input.KeyCombination;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Connects the file tree and the diff, with the tools and keys that span both. */
final class ChangesPane {
  private final ReviewViewModel review;
  private final DialogHost dialogHost;
  private final @Nullable ReviewContext context;
  private final FileTree fileTree;
  private final DiffController diff;
  private final BackgroundTask ideTask = new BackgroundTask();

  ChangesPane(
      ReviewViewModel review,
      ObservableValue<Boolean> revisable,
      DialogHost dialogHost,
      @Nullable ReviewContext context) {
    this.review = review;
    this.dialogHost = dialogHost;
    this.context = context;
    fileTree =
        new FileTree(
            review, revisable, path -> applyRevision(new ReviewAction.PromoteScratch(path)));
    diff =
        DiffController.create(
            new DiffViewModel(
                review.selected.map(entry -> requireNonNull(entry).toDiffInput()),
                revisable,
                review.annotations,
                review.getHunkSteps()),
            review.requestedLine,
            this::editFile,
            review.fileList::selectAdjacent);
  }

  /** Adds the tree and the diff to {@code splitPane}, and binds their keys. */
  void install(SplitPane splitPane) {
    Parent filesView = FilesController.load(review, fileTree);
    SplitPane.setResizableWithParent(filesView, false);
    splitPane.getItems().setAll(filesView, diff.getView());
    ControlFactory.addKeyHandler(fileTree, "Enter", diff.getRowList()::requestFocus);
    ControlFactory.addKeyHandler(fileTree, "Shortcut+F", diff::openSearch);
    ControlFactory.addKeyHandler(diff.getRowList(), "Left", fileTree::requestFocus);
    addKeyHandler("Shortcut+Down", () -> review.fileList.selectAdjacent(1));
    addKeyHandler("Shortcut+Up", () -> review.fileList.selectAdjacent(-1));
    if (context != null) {
      addIdeButton(context);
      addViewedButton();
      addKeyHandler("R", review.incremental::toggleFilter);
    }
  }

  /** Makes F7 and Shift+F7 enter the diff from anywhere in the scene that contains {@code root}. */
  void addAccelerators(Node root, Runnable showChanges) {
    Map<KeyCombination, Runnable> accelerators =
        Map.of(
            KeyCombination.valueOf("F7"), () -> goToChange(root, showChanges, 1),
            KeyCombination.valueOf("Shift+F7"), () -> goToChange(root, showChanges, -1));
    root.sceneProperty()
        .subscribe((oldScene, _) -> {
          if (oldScene != null) {
            accelerators.forEach(oldScene.getAccelerators()::remove);
          }
        });
    root.sceneProperty()
        .subscribe(scene -> {
          if (scene != null) {
            scene.getAccelerators().putAll(accelerators);
          }
        });
  }

  private void goToChange(Node root, Runnable showChanges, int direction) {
    if (!root.isDisabled() && review.selected.get() != null) {
      showChanges.run();
      diff.goToChange(direction);
    }
  }

  private void addKeyHandler(String keys, Runnable action) {
    ControlFactory.addKeyHandler(fileTree, keys, action);
    ControlFactory.addKeyHandler(diff.getRowList(), keys, action);
  }

  private Button addButton(String id, Feather icon, String messageKey, String keys) {
    var button = new Button("", new FontIcon(icon));
    button.setId(id);
    button.getStyleClass().addAll("flat", "tool");
    button.setAccessibleText(UiMessages.get(messageKey));
    button.setTooltip(new Tooltip(button.getAccessibleText()));
    addKeyHandler(keys, button::fire);
    diff.addTools(button);
    return button;
  }

  private void addViewedButton() {
    Button button = addButton("viewedButton", Feather.CIRCLE, "review.markViewed", "V");
    button.getStyleClass().add("viewed-mark");
    button.setText(UiMessages.get("review.viewed"));
    button.setOnAction(_ -> review.fileList.toggleSelectedViewed());
    FxmlViews.bindVisibility(
        button, review.selectedStagedFileProperty().map(_ -> true).orElse(false));
    Runnable updateIcon =
        () -> {
          ReviewFile entry = review.selected.get();
          boolean viewed = entry != null && review.fileList.isViewed(entry);
          button.setGraphic(new FontIcon(viewed ? Feather.CHECK_CIRCLE : Feather.CIRCLE));
          FxmlViews.setPseudoClass(button, "viewed", viewed);
        };
    review.selected.subscribe(_ -> updateIcon.run());
    review.annotations.getViewedMarks().fingerprintsProperty().subscribe(_ -> updateIcon.run());
  }

  private void addIdeButton(ReviewContext task) {
    Button button = addButton("openInIde", Feather.EXTERNAL_LINK, "review.openInIde", "F4");
    button
        .disableProperty()
        .bind(
            review
                .selected
                .map(entry -> requireNonNull(entry).findWorkspacePath().isEmpty())
                .orElse(true));
    button.setOnAction(_ -> openInIde(task, requireNonNull(review.selected.get())));
    ideTask
        .errorMessageProperty()
        .subscribe((_, message) -> {
          if (!message.isEmpty()) {
            review.actionErrorMessage.set(message);
          }
        });
    review.selected.subscribe(_ -> review.actionErrorMessage.set(""));
  }

  private void openInIde(ReviewContext task, ReviewFile entry) {
    int lineNumber = diff.getLineNumber();
    Path root = task.getWorkspace().getRoot();
    review.actionErrorMessage.set("");
    ideTask.run(
        () -> {
          // Until a publish, the real file is the old version, whose line numbers differ.
          int realLineNumber =
              entry.isPublished()
                  ? lineNumber
                  : LineDiff.of(entry.file().before(), entry.file().after())
                      .findOldLineNumber(lineNumber);
          task.createIdeLauncher()
              .openFile(root, entry.findWorkspacePath().orElseThrow(), realLineNumber);
          return entry;
        },
        _ -> {});
  }

  private void editFile(int line) {
    EditDialog.show(
        dialogHost, requireNonNull(review.selected.get()).file(), line, this::applyRevision);
  }

  private void applyRevision(ReviewAction revision) {
    requireNonNull(context).applyRevisions(List.of(revision));
  }
}
