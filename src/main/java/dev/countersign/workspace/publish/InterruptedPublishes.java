package dev.countersign.workspace.publish;

import dev.countersign.workspace.file.DamagedFileException;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Finds the pending journals of all workspaces. An unreadable one does not affect the others. */
public final class InterruptedPublishes {
  private InterruptedPublishes() {}

  /**
   * Returns the workspaces with an interrupted or running publish.
   *
   * @param warningListener receives a message for each journal that cannot be read
   */
  public static List<Path> findWorkspaces(Path journalRoot, Consumer<String> warningListener)
      throws IOException {
    List<Path> roots = new ArrayList<>();
    for (Path journalDirectory : FileTrees.listEntriesOrEmpty(journalRoot)) {
      Path pending = journalDirectory.resolve("pending");
      if (!Files.exists(pending)) {
        continue;
      }
      try (var _ = DirectoryLock.acquire(journalDirectory)) {
        try {
          if (Files.exists(pending)) {
            roots.add(Path.of(PublishJournal.read(pending).workspace()));
          }
        } catch (DamagedFileException | NoSuchFileException e) {
          warningListener.accept(quarantineJournal(pending));
        }
      } catch (IOException e) {
        warningListener.accept("An interrupted publish cannot be rolled back: " + e.getMessage());
      }
    }
    return roots;
  }

  /** Left pending, a journal that can never be rolled back would block every later publish. */
  private static String quarantineJournal(Path pending) throws IOException {
    Path quarantine = pending.resolveSibling("damaged-" + System.currentTimeMillis());
    FileTrees.moveAtomically(pending, quarantine);
    return "The journal of an interrupted publish is damaged, so that publish may be incomplete: compare the workspace with git status. The old and new file contents are in "
        + quarantine
        + ".";
  }
}
