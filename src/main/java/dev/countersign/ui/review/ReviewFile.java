package dev.countersign.ui.review;

import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.ui.diff.DiffViewModel;
import dev.countersign.ui.kit.UiMessages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file in the review.
 *
 * @param renameSource the deleted source of a rename, or null
 * @param gitStatus the status code from {@code git status}, after a publish
 * @param increment the change since the last review, if that is displayed instead of {@code file}
 */
record ReviewFile(
    Group group,
    FileChange file,
    @Nullable FileChange renameSource,
    String gitStatus,
    @Nullable FileChange increment) {
  /** The section of the file tree. */
  enum Group {
    PROPOSED,
    STAGED,
    REVERTED,
    PUBLISHED,
    EARLIER
  }

  ReviewFile(Group group, FileChange file) {
    this(group, file, null, "", null);
  }

  ReviewFile withIncrement(FileChange change) {
    return new ReviewFile(group, file, renameSource, gitStatus, change);
  }

  FileChange getDisplayedChange() {
    return increment == null ? file : increment;
  }

  /** Whether the real file is the new version, not the old one. */
  boolean isPublished() {
    return group != Group.STAGED && group != Group.PROPOSED;
  }

  /** Returns the path of the real file, or empty if the workspace does not contain it. */
  Optional<String> findWorkspacePath() {
    return Optional.ofNullable(isPublished() ? file.after() : file.before())
        .map(_ -> renameSource == null ? file.path() : renameSource.path());
  }

  /** Lists the staged files. A renamed file appears once, under its new path. */
  static Stream<ReviewFile> listStaged(TaskEvent.Staged staged) {
    Map<String, FileChange.Rename> renames = new HashMap<>();
    staged
        .renames()
        .forEach(rename ->
            List.of(rename.from(), rename.to()).forEach(side -> renames.put(side.path(), rename)));
    return staged.files().stream()
        .filter(
            file -> file.status() != FileChange.Status.DELETED || !renames.containsKey(file.path()))
        .map(file ->
            renames.containsKey(file.path())
                ? new ReviewFile(
                    Group.STAGED,
                    renames.get(file.path()).to(),
                    renames.get(file.path()).from(),
                    "",
                    null)
                : new ReviewFile(Group.STAGED, file));
  }

  String getStatusName() {
    return renameSource != null ? "renamed" : EnumNames.of(file.status());
  }

  DiffViewModel.DiffInput toDiffInput() {
    String state =
        increment != null
            ? UiMessages.get("review.state.incremental")
            : renameSource != null
                ? UiMessages.get("review.renamed", renameSource.path())
                : isPublished()
                    ? UiMessages.get("review.state." + EnumNames.of(group))
                    : UiMessages.get("review." + EnumNames.of(group) + "." + getStatusName());
    return new DiffViewModel.DiffInput(
        getDisplayedChange(),
        state,
        group == Group.STAGED,
        renameSource != null,
        increment != null);
  }
}
