package dev.countersign.ui.kit;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.app.history.HistoryStep;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import javafx.animation.PauseTransition;
import javafx.beans.property.StringProperty;
import javafx.scene.Node;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.ToggleGroup;
import javafx.scene.input.Clipboard;
import javafx.scene.input.DataFormat;
import javafx.scene.input.KeyCombination;
import javafx.scene.input.KeyEvent;
import javafx.util.StringConverter;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Creates and configures controls that several screens share. */
public final class ControlFactory {
  private ControlFactory() {}

  /**
   * Shows {@code panes[i]} while toggle i of {@code group} is selected, and prevents an empty
   * selection.
   */
  public static void bindTabs(ToggleGroup group, Node... panes) {
    group
        .selectedToggleProperty()
        .subscribe((previous, current) -> {
          if (current == null) {
            group.selectToggle(previous);
          }
        });
    for (int index = 0; index < panes.length; index++) {
      FxmlViews.bindVisibility(panes[index], group.getToggles().get(index).selectedProperty());
    }
  }

  public static <T> void setItemFormatter(ComboBox<T> comboBox, Function<T, String> formatter) {
    comboBox.setConverter(
        new StringConverter<>() {
          @Override
          public String toString(@Nullable T item) {
            return item == null ? "" : TextSanitizer.sanitizeLine(formatter.apply(item));
          }

          @Override
          public T fromString(String text) {
            return comboBox.getValue();
          }
        });
  }

  /**
   * Returns the file name of {@code root}, or its full path if that name is not unique in {@code
   * allRoots}.
   */
  public static String getUniqueName(Path root, Stream<Path> allRoots) {
    return allRoots.filter(other -> Objects.equals(other.getFileName(), root.getFileName())).count()
            > 1
        ? root.toString()
        : String.valueOf(root.getFileName());
  }

  /**
   * Sets the text of {@code label} and a severity icon, so that color is never the only indicator.
   */
  public static Label createBadge(Label label, String text, HistoryStep.Severity severity) {
    label.setText(TextSanitizer.sanitizeLine(text));
    label.setGraphic(
        new FontIcon(
            switch (severity) {
              case PLAIN -> Feather.CIRCLE;
              case GOOD -> Feather.CHECK;
              case ASKED -> Feather.HELP_CIRCLE;
              case FAILED -> Feather.X;
              case REFUSED -> Feather.SLASH;
            }));
    label.getStyleClass().removeIf(name -> name.startsWith("severity"));
    label.getStyleClass().addAll("severity", "severity-" + EnumNames.of(severity));
    return label;
  }

  public static Label createBadge(String text, Verdict verdict) {
    return createBadge(
        new Label(),
        text,
        switch (verdict) {
          case ALLOW -> HistoryStep.Severity.GOOD;
          case ASK -> HistoryStep.Severity.ASKED;
          case DENY -> HistoryStep.Severity.REFUSED;
        });
  }

  /** Creates a label with the sanitized first line of {@code text}. */
  public static Label createSingleLineLabel(String text, String... styleClasses) {
    var label = new Label(abbreviateToFirstLine(text));
    label.setMinWidth(0);
    label.getStyleClass().addAll(styleClasses);
    return label;
  }

  public static String abbreviateToFirstLine(String text) {
    String firstLine = text.lines().findFirst().orElse("");
    return TextSanitizer.sanitizeLine(firstLine.substring(0, Math.min(firstLine.length(), 300)))
        + (firstLine.length() > 300 || firstLine.length() < text.stripTrailing().length()
            ? " \u2026"
            : "");
  }

  /** Runs {@code action} each time {@code screen} is added to a scene. */
  public static void runWhenShown(Node screen, Runnable action) {
    screen
        .sceneProperty()
        .subscribe(scene -> {
          if (scene != null) {
            action.run();
          }
        });
  }

  /** Runs {@code action} after {@code text} has been unchanged for 180 ms. */
  public static void debounceInput(StringProperty text, Runnable action) {
    var pause = new PauseTransition(javafx.util.Duration.millis(180));
    pause.setOnFinished(_ -> action.run());
    text.subscribe((_, _) -> pause.playFromStart());
  }

  public static void addKeyHandler(Node node, Command command, Runnable action) {
    command.getKeys().forEach(keys -> addKeyHandler(node, keys, action));
  }

  /** A function key, or a combination with Ctrl or Alt, needs an entry in {@link Command}. */
  public static void addKeyHandler(Node node, String keys, Runnable action) {
    KeyCombination combination = KeyCombination.valueOf(keys);
    KeyBindings.recordAction(node, combination, action);
    node.addEventFilter(
        KeyEvent.KEY_PRESSED,
        key -> {
          if (combination.match(key) && !key.isConsumed()) {
            key.consume();
            action.run();
          }
        });
  }

  public static <T> void enableCopy(ListView<T> list, Function<T, String> text) {
    addKeyHandler(
        list,
        Command.COPY,
        () ->
            copyToClipboard(
                TextSanitizer.sanitizeText(
                    list.getSelectionModel().getSelectedItems().stream()
                        .map(text)
                        .collect(joining("\n")))));
  }

  public static void copyToClipboard(String text) {
    Clipboard.getSystemClipboard().setContent(Map.of(DataFormat.PLAIN_TEXT, text));
  }
}
