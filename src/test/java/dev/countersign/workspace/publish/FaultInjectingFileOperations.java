package dev.countersign.workspace.publish;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Injects a fault at {@code failingStep}, and tracks the unsynced writes that a power failure could
 * lose.
 */
final class FaultInjectingFileOperations extends PublishFileOperations {
  /** The type of the injected fault. */
  enum Fault {
    /** The step fails, and later steps succeed. */
    ONCE,
    /** The step fails, as does every later step that allocates space. */
    FULL,
    /** The process terminates at the step. */
    CRASH
  }

  /** Production code does not catch it, so no cleanup runs. */
  static final class SimulatedCrash extends Error {
    private static final long serialVersionUID = 1L;
  }

  private interface IoAction {
    void run() throws IOException;
  }

  /** The path that a write changed, and the action that reverts it. */
  private record UnsyncedWrite(Path path, IoAction reverse) {}

  private final int failingStep;
  private final Fault fault;
  private final List<UnsyncedWrite> unsynced = new ArrayList<>();
  private int stepCount;

  FaultInjectingFileOperations(int failingStep, Fault fault) {
    this.failingStep = failingStep;
    this.fault = fault;
  }

  boolean hasFailed() {
    return stepCount > failingStep;
  }

  /** Reverts the unsynced writes that match {@code lost}, newest first. */
  void simulatePowerFailure(Predicate<Path> lost) throws IOException {
    for (UnsyncedWrite step : unsynced.reversed()) {
      if (lost.test(step.path())) {
        step.reverse().run();
      }
    }
  }

  private void beginStep(boolean allocatesSpace) throws IOException {
    if (stepCount++ == failingStep || (hasFailed() && fault == Fault.FULL && allocatesSpace)) {
      if (fault == Fault.CRASH) {
        throw new SimulatedCrash();
      }
      throw new IOException("injected");
    }
  }

  @Override
  public void createFile(BlobStore blobs, FileVersion version, Path target) throws IOException {
    unsynced.add(new UnsyncedWrite(target, () -> FileTrees.deleteRecursively(target)));
    // A failed write leaves a partial file.
    Files.createFile(target);
    beginStep(true);
    Files.delete(target);
    blobs.restore(version, target);
  }

  @Override
  public void createFileFromTemplate(
      BlobStore blobs, FileVersion version, Path template, Path target) throws IOException {
    createFile(blobs, version, target);
  }

  @Override
  public void createDirectoryFromTemplate(Path template, Path directory) throws IOException {
    createDirectory(directory);
  }

  @Override
  public void move(Path from, Path to) throws IOException {
    beginStep(false);
    IoAction restoreTarget = createRestoreAction(to);
    super.move(from, to);
    unsynced.add(
        new UnsyncedWrite(
            to,
            () -> {
              Files.move(to, from);
              restoreTarget.run();
            }));
  }

  @Override
  public void delete(Path path) throws IOException {
    beginStep(false);
    unsynced.add(new UnsyncedWrite(path, createRestoreAction(path)));
    super.delete(path);
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    beginStep(true);
    super.createDirectory(directory);
    unsynced.add(new UnsyncedWrite(directory, () -> FileTrees.deleteRecursively(directory)));
  }

  @Override
  public void sync(Path directory) throws IOException {
    beginStep(false);
    // Entries of a durably deleted directory cannot reappear either.
    unsynced.removeIf(step ->
        directory.equals(step.path().getParent())
            || (step.path().startsWith(directory)
                && !Files.isDirectory(step.path().getParent(), NOFOLLOW_LINKS)));
  }

  private static IoAction createRestoreAction(Path path) throws IOException {
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      return () -> Files.createDirectory(path);
    }
    if (Files.isSymbolicLink(path)) {
      Path target = Files.readSymbolicLink(path);
      return () -> Files.createSymbolicLink(path, target);
    }
    if (!Files.exists(path)) {
      return () -> {};
    }
    byte[] bytes = Files.readAllBytes(path);
    int mode = FileTrees.getMode(path);
    return () -> FileTrees.setMode(Files.write(path, bytes), mode);
  }
}
