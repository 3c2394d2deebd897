package dev.countersign.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.HistoryEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HistoryTest {
  private static final Path WORKSPACE = Path.of("/shop");

  @TempDir private Path directory;

  private Database openDatabase() {
    return new Database(directory.resolve("a b?.db"));
  }

  private static void appendEntries(Database database, int count) {
    HistoryWriter historyWriter = new HistoryStore(database).createWriter(WORKSPACE);
    IntStream.range(0, count)
        .forEach(number ->
            historyWriter.record(
                new HistoryEvent.Unknown(
                    "proposal", "read " + number, Json.createObject().put("text", "ü \uD800 \0"))));
  }

  @Test
  void twoConnectionsAppendToOneChain() {
    try (Database first = openDatabase();
        Database second = openDatabase()) {
      Stream.of(first, second)
          .map(database ->
              CompletableFuture.runAsync(
                  () -> appendEntries(database, 400), Thread::startVirtualThread))
          .toList()
          .forEach(CompletableFuture::join);
      HashChainVerifier.VerificationResult verification =
          new HistoryStore(first).createVerifier().verifyChain();
      assertThat(verification.errorMessage()).isEmpty();
      assertThat(verification.countValidEntries()).isEqualTo(800);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "UPDATE history SET summary = 'x' WHERE seq = 2; entry 2 was altered",
        "UPDATE history SET details = '{}' WHERE seq = 3; entry 3 was altered",
        "UPDATE history SET workspace = '/other' WHERE seq = 1; entry 1 was altered",
        "DELETE FROM history WHERE seq = 2; entry 2 is missing",
        "DELETE FROM history WHERE seq > 1; the entries after 1 were cut off"
      })
  void theFirstBrokenEntryIsNamed(String tampering, String expectedError) {
    try (Database database = openDatabase()) {
      appendEntries(database, 3);
      database.update(tampering);
      assertThat(new HistoryStore(database).createVerifier().verifyChain().errorMessage())
          .contains(expectedError);
    }
  }

  @Test
  void textIsMaskedAtEveryDepth() {
    try (Database database = openDatabase()) {
      var history = new HistoryStore(database);
      history
          .createWriter(WORKSPACE, "task", text -> text.replace("hun\"ter", "*"))
          .record(
              new HistoryEvent.Unknown(
                  "result",
                  "a hun\"ter",
                  Json.createObject()
                      .set("deep", Json.toTree(Map.of("list", List.of("hun\"ter"))))));
      assertThat(history.streamEntries(Optional.empty()))
          .singleElement()
          .satisfies(entry ->
              assertThat(entry.summary() + entry.details())
                  .isEqualTo("a *{\"deep\":{\"list\":[\"*\"]}}"));
    }
  }

  @Test
  void aSavedHeadDetectsARewrittenChain() {
    try (Database database = openDatabase()) {
      var history = new HistoryStore(database);
      appendEntries(database, 3);
      Optional<HistoryStore.Head> savedHead =
          HistoryStore.Head.parse(history.findHead().orElseThrow().toString());
      appendEntries(database, 1);
      assertThat(
              history.createVerifier().verifyChain(savedHead, ProgressListener.NONE).errorMessage())
          .isEmpty();

      database.update("DELETE FROM history WHERE seq > 2");
      database.update("UPDATE sqlite_sequence SET seq = 2");
      assertThat(history.createVerifier().verifyChain().errorMessage()).isEmpty();
      assertThat(
              history.createVerifier().verifyChain(savedHead, ProgressListener.NONE).errorMessage())
          .contains("the entries after 2 were cut off");
      appendEntries(database, 2);
      assertThat(
              history.createVerifier().verifyChain(savedHead, ProgressListener.NONE).errorMessage())
          .contains("entry 3 or one before it was rewritten");
    }
  }

  @Test
  void truncationIsDetectedAfterLaterAppends() {
    try (Database database = openDatabase()) {
      appendEntries(database, 3);
      database.update("DELETE FROM history WHERE seq > 1");
      appendEntries(database, 1);
      assertThat(new HistoryStore(database).createVerifier().verifyChain().errorMessage())
          .contains("entry 2 is missing");
    }
  }
}
