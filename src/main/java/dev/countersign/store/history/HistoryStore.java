package dev.countersign.store.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.action.RecordedChange;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.Database;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Appends to the chain and reads from it. */
public final class HistoryStore {
  private static final int PAGE_SIZE = 500;

  /** An entry's sequence number and hash, which cover it and all earlier entries. */
  public record Head(long seq, String hash) {
    public static Optional<Head> parse(String text) {
      return Optional.of(text.strip())
          .filter(head -> head.matches("[1-9][0-9]{0,17}:[0-9a-f]{64}"))
          .map(head -> new Head(Long.parseLong(head.split(":")[0]), head.split(":")[1]));
    }

    @Override
    public String toString() {
      return seq + ":" + hash;
    }
  }

  private final Database database;

  public HistoryStore(Database database) {
    this.database = database;
  }

  /**
   * Creates a writer for {@code task}. Every string passes through {@code redactor} before it is
   * stored.
   */
  public HistoryWriter createWriter(Path workspace, String task, UnaryOperator<String> redactor) {
    return new HistoryWriter() {
      @Override
      public void record(HistoryEvent event) {
        String summary = redactor.apply(event.summary());
        String details =
            HistoryCodec.encodeDetails(event, ActionId.findCurrent(), redactor).toString();
        database.runInTransaction(
            () -> appendEntry(workspace, task, HistoryCodec.encodeKind(event), summary, details));
      }

      @Override
      public void recordDurably(HistoryEvent event) {
        database.runInDurableTransaction(() -> record(event));
      }
    };
  }

  /** Creates a writer for entries outside a task. */
  public HistoryWriter createWriter(Path workspace) {
    return createWriter(workspace, "", UnaryOperator.identity());
  }

  private void appendEntry(
      Path workspace, String task, String kind, String summary, String details) {
    String previous = findHead().map(Head::hash).orElse("");
    HistoryEntry entry =
        new HistoryEntry(
                readHighestSeq() + 1,
                Instant.now().toString(),
                workspace.toString(),
                task,
                kind,
                replaceUnpairedSurrogates(summary),
                replaceUnpairedSurrogates(details),
                previous,
                "")
            .withComputedHash();
    database.update(
        "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        entry.seq(),
        entry.at(),
        entry.workspace(),
        entry.task(),
        entry.kind(),
        entry.summary(),
        entry.details(),
        entry.previous(),
        entry.hash());
  }

  /** An unpaired surrogate would be encoded differently by the hash and by SQLite. */
  private static String replaceUnpairedSurrogates(String text) {
    return new String(text.getBytes(UTF_8), UTF_8);
  }

  /** Returns the highest sequence number ever assigned, even if that row was deleted. */
  long readHighestSeq() {
    return database
        .query(
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'history'",
            row -> row.getLong(1))
        .getFirst();
  }

  /** Streams the entries of {@code workspace}, or all entries, oldest first, one page at a time. */
  public Stream<HistoryEntry> streamEntries(Optional<Path> workspace) {
    String workspaceFilter = workspace.map(Path::toString).orElse("");
    return streamPages(seq ->
        database.query(
            "SELECT * FROM history WHERE seq > ?1 AND ?2 IN ('', workspace) ORDER BY seq LIMIT ?3",
            HistoryEntry::fromRow,
            seq,
            workspaceFilter,
            PAGE_SIZE));
  }

  static Stream<HistoryEntry> streamPages(LongFunction<List<HistoryEntry>> readPageAfter) {
    return Stream.iterate(
            readPageAfter.apply(Long.MIN_VALUE),
            page -> !page.isEmpty(),
            page -> readPageAfter.apply(page.getLast().seq()))
        .flatMap(List::stream);
  }

  public HistorySearch createSearch() {
    return new HistorySearch(database, this);
  }

  public Optional<Head> findHead() {
    return database
        .query(
            "SELECT seq, hash FROM history ORDER BY seq DESC LIMIT 1",
            row -> new Head(row.getLong(1), row.getString(2)))
        .stream()
        .findFirst();
  }

  /** Returns every workspace that was ever trusted or had a task. */
  public List<Path> listWorkspaces() {
    return database.query(
        "SELECT DISTINCT workspace FROM history WHERE kind = 'rules' ORDER BY workspace",
        row -> Path.of(row.getString(1)));
  }

  public SearchFacets computeFacets(HistoryEntry entry) {
    DecodedEntry decoded = HistoryCodec.decode(entry);
    if (!(decoded.event() instanceof ApprovalEvent.Answered answered)) {
      return SearchFacets.of(decoded, decoded);
    }
    // An answer has the operation and the paths of its card.
    return SearchFacets.of(
        decoded,
        database
            .query(
                "SELECT * FROM history WHERE task = ? AND seq < ? AND kind = 'card' AND iif(json_valid(details), details ->> 'id' = ? AND coalesce(details ->> 'action', '') = ?, 0) ORDER BY seq DESC LIMIT 1",
                row -> HistoryCodec.decode(HistoryEntry.fromRow(row)),
                entry.task(),
                entry.seq(),
                answered.cardId(),
                decoded.actionId().map(ActionId::value).orElse(""))
            .stream()
            .findFirst()
            .orElse(decoded));
  }

  /** Returns the events of {@code task} with their action ids, oldest first. */
  public List<DecodedEntry> decodeTask(String task) {
    return HistoryCodec.decodeTask(listTaskEntries(task));
  }

  /** Decodes the last {@code entryCount} entries of {@code task}, oldest first. */
  public List<DecodedEntry> decodeTaskTail(String task, int entryCount) {
    return HistoryCodec.decodeTask(
        database
            .query(
                "SELECT * FROM history WHERE task = ? ORDER BY seq DESC LIMIT ?",
                HistoryEntry::fromRow,
                task,
                entryCount)
            .reversed());
  }

  public List<HistoryEntry> listTaskEntries(String task) {
    return database.query(
        "SELECT * FROM history WHERE task = ? ORDER BY seq", HistoryEntry::fromRow, task);
  }

  /** Returns the id of the task that last published {@code changes}, or an empty string. */
  public String findPublishingTask(Path workspace, List<RecordedChange> changes) {
    return database
        .query(
            "SELECT task FROM history WHERE kind = 'publish' AND workspace = ? AND iif(json_valid(details), details -> 'changes', '') = json(?) ORDER BY seq DESC LIMIT 1",
            row -> row.getString(1),
            workspace.toString(),
            Json.toTree(changes).toString())
        .stream()
        .findFirst()
        .orElse("");
  }

  /**
   * Returns the first message of the task that last published {@code path}, if it wrote {@code
   * hash}, is not {@code task}, and did so after {@code task} started.
   */
  public Optional<String> findConcurrentPublisher(
      Path workspace, String task, String path, String hash) {
    return database
        .query(
            """
            SELECT summary FROM history WHERE kind = 'task' AND task = (
              SELECT iif(task <> ?1 AND change.value ->> '$.after.hash' = ?4, task, NULL)
              FROM history, json_each(iif(json_valid(details), details, '{}'), '$.changes') AS change
              WHERE seq > (SELECT min(seq) FROM history WHERE task = ?1)
                AND kind = 'publish' AND workspace = ?2 AND change.value ->> 'path' = ?3
              ORDER BY seq DESC LIMIT 1)
            ORDER BY seq LIMIT 1
            """,
            row -> row.getString(1),
            task,
            workspace.toString(),
            path,
            hash)
        .stream()
        .findFirst();
  }

  public boolean containsTask(String task) {
    return !database
        .query("SELECT 1 FROM history WHERE task = ? LIMIT 1", _ -> true, task)
        .isEmpty();
  }

  /**
   * Returns the latest entry of any task in {@code workspace}, ignoring hook sessions and later
   * undos and commits.
   */
  public Optional<HistoryEntry> findLatestTaskEntry(Path workspace) {
    return database
        .query(
            "SELECT * FROM history WHERE workspace = ? AND task != '' AND task NOT LIKE 'hook:%' AND kind NOT IN ('undo', 'commit', 'result') ORDER BY seq DESC LIMIT 1",
            HistoryEntry::fromRow, workspace.toString())
        .stream()
        .findFirst();
  }

  /** Appends the text of {@code rules}, unless an entry with their hash exists. */
  public void storeRules(Path workspace, RuleFiles rules) {
    database.runInTransaction(() -> {
      if (database
          .query(
              "SELECT 1 FROM history WHERE kind = 'rules' AND workspace = ? AND summary = ?",
              row -> true,
              workspace.toString(),
              rules.computeHash())
          .isEmpty()) {
        createWriter(workspace)
            .record(
                new WorkspaceEvent.RulesStored(
                    rules.computeHash(), rules.base(), rules.workspace()));
      }
    });
  }

  /** Returns the rule files with {@code hash}, as referenced by a decision. */
  public Optional<RuleFiles> findRules(Path workspace, String hash) {
    return database
        .query(
            "SELECT details FROM history WHERE kind = 'rules' AND workspace = ? AND summary = ?",
            row -> Json.MAPPER.readValue(row.getString(1), RuleFiles.class),
            workspace.toString(),
            hash)
        .stream()
        .findFirst();
  }

  public HashChainVerifier createVerifier() {
    return new HashChainVerifier(this);
  }
}
