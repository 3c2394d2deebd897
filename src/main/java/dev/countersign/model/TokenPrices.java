package dev.countersign.model;

/** Euros per million tokens, for each class of token in {@link ChatResponse.Usage}. */
public record TokenPrices(
    double input, double output, double cacheRead, double cacheWrite, double longCacheWrite) {
  private static final double MILLION = 1_000_000;

  public double computeCost(ChatResponse.Usage usage) {
    return ((usage.input() - usage.cacheRead() - usage.cacheWrite()) * input
            + usage.cacheRead() * cacheRead
            + (usage.cacheWrite() - usage.longCacheWrite()) * cacheWrite
            + usage.longCacheWrite() * longCacheWrite
            + usage.output() * output)
        / MILLION;
  }
}
