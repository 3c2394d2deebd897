package dev.countersign.ui.diff;

import java.util.List;
import java.util.function.IntConsumer;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;

/** The steps that wrote the hunks of the displayed file. */
public final class HunkSteps {
  /** The step numbers by hunk index; empty if they are unknown. */
  public final ObjectProperty<List<Integer>> steps = new SimpleObjectProperty<>(List.of());

  private IntConsumer openHandler = _ -> {};

  /** Sets the handler that receives the step number of a clicked link. */
  public void setOpenHandler(IntConsumer handler) {
    openHandler = handler;
  }

  void openStep(int hunkIndex) {
    openHandler.accept(steps.get().get(hunkIndex));
  }
}
