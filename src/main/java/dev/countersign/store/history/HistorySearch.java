package dev.countersign.store.history;

import dev.countersign.store.Database;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.StoreException;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/**
 * Finds entries and tasks. The index supplies only sequence numbers; results are read from the
 * history table.
 */
public final class HistorySearch {
  private static final Pattern TERM_PATTERN = Pattern.compile("\"([^\"]*)\"?|[^\\s\"]+");
  private static final Pattern TOKEN_PATTERN = Pattern.compile("[\\p{L}\\p{N}]+");
  private static final int MIN_PREFIX_LENGTH = 3;
  private static final int MAX_QUERY_LENGTH = 1000;
  private static final int PAGE_SIZE = 500;

  /** The number of first and of last entries that are read to summarize a task. */
  private static final int BOUNDARY_ENTRY_COUNT = 12;

  private final Database database;
  private final HistoryStore history;
  private final HistoryIndexer indexer;

  HistorySearch(Database database, HistoryStore history) {
    this.database = database;
    this.history = history;
    this.indexer = new HistoryIndexer(database, history);
  }

  /**
   * Returns the matches below sequence number {@code beforeSeq}, newest first. {@code progress}
   * reports indexing.
   */
  public List<HistoryEntry> findPage(
      HistoryFilter filter, long beforeSeq, int limit, ProgressListener progress) {
    return queryAfterIndexing(
        progress,
        () -> selectMatches("h.*", HistoryEntry::fromRow, filter, "", 0, beforeSeq, "DESC", limit));
  }

  /** Streams all matches, oldest first, one page at a time. */
  public Stream<HistoryEntry> findAll(HistoryFilter filter, ProgressListener progress) {
    if (!filter.hasSearchCriteria()) {
      return history.streamEntries(filter.workspace());
    }
    return HistoryStore.streamPages(afterSeq ->
        queryAfterIndexing(
            progress,
            () ->
                selectMatches(
                    "h.*",
                    HistoryEntry::fromRow,
                    filter,
                    "",
                    afterSeq,
                    Long.MAX_VALUE,
                    "ASC",
                    PAGE_SIZE)));
  }

  /** Returns the tasks that contain a match, ordered by their newest match. */
  public List<TaskSummary> findTasks(HistoryFilter filter, int limit, ProgressListener progress) {
    return queryAfterIndexing(
            progress,
            () ->
                selectMatches(
                    "DISTINCT h.task",
                    row -> row.getString(1),
                    filter,
                    " AND h.task != ''",
                    0,
                    Long.MAX_VALUE,
                    "DESC",
                    limit))
        .stream()
        .map(task ->
            TaskSummary.of(
                readBoundaryEntries(task, "ASC"), readBoundaryEntries(task, "DESC").reversed()))
        .toList();
  }

  private List<DecodedEntry> readBoundaryEntries(String task, String order) {
    return database.query(
        "SELECT * FROM history WHERE task = ? ORDER BY seq "
            + order
            + " LIMIT "
            + BOUNDARY_ENTRY_COUNT,
        row -> HistoryCodec.decode(HistoryEntry.fromRow(row)),
        task);
  }

  private <T> T queryAfterIndexing(ProgressListener progress, Supplier<T> query) {
    try {
      indexer.indexNewEntries(progress);
      return query.get();
    } catch (StoreException e) {
      if (!(e.getCause() instanceof SQLiteException cause
          && cause.getResultCode() == SQLiteErrorCode.SQLITE_CORRUPT_VTAB)) {
        throw e;
      }
      indexer.clearIndex();
      indexer.indexNewEntries(progress);
      return query.get();
    }
  }

  private <T> List<T> selectMatches(
      String columns,
      Database.RowReader<T> reader,
      HistoryFilter filter,
      String condition,
      long afterSeq,
      long beforeSeq,
      String order,
      int limit) {
    if (filter.text().length() > MAX_QUERY_LENGTH || filter.path().length() > MAX_QUERY_LENGTH) {
      throw new StoreException(
          "The search is too long: text length=%d, path length=%d, maximum=%d characters each."
              .formatted(filter.text().length(), filter.path().length(), MAX_QUERY_LENGTH),
          null);
    }
    // Stored timestamps are UTC and sort as text. These bounds have no fraction and no Z, so they
    // sort first within their second.
    String from = filter.from().map(HistorySearch::formatStartOfDay).orElse("");
    String until = filter.to().map(day -> formatStartOfDay(day.plusDays(1))).orElse("~");
    long[] seqRange =
        filter.from().isEmpty() && filter.to().isEmpty()
            ? new long[] {1, Long.MAX_VALUE}
            : database
                .query(
                    "SELECT min(first), max(last) FROM history_hours WHERE hour BETWEEN ? AND ?",
                    row -> new long[] {row.getLong(1), row.getLong(2)},
                    HistoryIndexer.truncateToHour(from),
                    HistoryIndexer.truncateToHour(until))
                .getFirst();
    String match = buildMatchExpression(filter);
    List<Object> values =
        new ArrayList<>(
            List.of(
                Math.max(afterSeq + 1, seqRange[0]),
                Math.min(beforeSeq - 1, seqRange[1]),
                from,
                until,
                limit));
    String seqColumn = match.isEmpty() ? "h.seq" : "history_index.rowid";
    if (!match.isEmpty()) {
      values.add(match);
    }
    return database.query(
        "SELECT "
            + columns
            + (match.isEmpty()
                ? " FROM history h WHERE "
                : " FROM history_index CROSS JOIN history h ON h.seq = "
                    + seqColumn
                    + " WHERE history_index MATCH ?6 AND ")
            + seqColumn
            + " BETWEEN ?1 AND ?2 AND h.at >= ?3 AND h.at < ?4"
            + condition
            + " ORDER BY "
            + seqColumn
            + " "
            + order
            + " LIMIT ?5",
        reader,
        values.toArray());
  }

  private static String formatStartOfDay(LocalDate day) {
    return day.atStartOfDay(ZoneId.systemDefault()).toInstant().toString().replace("Z", "");
  }

  /** Converts {@code filter} to FTS5 syntax. User input appears only inside quotes. */
  private String buildMatchExpression(HistoryFilter filter) {
    List<String> terms = new ArrayList<>();
    TERM_PATTERN
        .matcher(filter.text().replace('\0', ' '))
        .results()
        .filter(term -> TOKEN_PATTERN.matcher(term.group()).find())
        .forEach(term ->
            terms.add(
                term.group(1) == null
                    ? buildExactOrPrefixTerm("words", term.group(), term.group().endsWith("*"))
                    : buildPhrase("words", term.group(1))));
    if (terms.isEmpty() && !filter.text().isEmpty()) {
      // Punctuation is not indexed, and the empty phrase matches nothing.
      terms.add(buildPhrase("words", ""));
    }
    Stream.of(
            filter.workspace().map(root -> FacetTokens.encodeWorkspace(root.toString())),
            filter.decision().map(FacetTokens::of),
            filter.by().map(FacetTokens::of),
            filter.operation().map(FacetTokens::of))
        .flatMap(Optional::stream)
        .forEach(token -> terms.add(buildPhrase("facets", token)));
    String path = FacetTokens.encodePath(filter.path().replaceFirst("\\*+$", ""));
    if (!path.isEmpty()) {
      terms.add(buildExactOrPrefixTerm("facets", path, filter.path().matches("(?s).*[^/*]\\*+")));
    }
    return String.join(" AND ", terms);
  }

  /**
   * A prefix query scans all its matches, so it is used only if requested or if the exact token
   * does not occur.
   */
  private String buildExactOrPrefixTerm(String column, String text, boolean prefixRequested) {
    String lastToken =
        TOKEN_PATTERN.matcher(text).results().map(MatchResult::group).toList().getLast();
    boolean usePrefix =
        prefixRequested
            || (text.length() >= MIN_PREFIX_LENGTH
                && database
                    .query(
                        "SELECT 1 FROM history_index WHERE history_index MATCH ? LIMIT 1",
                        _ -> true,
                        buildPhrase(column, lastToken))
                    .isEmpty());
    return buildPhrase(column, text) + (usePrefix ? " *" : "");
  }

  private static String buildPhrase(String column, String text) {
    return column + " : \"" + text + "\"";
  }
}
