package dev.countersign.ui.review;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.review.FileRisk;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.beans.value.ChangeListener;
import javafx.beans.value.ObservableValue;
import javafx.beans.value.WeakChangeListener;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.Skin;
import javafx.scene.control.Tooltip;
import javafx.scene.control.TreeCell;
import javafx.scene.control.skin.TreeCellSkin;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** A file tree row: accept check box, status letter, name, flags, line counts and viewed mark. */
final class FileCell extends TreeCell<FileTree.FileTreeItem> {
  static final double HEIGHT = 24;

  private static final double ARROW_WIDTH = 22;
  private static final double LEAF_OFFSET = 12;
  private static final double RIGHT_PADDING = 4;

  private final HBox row = new HBox(5);
  private final Tooltip descriptionTooltip = new Tooltip();
  private final ReviewViewModel review;
  private final ObservableValue<Boolean> revisable;
  private final Consumer<String> onPromote;
  private final ObservableValue<Boolean> hasWidthForCounts;
  private final ChangeListener<Number> renderListener =
      (_, _, _) -> updateItem(getItem(), isEmpty());

  FileCell(
      ReviewViewModel review,
      ObservableValue<Boolean> revisable,
      Consumer<String> onPromote,
      ObservableValue<Boolean> hasWidthForCounts,
      ObservableValue<Number> renderVersion) {
    this.review = review;
    this.revisable = revisable;
    this.onPromote = onPromote;
    this.hasWidthForCounts = hasWidthForCounts;
    row.setAlignment(Pos.CENTER_LEFT);
    row.setManaged(false);
    renderVersion.addListener(new WeakChangeListener<>(renderListener));
    setPrefWidth(0);
  }

  @Override
  protected void updateItem(FileTree.@Nullable FileTreeItem item, boolean empty) {
    super.updateItem(item, empty);
    row.getChildren().clear();
    String description =
        switch (empty ? null : item) {
          case null -> "";
          case FileTree.HeadingItem(String text) -> addNameLabel(text, "group-name");
          case FileTree.DirectoryItem(String name) -> addNameLabel(name, "muted");
          case FileTree.FileItem(FileListViewModel.ListedFile file) ->
              addFileNodes(file.entry(), file.risks());
          case FileTree.ScratchItem(String path) -> {
            addNameLabel(path, "muted");
            var button = new Button(UiMessages.get("review.promote"));
            button.getStyleClass().setAll("promote");
            button.setMinWidth(USE_PREF_SIZE);
            button.setFocusTraversable(false);
            button.setDisable(!revisable.getValue());
            button.setOnAction(_ -> onPromote.accept(path));
            row.getChildren().add(button);
            yield path;
          }
        };

    setAccessibleText(TextSanitizer.sanitizeLine(description));
    descriptionTooltip.setText(getAccessibleText());
    setTooltip(description.isEmpty() ? null : descriptionTooltip);
  }

  /** Gives the row exactly the remaining width. As a graphic it would get its preferred width. */
  @Override
  protected Skin<?> createDefaultSkin() {
    return new TreeCellSkin<>(this) {
      {
        updateChildren();
      }

      @Override
      protected void updateChildren() {
        super.updateChildren();
        if (!getChildren().contains(row)) {
          getChildren().add(row);
        }
      }

      @Override
      protected void layoutChildren(double x, double y, double width, double height) {
        super.layoutChildren(x, y, width, height);
        int level = getTreeItem() == null ? 1 : getTreeView().getTreeItemLevel(getTreeItem());
        boolean nestedLeaf = level > 1 && getTreeItem().isLeaf();
        double left = (level - 1) * getIndent() + (nestedLeaf ? LEAF_OFFSET : ARROW_WIDTH);
        row.resizeRelocate(left, 0, width - left - RIGHT_PADDING, HEIGHT);
      }
    };
  }

  private String addFileNodes(ReviewFile entry, List<FileRisk> risks) {
    FileChange file = entry.file();
    boolean staged = entry.group() == ReviewFile.Group.STAGED;
    boolean rejected = staged && review.annotations.isFileRejected(file);
    if (staged && revisable.getValue()) {
      var checkBox = new CheckBox();
      checkBox.setSelected(!rejected);
      checkBox.setIndeterminate(!review.annotations.getRejectedHunks(file).isEmpty());
      checkBox.setFocusTraversable(false);
      checkBox.setMinWidth(USE_PREF_SIZE);
      checkBox.setAccessibleText(UiMessages.get("review.acceptFile", file.path()));
      checkBox.setOnAction(_ -> review.annotations.setAccepted(List.of(file), rejected));
      row.getChildren().add(checkBox);
    }
    row.getChildren()
        .add(
            createFixedLabel(
                entry.gitStatus().isEmpty()
                    ? entry.getStatusName().substring(0, 1).toUpperCase(Locale.ROOT)
                    : entry.gitStatus().strip(),
                "status-" + entry.getStatusName()));
    boolean viewed = review.fileList.isViewed(entry);
    addNameLabel(
        RelativePaths.getFileName(file.path()),
        rejected ? "rejected-name" : viewed ? "muted" : "file-name");

    List<String> notes = new ArrayList<>(file.notes());
    risks.stream()
        .filter(risk -> risk != FileRisk.FLAGGED && risk != FileRisk.DELETED)
        .forEach(risk -> notes.add(UiMessages.get("review.risk." + EnumNames.of(risk))));
    risks.stream()
        .map(FileCell::getRiskIcon)
        .limit(2)
        .map(FontIcon::new)
        .forEach(row.getChildren()::add);
    if (review.isUnmentioned(entry)) {
      addMutedIcon(Feather.EYE_OFF);
      notes.add(UiMessages.get("review.unmentioned"));
    }
    if (review.annotations.getComments().stream()
        .anyMatch(comment -> comment.path().equals(file.path()))) {
      addMutedIcon(Feather.MESSAGE_SQUARE);
      notes.add(UiMessages.get("review.commented"));
    }
    FileChange displayed = entry.getDisplayedChange();
    boolean showCounts = hasWidthForCounts.getValue();
    if (showCounts && displayed.added() > 0) {
      row.getChildren().add(createFixedLabel("+" + displayed.added(), "count-added"));
    }
    if (showCounts && displayed.removed() > 0) {
      row.getChildren().add(createFixedLabel("\u2212" + displayed.removed(), "count-removed"));
    }
    if (staged) {
      addViewedButton(entry, viewed);
    }
    if (viewed) {
      notes.add(UiMessages.get("review.viewed"));
    }
    return Stream.concat(
            Stream.of(
                file.path(),
                FileChange.formatLineCounts(List.of(displayed)),
                UiMessages.get("review.status." + (rejected ? "rejected" : entry.getStatusName()))),
            notes.stream())
        .collect(joining(" \u00b7 "));
  }

  private static Feather getRiskIcon(FileRisk risk) {
    return switch (risk) {
      case SECRETS -> Feather.KEY;
      case FLAGGED -> Feather.ALERT_TRIANGLE;
      case UNPLANNED -> Feather.FLAG;
      case INFRASTRUCTURE -> Feather.SERVER;
      case MIGRATIONS -> Feather.DATABASE;
      case DEPENDENCIES -> Feather.PACKAGE;
      case BUILD_CONFIG -> Feather.TOOL;
      case DELETED -> Feather.TRASH_2;
    };
  }

  private void addMutedIcon(Feather code) {
    var icon = new FontIcon(code);
    icon.getStyleClass().add("muted-icon");
    row.getChildren().add(icon);
  }

  private void addViewedButton(ReviewFile entry, boolean viewed) {
    var button = new Button("", new FontIcon(viewed ? Feather.CHECK_CIRCLE : Feather.CIRCLE));
    button.getStyleClass().addAll("row-tool", "viewed-mark");
    FxmlViews.setPseudoClass(button, "viewed", viewed);
    button.setMinWidth(USE_PREF_SIZE);
    button.setFocusTraversable(false);
    button.setAccessibleText(UiMessages.get("review.viewed"));
    button.setOnAction(_ -> review.fileList.toggleViewed(entry));
    row.getChildren().add(button);
  }

  private String addNameLabel(String text, String style) {
    Label label = ControlFactory.createSingleLineLabel(text, style);
    label.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
    label.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(label, Priority.ALWAYS);
    row.getChildren().add(label);
    return text;
  }

  private static Label createFixedLabel(String text, String style) {
    var label = new Label(text);
    label.getStyleClass().add(style);
    label.setMinWidth(USE_PREF_SIZE);
    return label;
  }
}
