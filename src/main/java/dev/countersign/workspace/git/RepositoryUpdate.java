package dev.countersign.workspace.git;

import static java.util.stream.Collectors.toSet;

import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The changes to one repository, in the values of {@link RepositoryState}.
 *
 * @param createsRepository whether the real repository does not exist yet
 * @param skippedPaths the changed index entries that have the skip-worktree flag
 */
public record RepositoryUpdate(
    RepositoryLocation location,
    RepositoryFormat storageFormat,
    boolean createsRepository,
    List<Transition> refs,
    List<Transition> index,
    List<Transition> stashes,
    List<String> skippedPaths) {

  /** Returns the update that leads from {@code before} to {@code after}. */
  public static RepositoryUpdate of(
      RepositoryLocation location,
      RepositoryFormat format,
      boolean createsRepository,
      RepositoryState before,
      RepositoryState after) {
    List<Transition> index = Transition.listDifferences(before.index(), after.index());
    return new RepositoryUpdate(
        location,
        format,
        createsRepository,
        Transition.listDifferences(before.refs(), after.refs()).stream()
            .filter(ref -> location.ownsRefs() || ref.name().equals(RepositoryState.HEAD))
            .toList(),
        index,
        location.ownsRefs()
            ? Transition.listDifferences(before.stashes(), after.stashes())
            : List.of(),
        index.stream().map(Transition::name).filter(after.skippedPaths()::contains).toList());
  }

  public boolean hasChanges() {
    return !refs.isEmpty() || !index.isEmpty() || !stashes.isEmpty();
  }

  /** Returns the net effect of this update followed by {@code next}. */
  public RepositoryUpdate compose(RepositoryUpdate next) {
    Set<String> replacedPaths = next.index.stream().map(Transition::name).collect(toSet());
    return new RepositoryUpdate(
        location,
        next.storageFormat,
        createsRepository,
        Transition.compose(refs, next.refs),
        Transition.compose(index, next.index),
        Transition.compose(stashes, next.stashes),
        Stream.concat(
                skippedPaths.stream().filter(path -> !replacedPaths.contains(path)),
                next.skippedPaths.stream())
            .toList());
  }

  public RepositoryUpdate reverse() {
    return withTransitions(
        refs.stream().map(Transition::reverse).toList(),
        index.stream().map(Transition::reverse).toList(),
        stashes.stream().map(Transition::reverse).toList());
  }

  public RepositoryUpdate withTransitions(
      List<Transition> newRefs, List<Transition> newIndex, List<Transition> newStashes) {
    return new RepositoryUpdate(
        location, storageFormat, createsRepository, newRefs, newIndex, newStashes, skippedPaths);
  }

  /** Describes the refs and index entries that have a third value in {@code current}. */
  public List<String> listConflicts(RepositoryState current) {
    return Stream.concat(
            refs.stream()
                .filter(ref -> ref.conflictsWith(current.refs()))
                .map(ref -> describeRef(ref.name())),
            index.stream()
                .filter(entry -> entry.conflictsWith(current.index()))
                .map(entry -> "the index entry of " + toWorkspacePath(entry.name())))
        .toList();
  }

  /** Returns this update without the transitions that {@code current} already has. */
  public RepositoryUpdate removeApplied(RepositoryState current) {
    return withTransitions(
        refs.stream().filter(ref -> !ref.isAppliedIn(current.refs())).toList(),
        index.stream().filter(entry -> !entry.isAppliedIn(current.index())).toList(),
        stashes.stream().filter(stash -> !stash.isAppliedIn(current.stashes())).toList());
  }

  /** Lists the objects that the refs and stashes point to afterwards. */
  public List<String> listNewTips() {
    return Stream.concat(
            refs.stream()
                .map(Transition::after)
                .filter(value ->
                    !value.isEmpty() && !value.startsWith(RepositoryState.SYMBOLIC_PREFIX)),
            stashes.stream().filter(stash -> !stash.after().isEmpty()).map(Transition::name))
        .distinct()
        .toList();
  }

  /** Lists the blobs of the new index entries. A submodule's commit is in another repository. */
  List<String> listNewBlobs() {
    return index.stream()
        .flatMap(entry -> entry.after().lines())
        .map(line -> line.split(" "))
        .filter(fields -> fields.length == 3 && !fields[0].equals("160000"))
        .map(fields -> fields[1])
        .distinct()
        .toList();
  }

  public String toWorkspacePath(String path) {
    return RelativePaths.join(location.workTree(), path);
  }

  public String describeRef(String name) {
    return location.workTree().isEmpty() ? name : name + " in " + location.workTree();
  }
}
