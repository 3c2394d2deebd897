package dev.countersign.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.SystemUtils;
import org.sqlite.SQLiteConfig;
import tools.jackson.core.JacksonException;

/** One SQLite connection, used by one thread at a time. */
public final class Database implements AutoCloseable {
  /** The scripts that migrate the schema by one version each. A released script must not change. */
  private static final List<String> MIGRATIONS = List.of("schema-1.sql", "schema-2.sql");

  private static final int BUSY_TIMEOUT_MS = 30_000;

  /** Reads the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException, IOException;
  }

  private final Path file;
  private final CorruptDatabaseRecovery recovery;
  private final Connection connection;
  private final Map<String, PreparedStatement> statements = new HashMap<>();
  private boolean inTransaction;

  /**
   * Opens {@code file}, and creates or migrates the schema. A file from a newer version is rejected
   * unmodified; a corrupt file is quarantined and this call throws. The caller must exclude other
   * processes during this call.
   */
  public Database(Path file) {
    this(file, false);
  }

  /**
   * Like {@link #Database(Path)}. If {@code readOnly}, no file is written, and the schema must be
   * current.
   */
  public Database(Path file, boolean readOnly) {
    this.file = file;
    this.recovery = new CorruptDatabaseRecovery(file);
    var config = new SQLiteConfig();
    config.setBusyTimeout(BUSY_TIMEOUT_MS);
    config.setGetGeneratedKeys(false);
    try {
      // SQLite would treat an empty file as a new database and delete its write-ahead log.
      if (Files.exists(file) && Files.size(file) == 0) {
        throw recovery.quarantineFile("it is empty");
      }
      config.setReadOnly(readOnly);
      // Without a write-ahead log, SQLite would have to create one even to read.
      boolean immutable = readOnly && Files.notExists(Path.of(file + "-wal"));
      connection =
          config.createConnection(
              "jdbc:sqlite:" + file.toUri() + (immutable ? "?immutable=1" : ""));
    } catch (SQLException | IOException e) {
      throw toStoreException(e);
    }
    try {
      if (!readOnly) {
        initializeSchema();
      } else if (query("PRAGMA user_version", row -> row.getInt(1)).getFirst()
          != MIGRATIONS.size()) {
        throw new StoreException(
            file
                + " is from another release and is read-only, so it cannot be migrated. Copy the data directory to a writable disk.",
            null);
      }
    } catch (StoreException | IOException e) {
      close();
      throw e instanceof StoreException storeException ? storeException : toStoreException(e);
    }
  }

  private void initializeSchema() throws IOException {
    try {
      int version = query("PRAGMA user_version", row -> row.getInt(1)).getFirst();
      if (version > MIGRATIONS.size()) {
        throw new StoreException(
            file + " is from a newer Countersign and was left untouched. Upgrade to use it.", null);
      }
      if (version < 0
          || (version == 0 && !query("SELECT 1 FROM sqlite_schema", _ -> true).isEmpty())) {
        throw quarantineFile("it has no format version");
      }
      if (Files.exists(recovery.getSuspectMarker())) {
        checkIntegrity();
      }
      if (version < MIGRATIONS.size() && !SystemUtils.IS_OS_WINDOWS) {
        // SQLite gives the write-ahead log the same mode. On Windows both inherit the directory's
        // ACL.
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
      }
      executeScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
      migrateSchema(version);
    } catch (StoreException e) {
      throw CorruptDatabaseRecovery.indicatesCorruption(e.getCause())
          ? quarantineFile(String.valueOf(requireNonNull(e.getCause()).getMessage()))
          : e;
    }
  }

  private StoreException quarantineFile(String reason) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      // Windows cannot move an open file. Elsewhere the connection stays open, because closing it
      // would checkpoint the write-ahead log.
      close();
    }
    return recovery.quarantineFile(reason);
  }

  /**
   * Checks every page under an exclusive lock, so that a file in use by another process is never
   * moved.
   */
  private void checkIntegrity() throws IOException {
    try {
      executeScript(
          "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    } catch (StoreException e) {
      throw CorruptDatabaseRecovery.indicatesCorruption(e.getCause())
          ? e
          : new StoreException(
              file
                  + " seems damaged. Close every running Countersign and start it again, so that the file can be checked.",
              e);
    }
    String integrityResult = query("PRAGMA integrity_check(1)", row -> row.getString(1)).getFirst();
    if (!integrityResult.equals("ok")) {
      throw quarantineFile(integrityResult.replace('\n', ' '));
    }
    executeScript("PRAGMA locking_mode = NORMAL; PRAGMA busy_timeout = " + BUSY_TIMEOUT_MS);
    query("SELECT 1 FROM sqlite_schema", _ -> true); // The next read releases the lock.
    Files.delete(recovery.getSuspectMarker());
  }

  private void migrateSchema(int version) throws IOException {
    for (int migrationIndex = version; migrationIndex < MIGRATIONS.size(); migrationIndex++) {
      try (InputStream sql =
          requireNonNull(Database.class.getResourceAsStream(MIGRATIONS.get(migrationIndex)))) {
        String migrationScript =
            new String(sql.readAllBytes(), UTF_8) + "PRAGMA user_version = " + (migrationIndex + 1);
        runInDurableTransaction(() -> executeScript(migrationScript));
      }
    }
  }

  /** Returns a notice for each quarantined database in the data directory. */
  public List<String> listQuarantineNotices() throws IOException {
    return recovery.listQuarantineNotices();
  }

  public synchronized <T> List<T> query(String sql, RowReader<T> reader, Object... values) {
    try (ResultSet rows = prepareStatement(sql, values).executeQuery()) {
      List<T> results = new ArrayList<>();
      while (rows.next()) {
        results.add(reader.read(rows));
      }
      return results;
    } catch (SQLException | IOException | JacksonException e) {
      statements.remove(sql);
      throw toStoreException(e);
    }
  }

  public synchronized void update(String sql, Object... values) {
    try {
      prepareStatement(sql, values).executeUpdate();
    } catch (SQLException e) {
      statements.remove(sql);
      throw toStoreException(e);
    }
  }

  /** Runs {@code work} in a write transaction, which is rolled back if it throws. */
  public synchronized void runInTransaction(Runnable work) {
    if (inTransaction) {
      work.run();
      return;
    }
    update("BEGIN IMMEDIATE");
    inTransaction = true;
    try {
      work.run();
      update("COMMIT");
    } catch (RuntimeException failure) {
      try {
        update("ROLLBACK");
      } catch (StoreException alreadyRolledBack) {
        failure.addSuppressed(alreadyRolledBack);
      }
      throw failure;
    } finally {
      inTransaction = false;
    }
  }

  /** Runs {@code work} in a write transaction that is synced to disk before this method returns. */
  public synchronized void runInDurableTransaction(Runnable work) {
    if (inTransaction) {
      work.run();
      return;
    }
    executeScript("PRAGMA synchronous = FULL");
    try {
      runInTransaction(work);
    } finally {
      executeScript("PRAGMA synchronous = NORMAL");
    }
  }

  private void executeScript(String sql) {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(sql);
    } catch (SQLException e) {
      throw toStoreException(e);
    }
  }

  private PreparedStatement prepareStatement(String sql, Object... values) throws SQLException {
    PreparedStatement statement = statements.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      statements.put(sql, statement);
    }
    for (int index = 0; index < values.length; index++) {
      statement.setObject(index + 1, values[index]);
    }
    return statement;
  }

  private StoreException toStoreException(Exception cause) {
    String message = "cannot use " + file + ": " + cause.getMessage();
    if (CorruptDatabaseRecovery.indicatesCorruption(cause)) {
      try {
        Files.writeString(recovery.getSuspectMarker(), "");
        message += ". The next start checks the file, and quarantines it if it is damaged.";
      } catch (IOException e) {
        cause.addSuppressed(e);
      }
    }
    return new StoreException(message, cause);
  }

  @Override
  public synchronized void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw toStoreException(e);
    }
  }
}
