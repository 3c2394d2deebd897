package dev.countersign.ui.kit;

import javafx.animation.PauseTransition;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.util.Duration;

/**
 * Prevents accidental answers: buttons are enabled only {@code DELAY} after they appear, after they
 * last moved, and after the window's focus changed.
 */
public final class ButtonActivationDelay {
  private static final Duration DELAY = Duration.millis(500);

  private final BooleanProperty elapsed = new SimpleBooleanProperty();
  private final PauseTransition pause = new PauseTransition(DELAY);

  public ButtonActivationDelay(Node buttons) {
    pause.setOnFinished(_ -> elapsed.set(true));
    buttons
        .localToSceneTransformProperty()
        .map(transform -> new Point2D(transform.getTx(), transform.getTy()))
        .subscribe((_, _) -> restart());
    buttons
        .sceneProperty()
        .flatMap(Scene::windowProperty)
        .flatMap(javafx.stage.Window::focusedProperty)
        .subscribe((_, _) -> restart());
  }

  public ReadOnlyBooleanProperty elapsedProperty() {
    return elapsed;
  }

  public void restart() {
    elapsed.set(false);
    pause.playFromStart();
  }
}
