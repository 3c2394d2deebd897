package dev.countersign.workspace;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A parallel breadth-first directory traversal with a deterministic result order. */
public final class ParallelTreeWalker {
  /** Large enough to use all cores, and small enough that early termination wastes little work. */
  private static final int BATCH_SIZE = 256;

  /** Visits one directory on any thread, and adds the subdirectories to visit next. */
  public interface DirectoryVisitor<F, R> {
    R visit(F directory, List<F> subdirectories) throws IOException;
  }

  /** Receives each result on the caller's thread, and returns whether to continue. */
  public interface ResultConsumer<R> {
    boolean accept(R result) throws IOException;
  }

  /** A function that may throw {@link IOException} and may run on any thread. */
  public interface IoFunction<T, R> {
    R apply(T item) throws IOException;
  }

  private ParallelTreeWalker() {}

  public static <F, R> void walkTree(
      F start, DirectoryVisitor<F, R> visitor, ResultConsumer<R> consumer) throws IOException {
    record VisitResult<G, S>(S result, List<G> subdirectories) {}
    Deque<F> pending = new ArrayDeque<>(List.of(start));
    while (!pending.isEmpty()) {
      List<F> batch = new ArrayList<>();
      while (batch.size() < BATCH_SIZE && !pending.isEmpty()) {
        batch.add(pending.removeFirst());
      }
      for (VisitResult<F, R> visited :
          mapInParallel(
              batch,
              directory -> {
                List<F> subdirectories = new ArrayList<>();
                return new VisitResult<F, R>(
                    visitor.visit(directory, subdirectories), subdirectories);
              })) {
        if (!consumer.accept(visited.result())) {
          return;
        }
        pending.addAll(visited.subdirectories());
      }
    }
  }

  /** Returns the results in the order of {@code items}. */
  public static <T, R> List<R> mapInParallel(List<T> items, IoFunction<T, R> function)
      throws IOException {
    try {
      return items.parallelStream()
          .map(item -> {
            try {
              return function.apply(item);
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          })
          .toList();
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }
}
