package dev.countersign.benchmarks;

import java.util.Arrays;
import java.util.Locale;

/** Prints the result table, one row per completed measurement. */
final class BenchmarkReport {
  /** A measured value with its unit. */
  record Measurement(String name, double value, String unit) {
    static Measurement ofMedianMillis(String name, double... samples) {
      return new Measurement(name, computeMedian(samples), "ms");
    }

    String formatValue() {
      return String.format(Locale.ROOT, value < 100 ? "%.1f %s" : "%.0f %s", value, unit);
    }
  }

  private static final String ROW_FORMAT = "%-50s %10s  %-38s %10s %6s  %s%n";

  private BenchmarkReport() {}

  static void printHeader() {
    System.out.printf(
        "%d cores, %s %s, Java %s, as %s%n%n",
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.name"),
        System.getProperty("os.version"),
        Runtime.version(),
        System.getProperty("user.name"));
    System.out.printf(ROW_FORMAT, "Measure", "Ours", "Baseline", "", "Ratio", "Target");
  }

  /** Prints a comparison without a target ratio. */
  static void printComparison(Measurement measured, Measurement baseline) {
    printRow(measured, baseline, "");
  }

  static void printComparison(Measurement measured, Measurement baseline, double maxRatio) {
    printRow(
        measured,
        baseline,
        maxRatio + (measured.value() <= baseline.value() * maxRatio ? " met" : " MISSED"));
  }

  /** Prints a measurement whose target is the absolute value {@code limit}. */
  static void printWithLimit(Measurement measured, double limit) {
    printComparison(measured, new Measurement("the limit", limit, measured.unit()), 1);
  }

  static void printSkipped(String name, String reason) {
    System.out.printf("%-50s not measured: %s%n", name, reason);
  }

  private static void printRow(Measurement measured, Measurement baseline, String target) {
    System.out.printf(
        ROW_FORMAT,
        measured.name(),
        measured.formatValue(),
        baseline.name(),
        baseline.formatValue(),
        String.format(Locale.ROOT, "%.2f", measured.value() / baseline.value()),
        target);
  }

  static double computeMedian(double... samples) {
    return Arrays.stream(samples).sorted().skip(samples.length / 2).findFirst().orElseThrow();
  }
}
