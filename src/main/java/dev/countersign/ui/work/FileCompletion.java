package dev.countersign.ui.work;

import dev.countersign.app.session.DraftAttachmentService;
import dev.countersign.app.workspace.WorkspaceQueries;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.WrapCell;
import dev.countersign.workspace.file.RelativePaths;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javafx.beans.binding.Bindings;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.TextArea;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** Completes the workspace path that follows an {@code @} in the draft. */
final class FileCompletion {
  private static final Pattern MENTION_AT_END = Pattern.compile("(?<!\\S)@(\\S*)\\z");
  private static final int MAX_MATCH_COUNT = 8;

  private final TextArea draftArea;
  private final ListView<String> matchList;
  private final Supplier<WorkspaceService> workspace;
  private final BackgroundTask listTask = new BackgroundTask();

  /** Loaded once for each mention; null between mentions. */
  private @Nullable List<String> paths;

  FileCompletion(
      TextArea draftArea, ListView<String> matchList, Supplier<WorkspaceService> workspace) {
    this.draftArea = draftArea;
    this.matchList = matchList;
    this.workspace = workspace;
  }

  void bindControls() {
    FxmlViews.bindVisibility(matchList, Bindings.isNotEmpty(matchList.getItems()));
    matchList
        .prefHeightProperty()
        .bind(Bindings.size(matchList.getItems()).multiply(matchList.getFixedCellSize()).add(4));
    matchList.setCellFactory(_ -> new WrapCell<>(FileCompletion::createRow, path -> path));
    matchList.setOnMouseClicked(_ -> acceptMatch());
    draftArea.caretPositionProperty().subscribe((_, _) -> updateMatches());
    draftArea.addEventFilter(
        KeyEvent.KEY_PRESSED,
        key -> {
          if (matchList.isVisible() && !key.isShortcutDown()) {
            switch (key.getCode()) {
              case UP -> matchList.getSelectionModel().selectPrevious();
              case DOWN -> matchList.getSelectionModel().selectNext();
              case ENTER, TAB -> acceptMatch();
              case ESCAPE -> matchList.getItems().clear();
              default -> {
                return;
              }
            }
            key.consume();
          }
        });
  }

  private static Region createRow(String path) {
    Label nameLabel = ControlFactory.createSingleLineLabel(RelativePaths.getFileName(path));
    nameLabel.setMinWidth(Region.USE_PREF_SIZE);
    Label pathLabel =
        ControlFactory.createSingleLineLabel(
            path.substring(0, path.lastIndexOf('/') + 1), "muted", "small-text");
    pathLabel.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
    return new HBox(nameLabel, pathLabel);
  }

  private Optional<String> findPrefix() {
    return MENTION_AT_END
        .matcher(
            StringUtils.right(
                StringUtils.left(draftArea.getText(), draftArea.getCaretPosition()), 300))
        .results()
        .findFirst()
        .map(match -> match.group(1));
  }

  private void updateMatches() {
    String prefix = findPrefix().orElse(null);
    if (prefix == null) {
      paths = null;
      matchList.getItems().clear();
    } else if (paths != null) {
      matchList
          .getItems()
          .setAll(
              paths.stream()
                  .filter(path -> Strings.CI.contains(path, prefix))
                  .sorted(
                      Comparator.comparing((String path) ->
                              !Strings.CI.startsWith(RelativePaths.getFileName(path), prefix))
                          .thenComparingInt(String::length))
                  .limit(MAX_MATCH_COUNT)
                  .toList());
      matchList.getSelectionModel().selectFirst();
    } else if (!listTask.busyProperty().get()) {
      listTask.run(
          new WorkspaceQueries(workspace.get())::listFiles,
          loadedPaths -> {
            paths = loadedPaths;
            updateMatches();
          });
    }
  }

  private void acceptMatch() {
    String path = matchList.getSelectionModel().getSelectedItem();
    if (path != null) {
      int caret = draftArea.getCaretPosition();
      findPrefix()
          .ifPresent(prefix ->
              draftArea.replaceText(
                  caret - prefix.length() - 1,
                  caret,
                  DraftAttachmentService.formatPathMention(path) + " "));
      draftArea.requestFocus();
    }
  }
}
