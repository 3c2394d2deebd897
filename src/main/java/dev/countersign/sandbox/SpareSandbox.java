package dev.countersign.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * A read-only sandbox that is started ahead of its command, and waits for it on stdin. It is used
 * only where it equals a new sandbox: the arguments, the environment and the identity of every file
 * that its mounts have resolved must be unchanged.
 */
final class SpareSandbox implements Closeable {
  private record Fingerprint(
      List<String> commandLine, Map<String, String> environment, List<Object> fileIdentities) {}

  private record Spare(
      Fingerprint fingerprint, CompletableFuture<Optional<SupervisedProcess>> launch) {}

  /** Bubblewrap exits with the thread that started it, so that thread must outlive the command. */
  private @Nullable ExecutorService launcher;

  private @Nullable Spare spare;

  /** Returns a process for {@code spec}, and starts the next spare if {@code spec} allows one. */
  SupervisedProcess acquireProcess(ProcessSpec spec) throws IOException {
    if (spec.mountDependencies().isEmpty()) {
      return new SupervisedProcess(spec, false);
    }
    var fingerprint =
        new Fingerprint(
            spec.commandLine(), spec.environment(), readIdentities(spec.mountDependencies()));
    Spare previous = replaceSpare(fingerprint, spec);
    SupervisedProcess process = previous == null ? null : previous.launch().join().orElse(null);
    if (previous != null && process != null) {
      if (previous.fingerprint().equals(fingerprint) && process.getProcess().isAlive()) {
        return process;
      }
      process.discardProcess();
    }
    return new SupervisedProcess(spec, false);
  }

  private synchronized @Nullable Spare replaceSpare(Fingerprint fingerprint, ProcessSpec spec) {
    if (launcher == null) {
      launcher =
          Executors.newSingleThreadExecutor(
              Thread.ofPlatform().daemon().name("spare-sandbox").factory());
    }
    Spare previous = spare;
    spare =
        new Spare(fingerprint, CompletableFuture.supplyAsync(() -> launchProcess(spec), launcher));
    return previous;
  }

  private static Optional<SupervisedProcess> launchProcess(ProcessSpec spec) {
    try {
      return Optional.of(new SupervisedProcess(spec, false));
    } catch (IOException _) {
      // The next command starts its own process, and reports the error.
      return Optional.empty();
    }
  }

  /**
   * A mount pins a directory's inode number. A file's can be reused, so its change time is added.
   */
  private static List<Object> readIdentities(List<Path> paths) {
    List<Object> identities = new ArrayList<>();
    for (Path path : paths) {
      identities.add(Files.isSymbolicLink(path));
      try {
        identities.add(
            Files.exists(path)
                ? Files.readAttributes(
                    path, Files.isDirectory(path) ? "unix:dev,ino,mode" : "unix:dev,ino,ctime")
                : Map.of());
      } catch (IOException _) {
        // The file is being replaced, so this identity must match no other.
        identities.add(new Object());
      }
    }
    return identities;
  }

  @Override
  public synchronized void close() {
    if (spare != null) {
      spare.launch().join().ifPresent(SupervisedProcess::discardProcess);
      spare = null;
    }
    if (launcher != null) {
      launcher.shutdown();
      launcher = null;
    }
  }
}
