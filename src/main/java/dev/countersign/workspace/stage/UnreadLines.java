package dev.countersign.workspace.stage;

import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.codec.digest.DigestUtils;

/** Tracks the lines that a whole-file write dropped although the model had never received them. */
public final class UnreadLines {
  private final Path directory;

  /** The hash code of each stripped line that was sent to the model since the stage was opened. */
  private final Set<Integer> sentLineHashes = ConcurrentHashMap.newKeySet();

  UnreadLines(Path directory) {
    this.directory = directory;
  }

  /** Records text that the model receives. */
  public void recordSentText(String text) {
    text.lines().forEach(line -> sentLineHashes.add(line.strip().hashCode()));
  }

  /** Stores the unread lines that the whole-file write {@code step} drops. */
  public void recordOverwrite(PathChange step, BlobStore blobs) throws IOException {
    List<String> hashes =
        listDroppedLineHashes(step, blobs).stream()
            .filter(hash -> !sentLineHashes.contains(hash))
            .map(String::valueOf)
            .toList();
    if (!hashes.isEmpty()) {
      Files.createDirectories(directory);
      Files.write(
          getRecordFile(step), hashes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
  }

  /** Counts the recorded lines that are still missing after {@code netChange}. */
  public long countDroppedLines(PathChange netChange, BlobStore blobs) throws IOException {
    if (!netChange.after().exists() || Files.notExists(getRecordFile(netChange))) {
      return 0;
    }
    Set<String> recorded = Set.copyOf(Files.readAllLines(getRecordFile(netChange)));
    return listDroppedLineHashes(netChange, blobs).stream()
        .map(String::valueOf)
        .filter(recorded::contains)
        .count();
  }

  private Path getRecordFile(PathChange change) {
    return directory.resolve(DigestUtils.sha256Hex(change.path()));
  }

  private static List<Integer> listDroppedLineHashes(PathChange change, BlobStore blobs)
      throws IOException {
    List<Integer> oldHashes = hashLines(blobs.read(change.before()));
    Set<Integer> retained =
        oldHashes.isEmpty() ? Set.of() : new HashSet<>(hashLines(blobs.read(change.after())));
    return oldHashes.stream().filter(hash -> !retained.contains(hash)).toList();
  }

  private static List<Integer> hashLines(byte[] content) {
    return DecodedText.decode(content)
        .text()
        .lines()
        .filter(line -> !line.isBlank())
        .map(line -> line.strip().hashCode())
        .toList();
  }
}
