package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.CommitReader;
import dev.countersign.workspace.git.RepositoryUpdate;
import java.util.List;

/**
 * What one command did to one repository.
 *
 * @param commits the commits that neither the real repository nor the stage had before
 * @param indexChanges the index entries that it changed, and that differ from HEAD
 * @param checkoutChanges the file changes that follow from moving HEAD or starting a merge
 * @param wroteConfiguration whether it wrote configuration or hooks, which are never published
 */
public record GitStep(
    RepositoryUpdate update,
    List<CommitReader.NewCommit> commits,
    List<PathChange> indexChanges,
    List<PathChange> checkoutChanges,
    boolean wroteIndex,
    boolean wroteConfiguration) {}
