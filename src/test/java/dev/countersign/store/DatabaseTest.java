package dev.countersign.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.HistoryEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseTest {
  private static final int PAGE_SIZE = 4096;

  @TempDir private Path directory;
  private Path file;

  @BeforeEach
  void createDatabase() {
    file = directory.resolve("countersign.db");
    try (var database = new Database(file)) {
      HistoryWriter historyWriter = new HistoryStore(database).createWriter(Path.of("/shop"));
      database.runInTransaction(() ->
          IntStream.range(0, 300)
              .forEach(number ->
                  historyWriter.record(
                      new HistoryEvent.Unknown(
                          "proposal", "read " + number, Json.createObject()))));
    }
  }

  private Path findQuarantineDirectory() throws IOException {
    List<Path> directories =
        FileTrees.listEntries(directory).stream().filter(Files::isDirectory).toList();
    assertThat(directories).hasSize(1);
    return directories.getFirst();
  }

  @Test
  void aNewerSchemaVersionIsRejectedUnmodified() throws IOException {
    try (var database = new Database(file)) {
      database.update("PRAGMA user_version = 99");
    }
    byte[] before = Files.readAllBytes(file);
    assertThatThrownBy(() -> new Database(file)).hasMessageContaining("newer Countersign");
    assertThat(file).hasBinaryContent(before);
    assertThat(FileTrees.listEntries(directory)).containsExactly(file);
  }

  @ParameterizedTest
  @ValueSource(strings = {"overwritten", "emptied", "cut short", "without a version"})
  void aCorruptFileIsQuarantinedAndReportedAtEachStart(String corruption) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    byte[] damaged =
        switch (corruption) {
          case "overwritten" -> "not a database, but somebody's only copy".getBytes(UTF_8);
          case "emptied" -> new byte[0];
          case "cut short" -> Arrays.copyOf(bytes, 3 * PAGE_SIZE);
          default -> ByteBuffer.wrap(bytes).putInt(60, 0).array();
        };
    Files.write(file, damaged);

    assertThatThrownBy(() -> new Database(file))
        .isInstanceOf(StoreException.class)
        .hasMessageContainingAll(file + " is damaged", "moved to " + findQuarantineDirectory());
    assertThat(findQuarantineDirectory().resolve("countersign.db")).hasBinaryContent(damaged);
    try (var newDatabase = new Database(file)) {
      assertThat(new HistoryStore(newDatabase).findHead()).isEmpty();
      assertThat(newDatabase.listQuarantineNotices())
          .singleElement()
          .asString()
          .contains(findQuarantineDirectory().toString());
    }
  }

  @Test
  void corruptionFoundByAQueryIsQuarantinedAtTheNextExclusiveStart() throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, bytes.length - 3 * PAGE_SIZE, bytes.length - 2 * PAGE_SIZE, (byte) 0x55);
    Files.write(file, bytes);
    try (var database = new Database(file)) {
      assertThatThrownBy(() -> new HistoryStore(database).createVerifier().verifyChain())
          .hasMessageContaining("The next start checks the file");
      assertThatThrownBy(() -> new Database(file))
          .hasMessageContaining("Close every running Countersign");
    }
    assertThatThrownBy(() -> new Database(file)).hasMessageContaining("was moved to");
    assertThat(findQuarantineDirectory().resolve("countersign.db")).hasBinaryContent(bytes);
  }

  @Test
  void aSuspectFileThatPassesTheIntegrityCheckCanBeShared() throws IOException {
    Files.createFile(new CorruptDatabaseRecovery(file).getSuspectMarker());
    try (var first = new Database(file);
        var second = new Database(file)) {
      new HistoryStore(second)
          .createWriter(Path.of("/shop"))
          .record(new HistoryEvent.Unknown("note", "", Json.createObject()));
      assertThat(new HistoryStore(first).createVerifier().verifyChain().countValidEntries())
          .isEqualTo(301);
      assertThat(first.listQuarantineNotices()).isEmpty();
    }
  }

  @Test
  void theFileAndItsWriteAheadLogAreOwnerOnly() throws IOException {
    try (var _ = new Database(file)) {
      assertThat(FileTrees.listEntries(directory))
          .hasSize(3)
          .allSatisfy(databaseFile -> assertThat(FileTrees.getMode(databaseFile)).isEqualTo(0600));
    }
  }
}
