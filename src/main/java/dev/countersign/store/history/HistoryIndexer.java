package dev.countersign.store.history;

import dev.countersign.store.Database;
import dev.countersign.store.ProgressListener;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Updates the full-text index before a search. Appending an entry does not update it. */
final class HistoryIndexer {
  /** Small, because writing a batch blocks appends to the history. */
  private static final int BATCH_SIZE = 250;

  /** Detail keys whose values are identifiers or are the same in most entries. */
  private static final Set<String> UNINDEXED_KEYS =
      Set.of(
          "standing",
          "policy",
          "hash",
          "kind",
          "place",
          "marks",
          "needs",
          "scope",
          "id",
          "card",
          HistoryCodec.ACTION_KEY);

  private record IndexRow(long seq, String hour, String text, String facets) {}

  private final Database database;
  private final HistoryStore history;

  HistoryIndexer(Database database, HistoryStore history) {
    this.database = database;
    this.history = history;
  }

  /** Indexes the entries appended since the last call. Completed batches survive cancellation. */
  void indexNewEntries(ProgressListener progress) {
    long startSeq = readLastIndexedSeq();
    long endSeq = history.findHead().map(HistoryStore.Head::seq).orElse(0L);
    for (long indexedSeq = startSeq; indexedSeq < endSeq; indexedSeq = readLastIndexedSeq()) {
      progress.reportProgress(indexedSeq - startSeq, endSeq - startSeq);
      long batchStartSeq = indexedSeq;
      List<IndexRow> rows =
          database
              .query(
                  "SELECT * FROM history WHERE seq > ? ORDER BY seq LIMIT ?",
                  HistoryEntry::fromRow,
                  batchStartSeq,
                  BATCH_SIZE)
              .stream()
              .map(this::createIndexRow)
              .toList();
      if (rows.isEmpty()) {
        return;
      }
      database.runInTransaction(() -> {
        // A concurrent search may have indexed this batch already.
        if (readLastIndexedSeq() == batchStartSeq) {
          insertRows(rows);
        }
      });
    }
  }

  void clearIndex() {
    database.runInTransaction(() -> {
      database.update("INSERT INTO history_index (history_index) VALUES ('delete-all')");
      database.update("DELETE FROM history_hours");
      database.update("UPDATE history_indexed SET upto = 0");
    });
  }

  private long readLastIndexedSeq() {
    return database.query("SELECT upto FROM history_indexed", row -> row.getLong(1)).getFirst();
  }

  private void insertRows(List<IndexRow> rows) {
    rows.forEach(row ->
        database.update(
            "INSERT INTO history_index (rowid, words, facets) VALUES (?, ?, ?)",
            row.seq(),
            row.text(),
            row.facets()));
    rows.stream()
        .collect(Collectors.groupingBy(IndexRow::hour, Collectors.summarizingLong(IndexRow::seq)))
        .forEach((hour, range) ->
            database.update(
                "INSERT INTO history_hours VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last = excluded.last",
                hour,
                range.getMin(),
                range.getMax()));
    database.update("UPDATE history_indexed SET upto = ?", rows.getLast().seq());
  }

  private IndexRow createIndexRow(HistoryEntry entry) {
    JsonNode details = entry.parseDetailsOrText();
    var text = new StringJoiner("\n").add(entry.kind()).add(entry.summary());
    collectText(details, text);
    SearchFacets facets = history.computeFacets(entry);
    var tokens = new StringJoiner(" ").add(FacetTokens.encodeWorkspace(entry.workspace()));
    facets.decision().map(FacetTokens::of).ifPresent(tokens::add);
    facets.by().map(FacetTokens::of).ifPresent(tokens::add);
    facets.operations().forEach(operation -> tokens.add(FacetTokens.of(operation)));
    facets
        .paths()
        .forEach(path -> tokens.add(FacetTokens.encodePath(path)).add(FacetTokens.PATH_SEPARATOR));
    return new IndexRow(
        entry.seq(), truncateToHour(entry.at()), text.toString(), tokens.toString());
  }

  static String truncateToHour(String timestamp) {
    return timestamp.split(":", 2)[0];
  }

  private static void collectText(JsonNode node, StringJoiner text) {
    if (node.isString()) {
      text.add(node.asString(""));
    } else if (node.isArray()) {
      node.forEach(item -> collectText(item, text));
    } else {
      node.forEachEntry((name, value) -> {
        if (!UNINDEXED_KEYS.contains(name)) {
          collectText(value, text);
        }
      });
    }
  }
}
