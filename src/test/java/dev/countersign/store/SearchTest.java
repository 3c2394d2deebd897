package dev.countersign.store;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static java.util.Optional.empty;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.CardAnswer;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.SearchFacets.DecisionSource;
import dev.countersign.store.history.SearchFacets.Operation;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SearchTest {
  private static final Path SHOP = Path.of("/shop");

  @TempDir private Path directory;
  @AutoClose private Database database;
  private HistoryStore history;

  @BeforeEach
  void openDatabase() {
    database = new Database(directory.resolve("countersign.db"));
    history = new HistoryStore(database);
  }

  private static HistoryFilter createTextFilter(String text) {
    return new HistoryFilter(text, empty(), empty(), empty(), empty(), empty(), empty(), "");
  }

  private static HistoryFilter createFacetFilter(
      Verdict decision, DecisionSource by, Operation operation, String path) {
    return new HistoryFilter(
        "",
        empty(),
        empty(),
        empty(),
        Optional.ofNullable(decision),
        Optional.ofNullable(by),
        Optional.ofNullable(operation),
        path);
  }

  private List<String> findSummaries(HistoryFilter filter) {
    return history
        .createSearch()
        .findPage(filter, Long.MAX_VALUE, 100, ProgressListener.NONE)
        .stream()
        .map(HistoryEntry::summary)
        .toList();
  }

  private void appendEntry(String summary) {
    history
        .createWriter(SHOP)
        .record(new HistoryEvent.Unknown("note", summary, Json.createObject()));
  }

  @Test
  void termsMatchAtAnyDepthExactlyOrElseByPrefix() {
    appendEntry("Überweisung refused");
    appendEntry("refused overdraft");
    appendEntry("overdrafts");
    history
        .createWriter(SHOP)
        .record(
            new HistoryEvent.Unknown(
                "new kind",
                "deep",
                Json.createObject()
                    .set("a", Json.toTree(Map.of("b", List.of("src/bank/Account.java"))))));
    assertThat(findSummaries(createTextFilter("UBERWEISUNG")))
        .containsExactly("Überweisung refused");
    assertThat(findSummaries(createTextFilter("overdraft refused")))
        .containsExactly("refused overdraft");
    assertThat(findSummaries(createTextFilter("\"overdraft refused\""))).isEmpty();
    assertThat(findSummaries(createTextFilter("overdraft"))).hasSize(1);
    assertThat(findSummaries(createTextFilter("overdraft*"))).hasSize(2);
    assertThat(findSummaries(createTextFilter("overdr"))).hasSize(2);
    assertThat(findSummaries(createTextFilter("bank/Account.ja"))).containsExactly("deep");
    appendEntry("a later overdraft");
    assertThat(findSummaries(createTextFilter("overdraft")))
        .containsExactly("a later overdraft", "refused overdraft");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%' OR 1 --",
        "a\" OR \"b",
        "b OR a",
        "NOT zebra",
        "facets : w*",
        "NEAR(a b)",
        "*",
        "\"",
        "(",
        "\0",
        "a\0z",
        "{words}:",
        "^z"
      })
  void userInputIsNeverQuerySyntax(String text) {
    appendEntry("a b");
    assertThat(findSummaries(createTextFilter(text))).isEmpty();
  }

  @Test
  void pagesAreNewestFirstWithinOneWorkspace() {
    IntStream.range(0, 600)
        .forEach(number ->
            history
                .createWriter(number % 2 == 0 ? SHOP : Path.of("/shop-old"))
                .record(new HistoryEvent.Unknown("note", "n " + number, Json.createObject())));
    var filter =
        new HistoryFilter("n", Optional.of(SHOP), empty(), empty(), empty(), empty(), empty(), "");
    assertThat(history.createSearch().findPage(filter, 599, 2, ProgressListener.NONE))
        .extracting(HistoryEntry::summary)
        .containsExactly("n 596", "n 594");
    assertThat(history.createSearch().findAll(createTextFilter("n"), ProgressListener.NONE))
        .hasSize(600)
        .isSortedAccordingTo(Comparator.comparingLong(HistoryEntry::seq));
  }

  @Test
  void daysAreLocalAndAClockThatWasSetBackLosesNothing() {
    LocalDate day = LocalDate.of(2026, 3, 10);
    Instant start = day.atStartOfDay(ZoneId.systemDefault()).toInstant();
    Instant end = day.plusDays(1).atStartOfDay(ZoneId.systemDefault()).toInstant();
    List<Instant> times =
        List.of(
            start.minusMillis(1),
            start,
            end,
            start.plusMillis(1),
            end.plusMillis(1),
            end.minusMillis(1));
    for (int seq = 1; seq <= times.size(); seq++) {
      appendEntry("n" + seq);
      database.update(
          "UPDATE history SET at = ? WHERE seq = ?", times.get(seq - 1).toString(), seq);
    }
    assertThat(
            findSummaries(
                new HistoryFilter(
                    "",
                    empty(),
                    Optional.of(day),
                    Optional.of(day),
                    empty(),
                    empty(),
                    empty(),
                    "")))
        .containsExactly("n6", "n4", "n2");
    assertThat(
            findSummaries(
                new HistoryFilter(
                    "note",
                    empty(),
                    empty(),
                    Optional.of(day.minusDays(1)),
                    empty(),
                    empty(),
                    empty(),
                    "")))
        .containsExactly("n1");
    assertThat(
            findSummaries(
                new HistoryFilter(
                    "",
                    empty(),
                    Optional.of(day.plusDays(9)),
                    empty(),
                    empty(),
                    empty(),
                    empty(),
                    "")))
        .isEmpty();
  }

  @Test
  void aRealTaskIsFoundByDecisionDeciderOperationAndPath() throws Exception {
    try (var world = new TestEnvironment()) {
      world
          .initRepository("scope: {deny: [infra/**]}", "src/a.txt", "a\n", "src/b-a.txt", "b\n")
          .runTask(
              card ->
                  card.operation().equals("delete") ? CardAnswer.DENY : TaskRunRecorder.WORKSPACE,
              callReadFile("src/b-a.txt"),
              callWriteFile("infra/main.tf", "x"),
              callWriteFile("pom.xml", "1"),
              callWriteFile("pom.xml", "2"),
              callDeleteFile("src/a.txt"));
      world.runTask(TaskRunRecorder.DENY_ALL, callReadFile("src/b-a.txt"));
      history = world.getApp().getHistoryStore();
      assertThat(findSummaries(createFacetFilter(Verdict.DENY, DecisionSource.RULE, null, "")))
          .singleElement()
          .asString()
          .contains("infra/main.tf");
      assertThat(findSummaries(createFacetFilter(null, DecisionSource.GRANT, null, "")))
          .singleElement()
          .asString()
          .contains("You allowed this");
      assertThat(
              findSummaries(
                  createFacetFilter(
                      Verdict.DENY, DecisionSource.SCRIPT, Operation.DELETE, "./src/A.txt")))
          .containsExactly("Denied: Delete files");
      assertThat(findSummaries(createFacetFilter(null, DecisionSource.PERSON, null, ""))).isEmpty();
      assertThat(findSummaries(createFacetFilter(null, null, Operation.READ, "a.txt")))
          .noneMatch(summary -> summary.contains("b-a.txt"));
      assertThat(findSummaries(createFacetFilter(null, null, null, "infra/**")))
          .hasSize(2)
          .isEqualTo(findSummaries(createFacetFilter(null, null, null, "main")));
      assertThat(history.createSearch().findTasks(HistoryFilter.ALL, 9, ProgressListener.NONE))
          .extracting(TaskSummary::outcome)
          .containsExactly("unchanged", "denied");
      assertThat(
              history
                  .createSearch()
                  .findTasks(createTextFilter("main.tf"), 9, ProgressListener.NONE))
          .singleElement()
          .satisfies(task ->
              assertThat(List.of(task.title(), task.agent()))
                  .containsExactly("Make the change.", "fake"));
    }
  }

  @Test
  void cancelledIndexingResumesAtTheLastBatch() {
    database.runInTransaction(() -> IntStream.range(0, 600).forEach(number -> appendEntry("n")));
    assertThatThrownBy(() ->
            history
                .createSearch()
                .findPage(
                    HistoryFilter.ALL,
                    9,
                    9,
                    (done, _) -> {
                      if (done > 0) {
                        throw new CancellationException();
                      }
                    }))
        .isInstanceOf(CancellationException.class);
    List<Long> totals = new ArrayList<>();
    assertThat(
            history.createSearch().findAll(createTextFilter("n"), (_, total) -> totals.add(total)))
        .hasSize(600);
    assertThat(totals).isNotEmpty().allMatch(total -> total < 600);
  }

  @Test
  void aDamagedEntryIsStillFoundAndADamagedIndexIsRebuilt() {
    appendEntry("first");
    database.update("UPDATE history SET details = '{torn'");
    assertThat(findSummaries(createTextFilter("torn"))).containsExactly("first");
    database.update("DELETE FROM history_index_data WHERE id > 10");
    assertThat(findSummaries(createTextFilter("torn"))).containsExactly("first");
  }
}
