package dev.countersign.policy;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Daily spend caps and model prices. */
public record Budget(List<DailyCap> caps, Map<String, ModelPrice> prices) {

  /**
   * A spend cap for one local calendar day.
   *
   * @param allWorkspaces if true, the cap applies to the total of all workspaces
   * @param asksWhenExceeded if true, exceeding the cap raises a card instead of stopping the task
   */
  public record DailyCap(double euros, boolean allWorkspaces, boolean asksWhenExceeded) {}

  public Optional<DailyCap> findLowestCap() {
    return caps.stream().min(Comparator.comparingDouble(DailyCap::euros));
  }

  /** Euros per million tokens. An empty cache price is derived from {@code input}. */
  public record ModelPrice(
      double input, double output, Optional<Double> cacheRead, Optional<Double> cacheWrite) {
    public ModelPrice(double input, double output) {
      this(input, output, Optional.empty(), Optional.empty());
    }
  }
}
