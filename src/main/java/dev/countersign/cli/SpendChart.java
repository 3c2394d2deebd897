package dev.countersign.cli;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.policy.Budget;
import dev.countersign.store.spend.DailySpend;
import java.util.Locale;

/** Prints daily spend as a text bar chart, with a marker at the cap. */
final class SpendChart {
  private static final int BAR_WIDTH = 30;

  private SpendChart() {}

  static void printChart(HistoryQueryService.Spend spend, CliContext terminal) {
    double cap = spend.cap().map(Budget.DailyCap::euros).orElse(0.0);
    double scale =
        spend.days().stream().mapToDouble(DailySpend::euros).reduce(Math.max(cap, 0.01), Math::max);
    for (DailySpend day : spend.days().stream().filter(day -> day.callCount() > 0).toList()) {
      var bar =
          new StringBuilder(
              ("%-" + (BAR_WIDTH + 1) + "s")
                  .formatted("#".repeat((int) Math.round(day.euros() / scale * BAR_WIDTH))));
      spend.cap().ifPresent(_ -> bar.setCharAt((int) Math.round(cap / scale * BAR_WIDTH), '|'));
      terminal.printLine(
          String.format(
              Locale.ROOT,
              "%s %8.2f EUR  %s %5d calls  %s",
              day.day(),
              day.euros(),
              bar,
              day.callCount(),
              TextSanitizer.sanitizeLine(String.join(", ", day.models()))));
    }
    terminal.printLine(
        String.format(Locale.ROOT, "%.2f EUR in %d days. ", spend.sumEuros(), spend.days().size())
            + (spend.cap().isPresent()
                ? String.format(Locale.ROOT, "The daily cap (|) is now %.2f EUR.", cap)
                : spend.errorMessage().isEmpty()
                    ? "No daily cap covers this."
                    : "The cap is not known: " + spend.errorMessage()));
  }
}
