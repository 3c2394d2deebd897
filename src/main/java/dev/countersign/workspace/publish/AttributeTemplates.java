package dev.countersign.workspace.publish;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Empty files and directories with the owner, group, mode, access list and extended attributes of
 * those that a publish removes, so that a rollback or an undo can restore them.
 */
record AttributeTemplates(Path directory) {
  static AttributeTemplates of(Path journalDirectory) {
    return new AttributeTemplates(journalDirectory.resolve("attributes"));
  }

  /**
   * Stores a template for each file and directory below {@code root} that {@code journal} removes.
   */
  void storeTemplates(Path root, PublishJournal journal) throws IOException {
    List<String> paths = new ArrayList<>(journal.removedDirectories());
    journal.changes().stream()
        .filter(change ->
            change.before().kind() == FileVersion.Kind.FILE
                && change.after().kind() != FileVersion.Kind.FILE)
        .forEach(change -> paths.add(change.path()));
    for (String path : paths) {
      Path source = root.resolve(path);
      if (Files.isRegularFile(source, NOFOLLOW_LINKS) || FileTrees.isDirectory(source)) {
        Files.createDirectories(directory);
        FileTrees.createEmptyCopy(source, getTemplatePath(path));
      }
    }
  }

  /** The result exists only if a template was stored for {@code path}. */
  Path getTemplatePath(String path) {
    return directory.resolve(DigestUtils.sha256Hex(path));
  }
}
