package dev.countersign.workspace.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.StoredJson;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.lang3.ArrayUtils;

/**
 * The persistent state of a stage. Format 1 is one JSON object. In format 2 that object is the
 * first line, and each further line is one atomic {@link ManifestUpdate}.
 *
 * @param position the repository's checkout state when the stage was created
 */
record StageManifest(int format, String task, String position, List<PathChange> changes) {
  static final int FORMAT = 2;
  private static final String FILE_NAME = "stage.json";

  /** The entries that one operation added or replaced, and the paths that it removed. */
  record ManifestUpdate(List<PathChange> changes, List<String> removedPaths) {}

  /** Reads the manifest, with its updates applied. */
  static Optional<StageManifest> read(Path stageDirectory) throws IOException {
    Path file = stageDirectory.resolve(FILE_NAME);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    String[] lines = Files.readString(file, ISO_8859_1).split("\n", -1);
    StageManifest snapshot =
        StoredJson.parse(file, lines[0].getBytes(ISO_8859_1), StageManifest.class, 1, FORMAT);
    NavigableMap<String, PathChange> changes = new TreeMap<>();
    snapshot.changes().forEach(change -> changes.put(change.path(), change));
    // An interrupted append, which was never acknowledged, lacks its terminator or has unwritten
    // blocks.
    int endIndex =
        lines.length
            - (lines.length > 2
                    && lines[lines.length - 2].contains("\0")
                    && lines[lines.length - 1].isEmpty()
                ? 2
                : 1);
    for (int index = 1; index < endIndex; index++) {
      ManifestUpdate update =
          StoredJson.parse(file, lines[index].getBytes(ISO_8859_1), ManifestUpdate.class);
      update.removedPaths().forEach(changes::remove);
      update.changes().forEach(change -> changes.put(change.path(), change));
    }
    return Optional.of(
        new StageManifest(
            FORMAT, snapshot.task(), snapshot.position(), List.copyOf(changes.values())));
  }

  /** Replaces the file durably and atomically. */
  void write(Path stageDirectory) throws IOException {
    Path temporaryFile = stageDirectory.resolve(FILE_NAME + ".new");
    writeLine(temporaryFile, this, false);
    FileTrees.moveAtomically(temporaryFile, stageDirectory.resolve(FILE_NAME));
    FileTrees.sync(stageDirectory);
  }

  /** Appends {@code update} durably. The file must be in format 2, and end with a complete line. */
  static void appendUpdate(Path stageDirectory, ManifestUpdate update) throws IOException {
    writeLine(stageDirectory.resolve(FILE_NAME), update, true);
  }

  private static void writeLine(Path file, Object value, boolean append) throws IOException {
    // Unlike a channel, this stream is not closed when the thread is interrupted.
    try (var output = new FileOutputStream(file.toFile(), append)) {
      output.write(ArrayUtils.add(StoredJson.serialize(value), (byte) '\n'));
      output.getFD().sync();
    }
  }

  static Instant getModificationTime(Path stageDirectory) throws IOException {
    return Files.getLastModifiedTime(stageDirectory.resolve(FILE_NAME)).toInstant();
  }
}
