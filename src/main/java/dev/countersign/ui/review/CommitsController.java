package dev.countersign.ui.review;

import dev.countersign.action.Card;
import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.diff.DiffController;
import dev.countersign.ui.diff.DiffViewModel;
import dev.countersign.ui.diff.HunkSteps;
import dev.countersign.ui.diff.ReviewAnnotations;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.control.Tooltip;
import javafx.scene.control.TreeItem;
import javafx.scene.control.TreeView;
import javafx.scene.control.cell.TextFieldTreeCell;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** The Commits tab: the refs that a publish would move, and the diff of each new commit. */
final class CommitsController {
  private static final int MAX_REFS_HEIGHT = 120;

  /** A tree row. A commit's {@code input} is that of its first file, or null if it has none. */
  private record CommitRow(String text, DiffViewModel.@Nullable DiffInput input) {
    String formatTooltip() {
      return TextSanitizer.sanitizeLine(
          input == null || input.state().equals(text) ? text : input.file().path());
    }

    @Override
    public String toString() {
      return TextSanitizer.sanitizeLine(text);
    }
  }

  private final Tab tab = new Tab();
  private final TabPane tabPane;
  private final LayoutState layout;
  private final ObjectProperty<DiffViewModel.@Nullable DiffInput> selectedInput =
      new SimpleObjectProperty<>();

  @FXML private ScrollPane refsScrollPane;
  @FXML private VBox refsPane;
  @FXML private SplitPane commitsSplitPane;
  @FXML private TreeView<CommitRow> commitTree;

  private CommitsController(TabPane tabPane, LayoutState layout) {
    this.tabPane = tabPane;
    this.layout = layout;
    tab.setId("commitsTab");
    tab.setClosable(false);
  }

  /** Adds the tab to {@code tabPane} while a card with git changes is pending. */
  static void bindTab(TabPane tabPane, CardPresenter cardPresenter, LayoutState layout) {
    cardPresenter
        .currentCardProperty()
        .subscribe(new CommitsController(tabPane, layout)::updateTab);
  }

  @FXML
  void initialize() {
    FxmlViews.bindHeightToContent(refsScrollPane, new SimpleIntegerProperty(MAX_REFS_HEIGHT));
    Parent diffView =
        DiffController.create(
                new DiffViewModel(
                    selectedInput,
                    new SimpleBooleanProperty(),
                    new ReviewAnnotations(),
                    new HunkSteps()),
                new SimpleIntegerProperty(),
                _ -> {},
                this::selectAdjacentFile)
            .getView();
    diffView.visibleProperty().bind(selectedInput.isNotNull());
    commitTree.setCellFactory(_ -> {
      var cell = new TextFieldTreeCell<CommitRow>();
      cell.setPrefWidth(0);
      cell.tooltipProperty().bind(cell.itemProperty().map(row -> new Tooltip(row.formatTooltip())));
      return cell;
    });
    commitsSplitPane.getItems().add(diffView);
    layout.bindDivider(commitsSplitPane, "commits", 280);
    commitTree
        .getSelectionModel()
        .selectedItemProperty()
        .subscribe(item -> selectedInput.set(item == null ? null : item.getValue().input()));
  }

  /** Selects the next (1) or previous (-1) row with another diff; false if there is none. */
  private boolean selectAdjacentFile(int direction) {
    for (int row = commitTree.getSelectionModel().getSelectedIndex() + direction;
        row >= 0 && row < commitTree.getExpandedItemCount();
        row += direction) {
      DiffViewModel.DiffInput input = commitTree.getTreeItem(row).getValue().input();
      if (input != null && !input.equals(selectedInput.get())) {
        commitTree.getSelectionModel().select(row);
        commitTree.scrollTo(Math.max(0, row - 3));
        return true;
      }
    }
    return false;
  }

  private void updateTab(@Nullable Card card) {
    tabPane.getTabs().remove(tab);
    if (card == null || card.getGitChanges().equals(GitChanges.NONE)) {
      return;
    }
    if (tab.getContent() == null) {
      tab.setContent(FxmlViews.load("commits.fxml", this));
    }
    showChanges(card.getGitChanges());
    tabPane.getTabs().add(1, tab);
    if (card.files().isEmpty()) {
      tabPane.getSelectionModel().select(tab);
    }
  }

  private void showChanges(GitChanges changes) {
    tab.setText(UiMessages.get("commits.tab", changes.commits().size()));
    refsPane
        .getChildren()
        .setAll(
            FxmlViews.createLabel(
                UiMessages.get("commits.refs", changes.refs().size()), "muted", "small-text"));
    for (GitChanges.RefMove ref : changes.refs()) {
      refsPane
          .getChildren()
          .add(
              FxmlViews.createLabel(
                  TextSanitizer.sanitizeLine(ref.describe()),
                  "code",
                  ref.discardsCommits() ? "risk" : "plain"));
    }
    var rootItem = new TreeItem<>(new CommitRow("", null));
    for (GitChanges.NewCommit commit : changes.commits()) {
      rootItem.getChildren().add(createGroupItem(commit.describe(), commit.files()));
    }
    if (!changes.index().isEmpty()) {
      rootItem.getChildren().add(createGroupItem(UiMessages.get("commits.index"), changes.index()));
    }
    commitTree.setRoot(rootItem);
    commitTree.getSelectionModel().selectFirst();
  }

  private static TreeItem<CommitRow> createGroupItem(String title, List<FileChange> files) {
    List<TreeItem<CommitRow>> fileItems =
        files.stream()
            .map(file ->
                new TreeItem<>(
                    new CommitRow(
                        RelativePaths.getFileName(file.path())
                            + "  "
                            + FileChange.formatLineCounts(List.of(file)),
                        new DiffViewModel.DiffInput(file, title, false, false))))
            .toList();
    var groupItem =
        new TreeItem<>(
            new CommitRow(title, files.isEmpty() ? null : fileItems.getFirst().getValue().input()));
    groupItem.getChildren().addAll(fileItems);
    groupItem.setExpanded(true);
    return groupItem;
  }
}
