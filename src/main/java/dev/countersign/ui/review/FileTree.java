package dev.countersign.ui.review;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TaskEvent;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.review.FileListViewModel.ListedFile;
import dev.countersign.workspace.file.RelativePaths;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.control.TreeItem;
import javafx.scene.control.TreeView;
import javafx.scene.control.skin.VirtualFlow;
import org.apache.commons.lang3.StringUtils;

/**
 * The files under review: the risky ones as a flat list, and the others by directory. Directories
 * with a single child share one row.
 */
final class FileTree extends TreeView<FileTree.FileTreeItem> {
  private static final String RISKY_SECTION = "risky";
  private static final double ROW_CONTROLS_WIDTH = 140;
  private static final double NAME_CHARACTER_WIDTH = 6.8;

  sealed interface FileTreeItem {}

  record HeadingItem(String text) implements FileTreeItem {}

  record DirectoryItem(String name) implements FileTreeItem {}

  record FileItem(ListedFile file) implements FileTreeItem {}

  record ScratchItem(String path) implements FileTreeItem {}

  /** Incremented to re-render the rows when their items are unchanged. */
  private final IntegerProperty renderVersion = new SimpleIntegerProperty();

  private final ReviewViewModel review;
  private final Map<ReviewFile, TreeItem<FileTreeItem>> itemsByFile = new HashMap<>();

  FileTree(ReviewViewModel review, ObservableValue<Boolean> revisable, Consumer<String> onPromote) {
    this.review = review;
    setId("files");
    getStyleClass().addAll("files", "edge-to-edge");
    setAccessibleText(UiMessages.get("review.files"));
    setAccessibleHelp(UiMessages.get("review.fileKeys"));
    setShowRoot(false);
    setFixedCellSize(FileCell.HEIGHT);
    // The line counts are displayed only if they would not truncate a file name.
    ObservableValue<Boolean> hasWidthForCounts =
        review.fileList.files.flatMap(
            files -> widthProperty().greaterThan(estimateRowWidth(files)));
    setCellFactory(
        _ -> new FileCell(review, revisable, onPromote, hasWidthForCounts, renderVersion));
    review.staged.map(TaskEvent.Staged::scratch).subscribe((_, _) -> rebuildTree());
    review.fileList.files.subscribe((_, _) -> rebuildTree());
    rebuildTree();
    review.selected.subscribe(_ -> syncSelection());
    Runnable renderRows = () -> renderVersion.set(renderVersion.get() + 1);
    Stream.of(
            revisable,
            hasWidthForCounts,
            review.annotations.rejectedProperty(),
            review.annotations.getViewedMarks().fingerprintsProperty(),
            review.mentions.version,
            review.publishCard)
        .forEach(value -> value.subscribe((_, _) -> renderRows.run()));
    review.annotations.getComments().subscribe(renderRows);
    getSelectionModel()
        .selectedItemProperty()
        .subscribe(item -> {
          if (item != null
              && item.getValue() instanceof FileItem(ListedFile file)
              && itemsByFile.containsKey(file.entry())) {
            review.selected.set(file.entry());
          }
        });
    ControlFactory.addKeyHandler(
        this,
        "Space",
        () -> {
          FileTreeItem item =
              Optional.ofNullable(getSelectionModel().getSelectedItem())
                  .map(TreeItem::getValue)
                  .orElse(null);
          if (revisable.getValue()
              && item instanceof FileItem(ListedFile(ReviewFile entry, _))
              && entry.group() == ReviewFile.Group.STAGED) {
            review.annotations.setAccepted(
                List.of(entry.file()), review.annotations.isFileRejected(entry.file()));
          } else if (revisable.getValue() && item instanceof ScratchItem(String path)) {
            onPromote.accept(path);
          }
        });
  }

  private static double estimateRowWidth(List<ListedFile> files) {
    return ROW_CONTROLS_WIDTH
        + NAME_CHARACTER_WIDTH
            * files.stream()
                .mapToInt(file -> RelativePaths.getFileName(file.entry().file().path()).length())
                .max()
                .orElse(0);
  }

  private static Map<String, List<ListedFile>> groupInOrder(
      List<ListedFile> files, Function<ListedFile, String> getKey) {
    return files.stream()
        .collect(Collectors.groupingBy(getKey, LinkedHashMap::new, Collectors.toList()));
  }

  private void rebuildTree() {
    itemsByFile.clear();
    var root = new TreeItem<FileTreeItem>(new HeadingItem(""));
    Map<String, List<ListedFile>> sections =
        groupInOrder(
            review.fileList.files.get(),
            file -> file.risks().isEmpty() ? EnumNames.of(file.entry().group()) : RISKY_SECTION);
    sections.forEach((section, files) -> {
      boolean staged = section.equals(EnumNames.of(ReviewFile.Group.STAGED));
      String titleKey = staged && sections.containsKey(RISKY_SECTION) ? "other" : section;
      TreeItem<FileTreeItem> parent =
          staged && sections.size() == 1
              ? root
              : addChild(root, new HeadingItem(UiMessages.get("review.group." + titleKey)));
      if (section.equals(RISKY_SECTION)) {
        addFiles(parent, files);
      } else {
        addDirectories(parent, files, 0);
      }
    });
    if (!review.staged.get().scratch().isEmpty()) {
      TreeItem<FileTreeItem> scratch =
          addChild(root, new HeadingItem(UiMessages.get("review.group.scratch")));
      scratch.setExpanded(false);
      review.staged.get().scratch().forEach(path -> addChild(scratch, new ScratchItem(path)));
    }
    setRoot(root);
    syncSelection();
  }

  /**
   * Adds {@code files} under {@code parent}.
   *
   * @param prefixLength the length of the path prefix that all files share
   */
  private void addDirectories(
      TreeItem<FileTreeItem> parent, List<ListedFile> files, int prefixLength) {
    groupInOrder(
            files,
            file -> {
              String path = file.entry().file().path();
              return path.substring(0, path.indexOf('/', prefixLength + 1) + 1);
            })
        .forEach((directory, nestedFiles) -> {
          if (directory.isEmpty()) {
            addFiles(parent, nestedFiles);
            return;
          }
          String commonPrefix =
              StringUtils.getCommonPrefix(
                  nestedFiles.stream()
                      .map(file -> file.entry().file().path())
                      .toArray(String[]::new));
          int end = commonPrefix.lastIndexOf('/');
          addDirectories(
              addChild(parent, new DirectoryItem(commonPrefix.substring(prefixLength, end))),
              nestedFiles,
              end + 1);
        });
  }

  private void addFiles(TreeItem<FileTreeItem> parent, List<ListedFile> files) {
    files.forEach(file -> itemsByFile.put(file.entry(), addChild(parent, new FileItem(file))));
  }

  private static TreeItem<FileTreeItem> addChild(TreeItem<FileTreeItem> parent, FileTreeItem item) {
    var child = new TreeItem<>(item);
    child.setExpanded(true);
    parent.getChildren().add(child);
    return child;
  }

  private void syncSelection() {
    TreeItem<FileTreeItem> item = itemsByFile.get(review.selected.get());
    if (item != null && !item.equals(getSelectionModel().getSelectedItem())) {
      getSelectionModel().select(item);
      if (lookup(".virtual-flow") instanceof VirtualFlow<?> flow && flow.getCellCount() > 0) {
        // Unlike the tree's own method, this scrolls only as far as necessary.
        flow.scrollTo(getRow(item));
      } else {
        scrollTo(Math.max(0, getRow(item) - 3));
      }
    }
  }
}
