package dev.countersign.ui.kit;

import javafx.animation.Animation;
import javafx.animation.PauseTransition;

/** Coalesces requests, so that an action runs at most once per interval on the UI thread. */
public final class ThrottledAction {
  private final PauseTransition pause;

  public ThrottledAction(int intervalMillis, Runnable action) {
    pause = new PauseTransition(javafx.util.Duration.millis(intervalMillis));
    pause.setOnFinished(_ -> action.run());
  }

  public void requestRun() {
    if (pause.getStatus() != Animation.Status.RUNNING) {
      pause.playFromStart();
    }
  }
}
