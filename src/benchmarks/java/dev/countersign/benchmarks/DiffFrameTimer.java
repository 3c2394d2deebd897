package dev.countersign.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.ui.MainWindow;
import dev.countersign.ui.diff.DiffController;
import dev.countersign.ui.diff.DiffViewModel;
import dev.countersign.ui.diff.HunkSteps;
import dev.countersign.ui.diff.ReviewAnnotations;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javafx.animation.AnimationTimer;
import javafx.application.Platform;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.scene.Parent;
import javafx.scene.control.skin.VirtualFlow;
import org.jspecify.annotations.Nullable;

/**
 * Opens two files in the diff view and scrolls, first by wheel steps and then by jumps. Prints the
 * time to first paint and then each frame time, in milliseconds.
 */
final class DiffFrameTimer extends AnimationTimer {
  private static final int IDLE_FRAMES = 60;
  private static final int SCROLLED_FRAMES = 300;
  private static final int WHEEL_PIXELS = 120;

  private final ObjectProperty<DiffViewModel.@Nullable DiffInput> diffInput =
      new SimpleObjectProperty<>();
  private final FileChange file;
  private final VirtualFlow<?> flow;
  private final List<Double> frameMillis = new ArrayList<>();
  private int pulseCount;
  private boolean laidOut;
  private long lastFrameNanos;

  private DiffFrameTimer(Path before, Path after) {
    file =
        new FileChange(
            "Large.java",
            FileChange.Status.MODIFIED,
            0,
            0,
            List.of(),
            before,
            after,
            0100644,
            0100644);
    Parent diff =
        DiffController.load(
            new DiffViewModel(
                diffInput,
                new SimpleBooleanProperty(true),
                new ReviewAnnotations(),
                new HunkSteps()),
            new SimpleIntegerProperty(),
            _ -> {});
    BareWindow.showWindow(diff)
        .getStylesheets()
        .addAll(
            Stream.of("countersign.css", "review.css")
                .map(name -> requireNonNull(MainWindow.class.getResource(name)).toExternalForm())
                .toList());
    diff.applyCss();
    flow = (VirtualFlow<?>) diff.lookup(".list-view .virtual-flow");
  }

  static void main(String[] files) {
    System.setProperty("java.awt.headless", "true");
    Platform.startup(() -> new DiffFrameTimer(Path.of(files[0]), Path.of(files[1])).start());
  }

  /** A pulse starts only after the previous frame has been rendered. */
  @Override
  public void handle(long pulse) {
    long now = System.nanoTime();
    if (++pulseCount == IDLE_FRAMES) {
      lastFrameNanos = now;
      diffInput.set(new DiffViewModel.DiffInput(file, "modified", true, false));
    } else if (laidOut) {
      frameMillis.add((now - lastFrameNanos) / 1e6);
      lastFrameNanos = now;
      scrollDiff();
    }
    laidOut = flow.getCellCount() > 0;
  }

  private void scrollDiff() {
    int frame = frameMillis.size();
    if (frame > SCROLLED_FRAMES) {
      frameMillis.forEach(System.out::println);
      System.exit(0);
    } else if (frame <= SCROLLED_FRAMES / 2) {
      flow.scrollPixels(WHEEL_PIXELS);
    } else {
      flow.setPosition((double) frame / SCROLLED_FRAMES);
    }
  }
}
