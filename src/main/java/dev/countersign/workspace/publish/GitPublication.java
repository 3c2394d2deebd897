package dev.countersign.workspace.publish;

import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.RepositoryUpdate;
import java.util.List;
import java.util.stream.Stream;

/**
 * The git part of a journal.
 *
 * @param updates what an undo reverses, whatever files git has since stored the refs and index in
 * @param objects new object files, which are retained by a rollback and an undo
 * @param metadata the files that store the refs, reflogs and index
 * @param operationFiles the deleted state of a merge or rebase that the stage concluded
 * @param createdDirectories directories that git requires even if they are empty
 * @param removedDirectories removed if the deletions leave them empty
 */
public record GitPublication(
    List<RepositoryUpdate> updates,
    List<PathChange> objects,
    List<PathChange> metadata,
    List<PathChange> operationFiles,
    List<String> createdDirectories,
    List<String> removedDirectories) {
  public static final GitPublication NONE =
      new GitPublication(List.of(), List.of(), List.of(), List.of(), List.of(), List.of());

  /** Returns the publication that restores the same files, for a rollback. */
  GitPublication reverse() {
    return new GitPublication(
        updates.stream().map(RepositoryUpdate::reverse).toList(),
        objects,
        metadata.stream().map(PathChange::reverse).toList(),
        operationFiles.stream().map(PathChange::reverse).toList(),
        List.of(),
        Stream.concat(
                createdDirectories.stream(),
                metadata.stream()
                    .filter(change -> !change.before().exists())
                    .flatMap(change -> RelativePaths.getAncestors(change.path()).stream())
                    .filter(
                        directory -> createdDirectories.stream().anyMatch(directory::startsWith)))
            .distinct()
            .toList());
  }
}
