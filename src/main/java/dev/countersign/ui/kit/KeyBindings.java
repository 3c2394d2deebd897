package dev.countersign.ui.kit;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.input.KeyCombination;

/** Records each key handler on its node, so that the palette runs the same action as the key. */
public final class KeyBindings {
  private KeyBindings() {}

  static void recordAction(Node node, KeyCombination keys, Runnable action) {
    node.getProperties().put(keys, action);
  }

  /**
   * Makes {@code action} the implementation of {@code command} while {@code node} is visible and
   * enabled.
   */
  public static void recordCommand(Command command, Node node, Runnable action) {
    node.getProperties().put(command, action);
  }

  public static void recordButton(Command command, Button button) {
    recordCommand(command, button, button::fire);
  }

  /**
   * Runs the action that {@link #recordCommand} recorded for {@code command}, if it is available.
   */
  public static void runCommand(Scene scene, Command command) {
    findInTree(scene.getRoot(), command).ifPresent(Runnable::run);
  }

  /**
   * Returns the action that a visible, enabled node binds to the main shortcut of {@code command}.
   * The node that is closest to the focus owner takes precedence.
   */
  public static Optional<Runnable> findAction(Scene scene, Command command) {
    Node focusOwner = Objects.requireNonNullElse(scene.getFocusOwner(), scene.getRoot());
    return command.getKeys().stream()
        .limit(1)
        .map(KeyCombination::valueOf)
        .flatMap(keys ->
            Stream.iterate(focusOwner, Objects::nonNull, Node::getParent)
                .flatMap(ancestor -> findInTree(ancestor, keys).stream()))
        .findFirst()
        .or(() -> findInTree(scene.getRoot(), command));
  }

  private static Optional<Runnable> findInTree(Node node, Object propertyKey) {
    if (!node.isVisible() || node.isDisabled()) {
      return Optional.empty();
    }
    if (node.hasProperties() && node.getProperties().get(propertyKey) instanceof Runnable action) {
      return Optional.of(action);
    }
    return node instanceof Parent parent
        ? parent.getChildrenUnmodifiable().stream()
            .flatMap(child -> findInTree(child, propertyKey).stream())
            .findFirst()
        : Optional.empty();
  }
}
