package dev.countersign.ui.palette;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import javafx.fxml.FXML;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.TextField;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Finds and runs a command, or goes to a task or a workspace. */
public final class CommandPalette {
  private static final int PAGE_ROW_COUNT = 10;

  /** The type of an entry. */
  public enum Kind {
    COMMAND,
    TASK,
    WORKSPACE
  }

  /**
   * One row of the palette.
   *
   * @param detail a command's shortcut, a task's workspace and state, or a workspace's path
   */
  public record Entry(Kind kind, String title, String detail, Runnable action) {}

  private final DialogHost dialogHost;
  private final List<Entry> entries;

  @FXML private TextField paletteField;
  @FXML private ListView<Entry> paletteList;

  private CommandPalette(DialogHost dialogHost, List<Entry> entries) {
    this.dialogHost = dialogHost;
    this.entries = entries;
  }

  public static void show(DialogHost dialogHost, List<Entry> entries) {
    var palette = new CommandPalette(dialogHost, entries);
    dialogHost.showDismissible(FxmlViews.load("command-palette.fxml", palette));
    palette.paletteField.requestFocus();
  }

  @FXML
  void initialize() {
    paletteList.setCellFactory(_ -> {
      var cell =
          new WrapCell<>(CommandPalette::createRow, entry -> entry.title() + ", " + entry.detail());
      cell.setOnMouseClicked(_ -> runEntry(cell.getItem()));
      return cell;
    });
    paletteField
        .textProperty()
        .subscribe(query -> {
          paletteList.getItems().setAll(findMatches(query));
          paletteList.getSelectionModel().selectFirst();
          paletteList.scrollTo(0);
        });
    paletteField.setOnAction(_ -> runEntry(paletteList.getSelectionModel().getSelectedItem()));
    Map.of("Down", 1, "Up", -1, "Page Down", PAGE_ROW_COUNT, "Page Up", -PAGE_ROW_COUNT)
        .forEach((keys, offset) ->
            ControlFactory.addKeyHandler(paletteField, keys, () -> moveSelection(offset)));
  }

  /** Every term must occur. Titles with a word that starts with the query come first. */
  private List<Entry> findMatches(String query) {
    List<String> terms = List.of(StringUtils.split(query));
    return entries.stream()
        .filter(entry ->
            terms.stream()
                .allMatch(term ->
                    Strings.CI.contains(
                        formatKind(entry) + " " + entry.title() + " " + entry.detail(), term)))
        .sorted(
            Comparator.comparing(
                entry -> !Strings.CI.contains(" " + entry.title(), " " + query.strip())))
        .toList();
  }

  private void moveSelection(int offset) {
    int index =
        Math.clamp(
            paletteList.getSelectionModel().getSelectedIndex() + (long) offset,
            0,
            Math.max(0, paletteList.getItems().size() - 1));
    paletteList.getSelectionModel().select(index);
    paletteList.scrollTo(Math.max(0, index - PAGE_ROW_COUNT / 2));
  }

  private void runEntry(@Nullable Entry entry) {
    if (entry != null) {
      dialogHost.close();
      entry.action().run();
    }
  }

  private static String formatKind(Entry entry) {
    return UiMessages.get("palette." + EnumNames.of(entry.kind()));
  }

  private static Region createRow(Entry entry) {
    Label title = ControlFactory.createSingleLineLabel(entry.title());
    title.setGraphic(
        new FontIcon(
            switch (entry.kind()) {
              case COMMAND -> Feather.CHEVRON_RIGHT;
              case TASK -> Feather.MESSAGE_SQUARE;
              case WORKSPACE -> Feather.FOLDER;
            }));
    title.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(title, Priority.ALWAYS);
    Label detail =
        ControlFactory.createSingleLineLabel(
            entry.detail(),
            entry.kind() == Kind.COMMAND && !entry.detail().isEmpty() ? "key-cap" : "muted",
            "small-text");
    detail.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
    detail.setMinWidth(entry.kind() == Kind.WORKSPACE ? 0 : Region.USE_PREF_SIZE);
    title.setMinWidth(entry.kind() == Kind.WORKSPACE ? Region.USE_PREF_SIZE : 0);
    var row = new HBox(title, detail);
    row.getStyleClass().add("palette-row");
    return row;
  }
}
