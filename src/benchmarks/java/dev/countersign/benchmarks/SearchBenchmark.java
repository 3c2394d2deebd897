package dev.countersign.benchmarks;

import dev.countersign.action.HistoryWriter;
import dev.countersign.app.Countersign;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import dev.countersign.store.Database;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Measures the first page of a search in a history of real entries repeated with different file
 * names.
 */
record SearchBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int ENTRY_COUNT = 1_000_000;
  private static final int FILE_COUNT = 20_000;
  private static final int RUN_COUNT = 7;

  /**
   * Typical queries, then the worst cases: frequent terms that never occur together or in that
   * order.
   */
  private static final List<String> QUERIES =
      List.of("", "Service777", "zebra", "rea", "proposal decision", "\"src module0\"");

  void runBenchmark() throws IOException, InterruptedException {
    Path file = BenchmarkEnvironment.CHECKOUT.resolve("target/benchmarks/samples/history.db");
    if (Files.notExists(file)) {
      Path partial =
          Files.createDirectories(benchmarkEnvironment.getDirectory().resolve("history"))
              .resolve("history.db");
      populateHistory(partial);
      Files.move(partial, file);
    }
    try (var database = new Database(file)) {
      var history = new HistoryStore(database);
      // The first search indexes all entries added since the previous search.
      searchFirstPage(history, "");
      for (String query : QUERIES) {
        double[] millis = new double[RUN_COUNT];
        for (int run = 0; run < RUN_COUNT; run++) {
          long start = System.nanoTime();
          searchFirstPage(history, query);
          millis[run] = (System.nanoTime() - start) / 1e6;
        }
        BenchmarkReport.printWithLimit(
            Measurement.ofMedianMillis(
                "1,000,000 events: " + (query.isEmpty() ? "all" : query), millis),
            50);
      }
    }
  }

  private static void searchFirstPage(HistoryStore history, String text) {
    var filter =
        new HistoryFilter(
            text,
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            "");
    history.createSearch().findPage(filter, Long.MAX_VALUE, 100, ProgressListener.NONE);
  }

  private void populateHistory(Path file) throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    List<ScriptedToolCall> steps =
        List.of(
            BenchmarkedAgent.COUNTERSIGN.createReadCall(smallRepository, 0),
            BenchmarkedAgent.COUNTERSIGN.createCommandCall(
                "grep long " + SampleRepositories.getFilePath(0),
                SampleRepositories.getUniqueIdentifier(0)),
            ScriptedToolCall.of(
                "write_file", Map.of("path", "Service0.txt", "content", "A note."), "Wrote"));
    new ScriptedTask(benchmarkEnvironment, BenchmarkedAgent.COUNTERSIGN, smallRepository, steps);
    List<HistoryEntry> task;
    try (var app = new Countersign(benchmarkEnvironment.getVariables())) {
      task =
          app.getHistoryStore()
              .listTaskEntries(
                  app.getHistoryStore().findLatestTaskEntry(smallRepository).orElseThrow().task());
    }
    try (var database = new Database(file)) {
      var history = new HistoryStore(database);
      for (int round = 0; round * task.size() < ENTRY_COUNT; round++) {
        String name = "Service" + round % FILE_COUNT;
        HistoryWriter recorder =
            history.createWriter(
                smallRepository, "task" + round, text -> text.replace("Service0", name));
        database.runInTransaction(
            () -> task.forEach(entry -> recorder.record(DecodedEntry.from(entry).event())));
      }
    }
  }
}
