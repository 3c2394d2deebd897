package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The manifest of an open stage. Saving it appends only the entries that have changed, so its cost
 * does not depend on the number of staged files.
 */
final class StagedChanges {
  /** The file is compacted when it has this many more appended entries than twice its live ones. */
  private static final int COMPACTION_SLACK = 256;

  private final Path stageDirectory;
  private final String task;
  private final Consumer<String> pathListener;
  private final NavigableMap<String, PathChange> entries = new TreeMap<>();
  private final Set<String> unsavedPaths = new TreeSet<>();
  private String checkoutState;
  private @Nullable List<PathChange> cachedChanges;
  private int appendedEntryCount;

  /** False while the file may be in an older format, or end with a partial line. */
  private boolean appendable;

  /**
   * Creates an empty manifest with the header of {@code stored}.
   *
   * @param pathListener is called after the entry of a path was added, replaced or removed
   */
  StagedChanges(Path stageDirectory, StageManifest stored, Consumer<String> pathListener) {
    this.stageDirectory = stageDirectory;
    this.task = stored.task();
    this.checkoutState = stored.position();
    this.pathListener = pathListener;
  }

  String getTask() {
    return task;
  }

  String getCheckoutState() {
    return checkoutState;
  }

  void setCheckoutState(String state) {
    checkoutState = state;
    appendable = false;
  }

  Map<String, PathChange> getEntries() {
    return Collections.unmodifiableMap(entries);
  }

  @Nullable PathChange findEntry(String path) {
    return entries.get(path);
  }

  /** Returns the entries below the directory {@code path}. */
  Collection<PathChange> getDescendants(String path) {
    return entries.subMap(path + "/", path + "0").values();
  }

  /**
   * Returns the entries that are not no-ops, sorted by path; the same instance until one changes.
   */
  synchronized List<PathChange> listChanges() {
    if (cachedChanges == null) {
      cachedChanges =
          List.copyOf(entries.values().stream().filter(change -> !change.isNoOp()).toList());
    }
    return cachedChanges;
  }

  /** Returns what {@link #listChanges} would return after putting each of {@code changes}. */
  List<PathChange> listChangesWith(List<PathChange> changes) {
    List<PathChange> combined = new ArrayList<>(listChanges());
    changes.forEach(change -> replaceInSortedList(combined, change.path(), change));
    return combined;
  }

  void putEntry(PathChange change) {
    replaceEntry(change.path(), change);
  }

  void removeEntry(String path) {
    replaceEntry(path, null);
  }

  /** Removes the entry of {@code path} if {@code change} is null. */
  synchronized void replaceEntry(String path, @Nullable PathChange change) {
    entries.compute(path, (_, _) -> change);
    // The list is patched for a single change, and rebuilt once after a batch.
    if (cachedChanges != null && unsavedPaths.isEmpty()) {
      List<PathChange> changes = new ArrayList<>(cachedChanges);
      replaceInSortedList(changes, path, change);
      cachedChanges = Collections.unmodifiableList(changes);
    } else {
      cachedChanges = null;
    }
    unsavedPaths.add(path);
    pathListener.accept(path);
  }

  private static void replaceInSortedList(
      List<PathChange> changes, String path, @Nullable PathChange change) {
    int index =
        Collections.binarySearch(
            changes,
            new PathChange(path, FileVersion.ABSENT, FileVersion.ABSENT),
            Comparator.comparing(PathChange::path));
    if (index >= 0) {
      changes.remove(index);
    }
    if (change != null && !change.isNoOp()) {
      changes.add(index >= 0 ? index : -index - 1, change);
    }
  }

  /** Stores all changes since the last call durably or, after a crash, none of them. */
  void save() throws IOException {
    appendedEntryCount += unsavedPaths.size();
    boolean appends = appendable && appendedEntryCount <= 2 * entries.size() + COMPACTION_SLACK;
    appendable = false;
    if (appends) {
      StageManifest.appendUpdate(
          stageDirectory,
          new StageManifest.ManifestUpdate(
              unsavedPaths.stream().filter(entries::containsKey).map(entries::get).toList(),
              unsavedPaths.stream().filter(path -> !entries.containsKey(path)).toList()));
    } else {
      new StageManifest(StageManifest.FORMAT, task, checkoutState, List.copyOf(entries.values()))
          .write(stageDirectory);
      appendedEntryCount = 0;
    }
    unsavedPaths.clear();
    appendable = true;
  }
}
