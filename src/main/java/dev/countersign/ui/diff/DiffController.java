package dev.countersign.ui.diff;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.RelativePaths;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.IntegerProperty;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.TextField;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** Binds the diff view, its toolbar and its key handlers. */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
public final class DiffController {
  /** Below this width a side would have fewer than about 40 columns, so the diff is unified. */
  private static final double MIN_SIDE_BY_SIDE_WIDTH = 800;

  private final DiffViewModel diff;
  private final IntegerProperty requestedLine;
  private final IntConsumer onEdit;
  private final IntPredicate selectAdjacentFile;

  /** The direction of the hunk navigation that continues in the file being loaded, or 0. */
  private int pendingDirection;

  private @Nullable CommentEditor commentEditor;
  private @Nullable ImageComparison imageComparison;

  @SuppressWarnings("NullAway.Init") // Set by initialize, like the FXML fields.
  private DiffNavigator navigator;

  @FXML private VBox root;
  @FXML private Label nameLabel;
  @FXML private Label detailLabel;
  @FXML private Label notesLabel;
  @FXML private HBox toolsPane;
  @FXML private Button previousButton;
  @FXML private Button nextButton;
  @FXML private ToggleButton searchToggle;
  @FXML private ToggleButton unifiedToggle;
  @FXML private Button commentButton;
  @FXML private Button editButton;
  @FXML private HBox searchPane;
  @FXML private TextField searchField;
  @FXML private Label notFoundLabel;
  @FXML private Label errorLabel;
  @FXML private StackPane bodyPane;
  @FXML private ListView<DisplayRow> rowList;
  @FXML private Label emptyLabel;

  private DiffController(
      DiffViewModel diff,
      IntegerProperty requestedLine,
      IntConsumer onEdit,
      IntPredicate selectAdjacentFile) {
    this.diff = diff;
    this.requestedLine = requestedLine;
    this.onEdit = onEdit;
    this.selectAdjacentFile = selectAdjacentFile;
  }

  /**
   * Loads the view of a single file.
   *
   * @param onEdit receives the selected line number in the new version
   */
  public static Parent load(DiffViewModel diff, IntegerProperty requestedLine, IntConsumer onEdit) {
    return create(diff, requestedLine, onEdit, _ -> false).getView();
  }

  /**
   * Like {@link #load}, for one of several files.
   *
   * @param selectAdjacentFile selects the next (1) or previous (-1) file; false if there is none
   */
  public static DiffController create(
      DiffViewModel diff,
      IntegerProperty requestedLine,
      IntConsumer onEdit,
      IntPredicate selectAdjacentFile) {
    var controller = new DiffController(diff, requestedLine, onEdit, selectAdjacentFile);
    FxmlViews.load("diff.fxml", controller);
    return controller;
  }

  public Parent getView() {
    return root;
  }

  /** Returns the list of rows, for key handlers that must not apply to the text fields. */
  public Node getRowList() {
    return rowList;
  }

  public void addTools(Node... tools) {
    toolsPane.getChildren().addAll(tools);
  }

  /** Returns the selected line number in the new version, or that of the first hunk. */
  public int getLineNumber() {
    return navigator.getLineNumber();
  }

  /** Selects the next (1) or previous (-1) hunk, and continues in the adjacent file at the end. */
  public void goToChange(int direction) {
    rowList.requestFocus();
    if (diff.loadTask.busyProperty().get()) {
      pendingDirection = direction;
    } else if (!navigator.selectHunk(navigator.getSelectedIndex(), direction)
        && selectAdjacentFile.test(direction)) {
      pendingDirection = direction;
    }
  }

  @FXML
  void initialize() {
    navigator = new DiffNavigator(diff, rowList);
    diff.input.subscribe(this::showInput);
    FxmlViews.bindOptionalText(errorLabel, diff.loadTask.errorMessageProperty());
    FxmlViews.bindVisibility(notesLabel, notesLabel.textProperty().isNotEmpty());
    emptyLabel
        .textProperty()
        .bind(
            diff.loadTask
                .busyProperty()
                .map(busy -> UiMessages.get(busy ? "busy" : "diff.nothing")));
    rowList.setCellFactory(_ -> new DiffCell(diff));
    BooleanBinding narrow = root.widthProperty().lessThan(MIN_SIDE_BY_SIDE_WIDTH);
    FxmlViews.bindVisibility(unifiedToggle, narrow.not());
    diff.unified.bind(narrow.or(unifiedToggle.selectedProperty()));
    diff.width.bind(root.widthProperty());
    requestedLine.subscribe(_ -> Platform.runLater(this::revealRequestedLine));
    diff.fileDiff.subscribe(fileDiff -> {
      if (fileDiff != null) {
        Platform.runLater(this::positionLoadedFile);
      }
    });
    // A text area is slow to create, so it is loaded on first use.
    diff.editedComment.subscribe(comment -> {
      if (comment != null && commentEditor == null) {
        commentEditor = new CommentEditor(diff, navigator, rowList);
        bodyPane.getChildren().add(commentEditor);
        commentEditor.focusText();
      }
    });
    bindSearch();
    bindTools();
    bindRowKeys();
  }

  private void positionLoadedFile() {
    if (requestedLine.get() > 0) {
      revealRequestedLine();
    } else if (pendingDirection != 0) {
      navigator.selectHunk(pendingDirection > 0 ? -1 : rowList.getItems().size(), pendingDirection);
    } else {
      navigator.findHunk(-1, 1).ifPresent(navigator::revealDifference);
    }
    pendingDirection = 0;
  }

  private void revealRequestedLine() {
    if (requestedLine.get() > 0 && diff.fileDiff.get() != null) {
      navigator.selectLine(requestedLine.get());
      requestedLine.set(0);
    }
  }

  private void showInput(DiffViewModel.@Nullable DiffInput input) {
    bodyPane.getChildren().remove(imageComparison);
    imageComparison = null;
    if (input == null) {
      Stream.of(nameLabel, detailLabel, notesLabel).forEach(label -> label.setText(""));
      return;
    }
    String path = TextSanitizer.sanitizeLine(input.file().path());
    String state = TextSanitizer.sanitizeLine(input.state());
    nameLabel.setText(RelativePaths.getFileName(path));
    detailLabel.setText(
        path.contains("/") ? state + " \u00b7 " + path.substring(0, path.lastIndexOf('/')) : state);
    nameLabel.setTooltip(new Tooltip(path + "\n" + state));
    detailLabel.setTooltip(nameLabel.getTooltip());
    // A text file with an image's extension, such as a Git LFS pointer, is displayed as text.
    boolean image =
        ImageComparison.isImagePath(input.file().path())
            && input.file().notes().contains(LineDiff.BINARY_FILE);
    notesLabel.setText(
        input.file().notes().stream()
            .filter(note -> !(image && note.equals(LineDiff.BINARY_FILE)))
            .map(TextSanitizer::sanitizeLine)
            .collect(joining(" \u00b7 ")));
    if (image) {
      // The empty list stays beneath the images, so that it retains the focus and its keys.
      imageComparison = new ImageComparison();
      imageComparison.showFile(input.file());
      bodyPane.getChildren().add(imageComparison);
    }
  }

  private void bindSearch() {
    var search = new DiffSearch(diff, navigator);
    FxmlViews.bindVisibility(searchPane, searchToggle.selectedProperty());
    diff.searchTerm.bind(
        Bindings.when(searchToggle.selectedProperty())
            .then(searchField.textProperty())
            .otherwise(""));
    searchToggle
        .selectedProperty()
        .subscribe((_, searching) -> (searching ? searchField : rowList).requestFocus());
    ControlFactory.addKeyHandler(root, "Shortcut+F", this::openSearch);
    ControlFactory.addKeyHandler(searchPane, "Esc", () -> searchToggle.setSelected(false));
    ControlFactory.addKeyHandler(
        searchField, "Enter", () -> findMatch(search, navigator.getSelectedIndex(), 1));
    ControlFactory.addKeyHandler(
        searchField,
        "Shift+Enter",
        () -> findMatch(search, Math.max(0, navigator.getSelectedIndex()), -1));
    diff.searchTerm.subscribe((_, _) -> findMatch(search, navigator.getSelectedIndex() - 1, 1));
  }

  public void openSearch() {
    searchToggle.setSelected(true);
    searchField.requestFocus();
  }

  private void findMatch(DiffSearch search, int from, int direction) {
    notFoundLabel.setVisible(false);
    if (!diff.searchTerm.get().isEmpty()) {
      search.selectMatch(Math.max(-1, from), direction, found -> notFoundLabel.setVisible(!found));
    }
  }

  private void bindTools() {
    previousButton.setOnAction(_ -> goToChange(-1));
    nextButton.setOnAction(_ -> goToChange(1));
    ControlFactory.addKeyHandler(root, "F7", nextButton::fire);
    ControlFactory.addKeyHandler(root, "Shift+F7", previousButton::fire);
    commentButton.setOnAction(_ -> {
      if (navigator.getSelectedIndex() < 0) {
        navigator.selectHunk(-1, 1);
      }
      withSelectedRow(this::activateRow);
    });
    editButton.setOnAction(_ -> onEdit.accept(getLineNumber()));
    BooleanBinding annotatable =
        Bindings.createBooleanBinding(diff::isAnnotatable, diff.renderVersion, diff.input);
    FxmlViews.bindVisibility(commentButton, annotatable);
    FxmlViews.bindVisibility(editButton, annotatable);
    editButton
        .disableProperty()
        .bind(
            Bindings.createBooleanBinding(
                () ->
                    !diff.canRejectHunks()
                        || !(diff.fileDiff.get() instanceof FileDiffModel fileDiff)
                        || fileDiff.file().after() == null
                        || diff.annotations.rejectedProperty().get().containsKey(fileDiff.file()),
                diff.renderVersion,
                diff.fileDiff));
  }

  private void bindRowKeys() {
    var selection = new DiffSelection(diff, rowList);
    ControlFactory.addKeyHandler(rowList, "Shortcut+C", selection::copySelection);
    ControlFactory.addKeyHandler(rowList, "Shortcut+Shift+C", () -> selection.copyLines(true));
    ControlFactory.addKeyHandler(rowList, "E", editButton::fire);
    addRowKey("Space", row -> diff.toggleRejected(row.lines()));
    addRowKey("Shift+V", row -> diff.toggleViewed(row.lines()));
    addRowKey("Enter", this::activateRow);
    addRowKey(
        "S",
        row -> {
          if (diff.hasHunkSteps()
              && row.lines().isChanged()
              && row.lines().hunk() < diff.hunkSteps.steps.get().size()) {
            diff.hunkSteps.openStep(row.lines().hunk());
          }
        });
    addRowKey(
        "Delete",
        row -> {
          if (row instanceof DisplayRow.CommentRow commentRow) {
            diff.annotations.getComments().remove(commentRow.comment());
          }
        });
    rowList.setOnMouseClicked(click -> {
      if (click.getClickCount() == 2) {
        withSelectedRow(this::activateRow);
      }
    });
    rowList.setContextMenu(
        new ContextMenu(
            FxmlViews.createMenuItem("text.copy", selection::copySelection),
            FxmlViews.createMenuItem("diff.copyNew", () -> selection.copyLines(false)),
            FxmlViews.createMenuItem("diff.copyOld", () -> selection.copyLines(true))));
  }

  private void addRowKey(String keys, Consumer<DisplayRow> action) {
    ControlFactory.addKeyHandler(rowList, keys, () -> withSelectedRow(action));
  }

  private void withSelectedRow(Consumer<DisplayRow> action) {
    Optional.ofNullable(rowList.getSelectionModel().getSelectedItem()).ifPresent(action);
  }

  private void activateRow(DisplayRow row) {
    switch (row) {
      case DisplayRow.FoldRow foldRow -> diff.expandFold(foldRow.fold());
      case DisplayRow.CodeRow codeRow -> diff.startComment(codeRow.lines());
      case DisplayRow.CommentRow commentRow -> diff.editedComment.set(commentRow.comment());
      case DisplayRow.EditorRow _ -> {}
    }
  }
}
