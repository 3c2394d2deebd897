package dev.countersign.task;

import dev.countersign.action.EnumNames;
import dev.countersign.action.RecordedChange;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.util.List;

/** Converts stage changes to the form that the history stores. */
public final class RecordedChanges {
  private RecordedChanges() {}

  public static List<RecordedChange> of(List<PathChange> changes) {
    return changes.stream()
        .map(change ->
            new RecordedChange(
                change.path(), toVersion(change.before()), toVersion(change.after())))
        .toList();
  }

  private static RecordedChange.Version toVersion(FileVersion version) {
    return new RecordedChange.Version(EnumNames.of(version.kind()), version.hash(), version.mode());
  }
}
