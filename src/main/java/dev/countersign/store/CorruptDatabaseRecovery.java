package dev.countersign.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/**
 * Moves a corrupt database to a quarantine directory, and reports it until that directory is
 * removed.
 */
record CorruptDatabaseRecovery(Path file) {
  private static final String QUARANTINE_PREFIX = "damaged-";

  /**
   * Returns true if {@code failure} reports a corrupt file. A corrupt search index is excluded,
   * because it is rebuilt.
   */
  static boolean indicatesCorruption(@Nullable Throwable failure) {
    return failure instanceof SQLiteException sqliteException
        && Set.of(
                SQLiteErrorCode.SQLITE_NOTADB,
                SQLiteErrorCode.SQLITE_CORRUPT,
                SQLiteErrorCode.SQLITE_CORRUPT_INDEX,
                SQLiteErrorCode.SQLITE_CORRUPT_SEQUENCE)
            .contains(sqliteException.getResultCode());
  }

  /**
   * Returns the marker file that exists from a query's corruption error until the next integrity
   * check.
   */
  Path getSuspectMarker() {
    return file.resolveSibling(file.getFileName() + ".suspect");
  }

  /** Moves the file and its write-ahead log, and returns the exception that reports the move. */
  StoreException quarantineFile(String reason) throws IOException {
    Path directory =
        Files.createTempDirectory(
            requireNonNull(file.getParent()),
            QUARANTINE_PREFIX + LocalDate.now(ZoneId.systemDefault()) + "-");
    // The write-ahead log moves first, or SQLite could apply it to a new database.
    for (String suffix : List.of("-wal", "-shm", "")) {
      Path databaseFile = file.resolveSibling(file.getFileName() + suffix);
      if (Files.exists(databaseFile)) {
        Files.move(databaseFile, directory.resolve(databaseFile.getFileName()));
      }
    }
    Files.deleteIfExists(getSuspectMarker());
    return new StoreException(
        file
            + " is damaged ("
            + reason
            + ") and was moved to "
            + directory
            + ". Restore a backup, or start again with an empty history and no trusted workspace."
            + " Staged changes and undo are not affected.",
        null);
  }

  List<String> listQuarantineNotices() throws IOException {
    try (Stream<Path> entries = Files.list(requireNonNull(file.getParent()))) {
      return entries
          .filter(entry -> entry.getFileName().toString().startsWith(QUARANTINE_PREFIX))
          .sorted()
          .map(directory ->
              "A damaged database was moved to "
                  + directory
                  + ". Its history, trust, grants and spend are not in use. Move or delete that directory to end this notice.")
          .toList();
    }
  }
}
