package dev.countersign.ui.kit;

import dev.countersign.action.TextSanitizer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.NumberBinding;
import javafx.beans.property.ReadOnlyStringWrapper;
import javafx.beans.value.ObservableNumberValue;
import javafx.beans.value.ObservableValue;
import javafx.css.PseudoClass;
import javafx.fxml.FXMLLoader;
import javafx.geometry.VPos;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.TraversalDirection;
import javafx.scene.control.Button;
import javafx.scene.control.ContentDisplay;
import javafx.scene.control.Label;
import javafx.scene.control.MenuItem;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TextArea;
import javafx.scene.control.Tooltip;
import javafx.scene.input.KeyCombination;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/** Loads FXML views and provides common bindings. */
public final class FxmlViews {
  private FxmlViews() {}

  /** Loads the FXML resource {@code name} from the package of {@code controller}. */
  public static Parent load(String name, Object controller) {
    var loader = new FXMLLoader(controller.getClass().getResource(name), UiMessages.BUNDLE);
    loader.setController(controller);
    try {
      return loader.load();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes {@code node} visible and managed only while {@code visible} is true. */
  public static void bindVisibility(Node node, ObservableValue<Boolean> visible) {
    node.visibleProperty().bind(visible);
    node.managedProperty().bind(node.visibleProperty());
  }

  /** Binds {@code label} to {@code text} and removes it from the layout while that is empty. */
  public static void bindOptionalText(Label label, ObservableValue<String> text) {
    label.textProperty().bind(text);
    bindVisibility(label, label.textProperty().isNotEmpty());
  }

  public static void setPseudoClass(Node node, String name, boolean active) {
    node.pseudoClassStateChanged(PseudoClass.getPseudoClass(name), active);
  }

  /** Creates a wrapping label with the sanitized {@code text}. */
  public static Label createLabel(String text, String... styleClasses) {
    var label = new Label(TextSanitizer.sanitizeText(text));
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    label.getStyleClass().addAll(styleClasses);
    return label;
  }

  /** Fills a two-column grid from lines of the form "name: value". */
  public static void populatePropertyGrid(GridPane grid, List<String> lines) {
    grid.getChildren().clear();
    for (int row = 0; row < lines.size(); row++) {
      String[] nameAndValue = lines.get(row).split(": ", 2);
      Label name = createLabel(nameAndValue[0], "muted");
      name.setMinWidth(Region.USE_PREF_SIZE);
      GridPane.setValignment(name, VPos.TOP);
      grid.addRow(row, name, createLabel(TextSanitizer.sanitizeLine(nameAndValue[1])));
    }
  }

  public static <T> void bindColumn(TableColumn<T, String> column, Function<T, String> text) {
    column.setCellValueFactory(
        cell -> new ReadOnlyStringWrapper(TextSanitizer.sanitizeLine(text.apply(cell.getValue()))));
  }

  public static MenuItem createMenuItem(String key, Runnable action) {
    var item = new MenuItem(UiMessages.get(key));
    item.setId(key.replace('.', '-'));
    item.setOnAction(_ -> action.run());
    return item;
  }

  /**
   * Registers {@code keys} as a scene accelerator for {@code button} while the button is in a
   * scene.
   */
  public static void addShortcut(Button button, String keys) {
    KeyCombination shortcut = KeyCombination.valueOf(keys);
    Runnable fireButton =
        () -> {
          if (button.isVisible() && button.getScene() != null) {
            button.fire();
          }
        };
    // A card in a dialog takes the shortcuts of the card behind it, and then returns them.
    var replacedAction = new AtomicReference<@Nullable Runnable>();
    KeyBindings.recordAction(button, shortcut, fireButton);
    button.setTooltip(new Tooltip(shortcut.getDisplayText()));
    button
        .sceneProperty()
        .subscribe((oldScene, newScene) -> {
          if (oldScene != null && oldScene.getAccelerators().remove(shortcut, fireButton)) {
            Optional.ofNullable(replacedAction.getAndSet(null))
                .ifPresent(action -> oldScene.getAccelerators().put(shortcut, action));
          }
          if (newScene != null) {
            replacedAction.set(newScene.getAccelerators().put(shortcut, fireButton));
          }
        });
  }

  /** Makes Tab move the focus out of {@code textArea} instead of inserting a character. */
  public static void enableTabTraversal(TextArea textArea) {
    ControlFactory.addKeyHandler(
        textArea, "Tab", () -> textArea.requestFocusTraversal(TraversalDirection.NEXT));
  }

  /** Binds the preferred height of {@code pane} to that of its content, up to {@code maxHeight}. */
  public static void bindHeightToContent(ScrollPane pane, ObservableNumberValue maxHeight) {
    NumberBinding height =
        Bindings.min(((Region) pane.getContent()).heightProperty().add(2), maxHeight);
    pane.prefHeightProperty().bind(height);
    // The content height changes during a layout pass, which ignores layout requests.
    height.subscribe((_, _) -> Platform.runLater(pane::requestLayout));
  }

  /** Like {@link #addShortcut}, and displays the shortcut on the button. */
  public static void addVisibleShortcut(Button button, String keys) {
    addShortcut(button, keys);
    var keysLabel = new Label(button.getTooltip().getText());
    keysLabel.getStyleClass().add("shortcut");
    keysLabel.textFillProperty().bind(button.textFillProperty());
    button.setGraphic(keysLabel);
    button.setContentDisplay(ContentDisplay.RIGHT);
  }
}
