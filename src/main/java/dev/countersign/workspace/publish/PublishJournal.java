package dev.countersign.workspace.publish;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The write-ahead record of one publish. Its directory contains the blob of every version.
 *
 * @param undoes the number of the publish that this one reverts, or 0
 */
public record PublishJournal(
    int format,
    String workspace,
    Purpose purpose,
    int undoes,
    List<PathChange> changes,
    @JsonProperty("createdFolders") List<String> createdDirectories,
    @JsonProperty("removedFolders") List<String> removedDirectories,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable GitPublication git,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
        List<DirectoryModeChange> directoryModes) {
  static final int FORMAT = 1;
  static final String FILE_NAME = "journal.json";

  /**
   * Only {@code REVIEWED} publishes can be undone. State zone and external writes are {@code
   * DIRECT}.
   */
  public enum Purpose {
    REVIEWED,
    DIRECT,
    UNDO
  }

  static PublishJournal read(Path directory) throws IOException {
    return StoredJson.read(directory.resolve(FILE_NAME), PublishJournal.class, FORMAT);
  }

  @JsonIgnore
  public GitPublication getGitPublication() {
    return requireNonNullElse(git, GitPublication.NONE);
  }

  PublishJournal withGit(GitPublication publication) {
    return new PublishJournal(
        format,
        workspace,
        purpose,
        undoes,
        changes,
        createdDirectories,
        removedDirectories,
        publication.updates().isEmpty() ? null : publication,
        directoryModes);
  }

  /**
   * Returns a journal whose changes include the git files, in the order in which they are written.
   */
  PublishJournal includeGitFiles() {
    GitPublication publication = getGitPublication();
    return new PublishJournal(
        format,
        workspace,
        purpose,
        undoes,
        Stream.of(
                purpose == Purpose.UNDO ? List.<PathChange>of() : publication.objects(),
                changes,
                publication.metadata(),
                publication.operationFiles())
            .flatMap(List::stream)
            .toList(),
        createdDirectories,
        Stream.concat(removedDirectories.stream(), publication.removedDirectories().stream())
            .toList(),
        git,
        directoryModes);
  }

  PublishJournal createUndoJournal(int number) {
    return new PublishJournal(
        FORMAT,
        workspace,
        Purpose.UNDO,
        number,
        changes.stream().map(PathChange::reverse).toList(),
        removedDirectories,
        createdDirectories,
        git == null ? null : git.reverse(),
        directoryModes.stream().map(DirectoryModeChange::reverse).toList());
  }

  public List<String> listPaths() {
    return changes.stream().map(PathChange::path).toList();
  }
}
