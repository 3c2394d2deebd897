package dev.countersign.ui.review;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.MergeConflict;
import dev.countersign.action.ReviewAction;
import dev.countersign.app.error.UsageException;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.diff.ByteStrings;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.diff.ThreeWayMerge;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.RadioButton;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Toggle;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.ColumnConstraints;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Resolves three-way merge conflicts in files that both the user and the agent changed. */
final class MergeDialog {
  private static final int MAX_TEXT_LENGTH = 4_000;
  private static final int MAX_CONFLICT_HUNKS = 100;

  /** One conflict, with its text in each version. */
  private record ConflictHunk(
      String location, String saved, String base, String staged, boolean canKeepBoth) {}

  private enum Resolution {
    SAVED,
    BOTH,
    STAGED
  }

  @FXML private ScrollPane contentScrollPane;
  @FXML private VBox conflictPane;
  @FXML private Label errorLabel;
  @FXML private Label unresolvedCountLabel;
  @FXML private Button cancelButton;
  @FXML private Button acceptButton;

  private final Map<MergeConflict, List<ToggleGroup>> choices = new LinkedHashMap<>();

  private MergeDialog() {}

  static void show(
      DialogHost dialogHost, List<MergeConflict> conflicts, Consumer<List<ReviewAction>> callback) {
    var dialog = new MergeDialog();
    Parent view = FxmlViews.load("merge-dialog.fxml", dialog);
    var loadTask = new BackgroundTask();
    FxmlViews.bindHeightToContent(dialog.contentScrollPane, new SimpleDoubleProperty(420));
    FxmlViews.bindOptionalText(dialog.errorLabel, loadTask.errorMessageProperty());
    loadTask.run(
        () -> {
          Map<MergeConflict, List<ConflictHunk>> hunksByFile = new LinkedHashMap<>();
          for (MergeConflict conflict : conflicts) {
            hunksByFile.put(conflict, findConflictHunks(conflict));
          }
          return hunksByFile;
        },
        hunksByFile -> {
          hunksByFile.forEach(dialog::addConflict);
          dialog.updateUnresolvedCount();
        });
    ControlFactory.addKeyHandler(view, "Shortcut+Enter", dialog.acceptButton::fire);
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialog.acceptButton.setOnAction(_ -> {
      dialogHost.close();
      callback.accept(
          dialog.choices.entrySet().stream()
              .<ReviewAction>map(file ->
                  new ReviewAction.ResolveConflict(
                      file.getKey(),
                      findIndexesExcept(Resolution.STAGED, file.getValue()),
                      findIndexesExcept(Resolution.SAVED, file.getValue())))
              .toList());
    });
    dialogHost.show(view);
  }

  private static Set<Integer> findIndexesExcept(Resolution excluded, List<ToggleGroup> groups) {
    return IntStream.range(0, groups.size())
        .filter(index -> groups.get(index).getSelectedToggle().getUserData() != excluded)
        .boxed()
        .collect(Collectors.toSet());
  }

  private static List<ConflictHunk> findConflictHunks(MergeConflict conflict) throws IOException {
    FileChange file = conflict.file();
    Optional<ThreeWayMerge> lines =
        conflict.linewise()
            ? ThreeWayMerge.of(
                readBytes(file.before()), readBytes(conflict.saved()), readBytes(file.after()))
            : Optional.empty();
    if (lines.isEmpty()) {
      return List.of(
          new ConflictHunk(
              UiMessages.get("merge.wholeFile"),
              formatFile(conflict.saved()),
              formatFile(file.before()),
              formatFile(file.after()),
              false));
    }
    List<ConflictHunk> hunks = new ArrayList<>();
    long line = 1;
    for (ThreeWayMerge.MergeRegion part : lines.get().regions()) {
      if (part.conflicting()) {
        hunks.add(
            new ConflictHunk(
                UiMessages.get("diff.line", line),
                formatLines(part.ours()),
                formatLines(part.base()),
                formatLines(part.theirs()),
                true));
      }
      line += StringUtils.countMatches(part.ours(), '\n');
    }
    if (hunks.size() > MAX_CONFLICT_HUNKS) {
      throw new UsageException(UiMessages.get("merge.tooMany", file.path(), hunks.size()));
    }
    return List.copyOf(hunks);
  }

  private static byte[] readBytes(@Nullable Path file) throws IOException {
    return Files.readAllBytes(requireNonNull(file));
  }

  private static String formatFile(@Nullable Path file) throws IOException {
    return file == null
        ? UiMessages.get("merge.noFile")
        : LineDiff.isBinary(readBytes(file))
            ? UiMessages.get("merge.binary", Files.size(file))
            : formatLines(new String(readBytes(file), ISO_8859_1));
  }

  private static String formatLines(String bytes) {
    return bytes.isEmpty()
        ? UiMessages.get("merge.noLines")
        : StringUtils.abbreviateMiddle(
            ByteStrings.decodeUtf8(bytes).replace("\r\n", "\n").stripTrailing(),
            "\n\u2026\n",
            MAX_TEXT_LENGTH);
  }

  private void addConflict(MergeConflict conflict, List<ConflictHunk> hunks) {
    conflictPane.getChildren().add(FxmlViews.createLabel(conflict.file().path(), "code", "strong"));
    if (hunks.isEmpty()) {
      conflictPane
          .getChildren()
          .add(FxmlViews.createLabel(UiMessages.get("merge.noConflicts"), "muted"));
    }
    choices.put(
        conflict, hunks.stream().map(hunk -> addHunk(hunk, conflict.publishedBy())).toList());
  }

  private ToggleGroup addHunk(ConflictHunk hunk, String publishedBy) {
    String keySuffix = publishedBy.isEmpty() ? "" : "Task";
    var group = new ToggleGroup();
    group.selectedToggleProperty().subscribe((_, _) -> updateUnresolvedCount());
    var grid = new GridPane(10, 6);
    for (Resolution resolution : Resolution.values()) {
      var column = new ColumnConstraints();
      column.setPercentWidth(100.0 / 3);
      int columnIndex = grid.getColumnConstraints().size();
      grid.getColumnConstraints().add(column);
      var lines =
          new MarkedText(
              hunk.base(),
              switch (resolution) {
                case SAVED -> hunk.saved();
                case BOTH -> hunk.base();
                case STAGED -> hunk.staged();
              });
      lines.getStyleClass().add("merge-" + EnumNames.of(resolution));
      var choice =
          new RadioButton(
              UiMessages.get("merge.keep" + keySuffix + "." + EnumNames.of(resolution)));
      choice.setToggleGroup(group);
      choice.setUserData(resolution);
      choice
          .focusVisibleProperty()
          .subscribe(focused -> {
            if (focused) {
              revealHunk(grid);
            }
          });
      if (resolution != Resolution.BOTH || hunk.canKeepBoth()) {
        grid.add(choice, columnIndex, 2);
      }
      group
          .selectedToggleProperty()
          .map(Toggle::getUserData)
          .subscribe(selected ->
              FxmlViews.setPseudoClass(
                  lines,
                  "selected-item",
                  resolution != Resolution.BOTH
                      && (selected == resolution || selected == Resolution.BOTH)));
      grid.add(lines, columnIndex, 1);
      grid.add(
          ControlFactory.createSingleLineLabel(
              UiMessages.get(
                  "merge.side."
                      + EnumNames.of(resolution)
                      + (resolution == Resolution.SAVED ? keySuffix : ""),
                  hunk.location(),
                  publishedBy),
              "muted",
              "small-text"),
          columnIndex,
          0);
    }
    conflictPane.getChildren().add(grid);
    return group;
  }

  /** Scrolls the bottom of {@code grid}, where its choices are, into the viewport. */
  private void revealHunk(GridPane grid) {
    double viewportHeight = contentScrollPane.getViewportBounds().getHeight();
    double hiddenHeight = conflictPane.getHeight() - viewportHeight;
    if (hiddenHeight > 0) {
      contentScrollPane.setVvalue(
          Math.clamp((grid.getBoundsInParent().getMaxY() - viewportHeight) / hiddenHeight, 0, 1));
    }
  }

  private void updateUnresolvedCount() {
    long unresolvedCount =
        choices.values().stream()
            .flatMap(List::stream)
            .filter(group -> group.getSelectedToggle() == null)
            .count();
    unresolvedCountLabel.setText(UiMessages.get("merge.unresolvedCount", unresolvedCount));
    acceptButton.setDisable(unresolvedCount > 0);
  }
}
