package dev.countersign.workspace;

import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The workspace that a stage or a journal directory belongs to. Both are stored by path, so this
 * finds them after a rename.
 *
 * @param identity the root directory's file key and creation time, which a rename preserves
 */
public record WorkspaceOrigin(int format, String root, String identity) {
  private static final Logger LOGGER = LoggerFactory.getLogger(WorkspaceOrigin.class);
  private static final int FORMAT = 1;
  private static final String FILE_NAME = "origin.json";

  public static WorkspaceOrigin of(Path root) throws IOException {
    BasicFileAttributes attributes = Files.readAttributes(root, BasicFileAttributes.class);
    return new WorkspaceOrigin(
        FORMAT, root.toString(), attributes.fileKey() + " " + attributes.creationTime());
  }

  public void write(Path directory) throws IOException {
    Files.write(directory.resolve(FILE_NAME), StoredJson.serialize(this));
  }

  /**
   * Moves into {@code storeDirectory} the unlocked stages that this workspace had under another
   * path.
   */
  public void adoptStages(Path storeDirectory) throws IOException {
    for (Path otherStore : listSiblings(storeDirectory)) {
      for (Path stageDirectory : FileTrees.listEntriesOrEmpty(otherStore)) {
        adoptDirectory(stageDirectory, storeDirectory.resolve(stageDirectory.getFileName()));
      }
    }
  }

  /**
   * Moves to {@code journalDirectory}, which must not exist, the journals that this workspace had
   * under another path.
   */
  public void adoptJournals(Path journalDirectory) throws IOException {
    for (Path otherDirectory : listSiblings(journalDirectory)) {
      adoptDirectory(otherDirectory, journalDirectory);
    }
  }

  private static List<Path> listSiblings(Path directory) throws IOException {
    return FileTrees.listEntriesOrEmpty(requireNonNull(directory.getParent())).stream()
        .filter(entry -> !entry.equals(directory))
        .toList();
  }

  private void adoptDirectory(Path source, Path target) {
    Path file = source.resolve(FILE_NAME);
    try {
      if (Files.exists(file)
          && StoredJson.read(file, WorkspaceOrigin.class, FORMAT).identity().equals(identity)) {
        try (DirectoryLock lock = DirectoryLock.tryAcquire(source).orElse(null)) {
          if (lock != null) {
            write(source);
            Files.createDirectories(target.getParent());
            FileTrees.moveAtomically(source, target);
          }
        }
      }
    } catch (IOException e) {
      LOGGER.debug("Examining another workspace's data failed", e);
    }
  }
}
