package dev.countersign.approval;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.diff.TestWeakeningDetector;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.GitObjects;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Creates {@link FileChange} descriptions, with notes on what a line diff omits. */
public final class FileChangeFactory {
  public static final String DISCARDS_WORK = "Discards uncommitted work of yours";

  private final Stage stage;
  private Map<PathChange, FileChange> cache = new HashMap<>();

  public FileChangeFactory(Stage stage) {
    this.stage = stage;
  }

  /** Describes {@code changes}, reusing the results of the previous call. */
  public List<FileChange> of(List<PathChange> changes) throws IOException {
    Map<PathChange, FileChange> described = new LinkedHashMap<>();
    for (PathChange change : changes) {
      FileChange cached = cache.get(change);
      described.put(change, cached == null ? of(change) : cached);
    }
    cache = described;
    return List.copyOf(described.values());
  }

  public FileChange of(PathChange change) throws IOException {
    List<String> stageNotes = new ArrayList<>(LossNotes.describeStagedLoss(stage, change));
    if (losesUncommittedWork(change)) {
      stageNotes.add(DISCARDS_WORK);
    }
    return describeChange(change, stage.getBlobStore(), stageNotes);
  }

  /** Describes a change that is not on a stage. */
  public static FileChange describeUnstaged(PathChange change, BlobStore blobs) throws IOException {
    return describeChange(change, blobs, List.of());
  }

  /** Returns the blob file of {@code version}, or null if it has no content. */
  public static @Nullable Path findBlobFile(FileVersion version, BlobStore blobs) {
    return version.hash().isEmpty() ? null : blobs.getBlobPath(version);
  }

  /** Returns whether {@code change} still produces the content in {@code described}. */
  public static boolean isUpToDate(FileChange described, PathChange change, BlobStore blobs) {
    return Objects.equals(described.after(), findBlobFile(change.after(), blobs));
  }

  private static FileChange describeChange(
      PathChange change, BlobStore blobs, List<String> stageNotes) throws IOException {
    Path before = findBlobFile(change.before(), blobs);
    Path after = findBlobFile(change.after(), blobs);
    List<String> notes = new ArrayList<>();
    if (change.after().kind() == FileVersion.Kind.LINK) {
      notes.add("A symbolic link to " + Files.readString(requireNonNull(after)));
    } else if (change.after().exists()
        && change.before().kind() == FileVersion.Kind.FILE
        && change.before().mode() != change.after().mode()) {
      notes.add("Mode %o becomes %o".formatted(change.before().mode(), change.after().mode()));
    } else if (change.before().kind() != FileVersion.Kind.FILE && change.after().isExecutable()) {
      notes.add("Executable");
    }
    notes.addAll(stageNotes);
    return compareFiles(
        change.path(),
        before,
        after,
        change.before().toGitMode(),
        change.after().toGitMode(),
        notes);
  }

  /**
   * Describes the change from {@code before} to {@code after}; null means that the file is absent.
   */
  public static FileChange compareFiles(
      String path,
      @Nullable Path before,
      @Nullable Path after,
      int modeBefore,
      int modeAfter,
      List<String> extraNotes)
      throws IOException {
    LineDiff diff = LineDiff.of(before, after);
    List<String> notes = new ArrayList<>(diff.describeInvisibleChange().stream().toList());
    notes.addAll(extraNotes);
    if (before != null && after != null) {
      notes.addAll(LossNotes.describeContentLoss(before, after, diff));
    }
    notes.addAll(TestWeakeningDetector.detectWeakening(path, before, after));
    FileChange.Status status =
        before == null
            ? FileChange.Status.ADDED
            : after == null ? FileChange.Status.DELETED : FileChange.Status.MODIFIED;
    return new FileChange(
        path,
        status,
        diff.countAddedLines(),
        diff.countRemovedLines(),
        notes,
        before,
        after,
        modeBefore,
        modeAfter);
  }

  /**
   * Returns whether {@code change} deletes an uncommitted file version or reverts it to the
   * committed one.
   */
  private boolean losesUncommittedWork(PathChange change) throws IOException {
    Path realPath = stage.getWorkspace().getRoot().resolve(change.path());
    if (change.before().kind() != FileVersion.Kind.FILE
        || Path.of(change.path()).isAbsolute()
        || stage.getWorkspace().getRepository().resolveHead().isEmpty()
        || !FileVersion.of(realPath).equals(change.before())) {
      return false;
    }
    GitObjects git = stage.getWorkspace().getRepository().getObjects();
    return !git.isCommitted(change.path(), realPath)
        && (!change.after().exists()
            || git.isCommitted(change.path(), stage.getBlobStore().getBlobPath(change.after())));
  }
}
