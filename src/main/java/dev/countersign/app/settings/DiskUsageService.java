package dev.countersign.app.settings;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.SessionEvent;
import dev.countersign.platform.DataDirectory;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StoredStage;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/**
 * Measures the data directory by category, and deletes a category on request. It never deletes the
 * history, the backups, or anything that a task has locked. Every method blocks.
 */
public record DiskUsageService(DataDirectory data, HistoryStore history) {
  /** Journals and conversations that were written within this time are never deleted. */
  public static final Duration RETENTION = Duration.ofDays(30);

  /** A kind of stored data. */
  public enum Category {
    CACHES,
    JOURNALS,
    CONVERSATIONS,
    DISCARDED_STAGES,
    KEPT_STAGES,
    HISTORY
  }

  /** The sum of a category's file sizes, and the part that a clean-up would delete now. */
  public record Usage(long totalBytes, long removableBytes) {}

  /** Receives a removable path while the lock that protects it is held. */
  private interface PathConsumer {
    void accept(Path path, Optional<DirectoryLock> ownLock) throws IOException;
  }

  public Map<Category, Usage> measureUsage() throws IOException {
    Map<Category, Usage> usages = new EnumMap<>(Category.class);
    for (Category category : Category.values()) {
      // Sizes are summed after the locks are released, so that no task has to wait.
      Set<Path> removablePaths = new HashSet<>();
      visitRemovable(category, (path, _) -> removablePaths.add(path));
      long totalBytes = 0;
      long removableBytes = 0;
      for (Path path : listPaths(category)) {
        long byteCount = sumFileSizes(path);
        totalBytes += byteCount;
        removableBytes += removablePaths.contains(path) ? byteCount : 0;
      }
      usages.put(category, new Usage(totalBytes, removableBytes));
    }
    return usages;
  }

  public void deleteRemovable(Category category) throws IOException {
    visitRemovable(
        category,
        (path, ownLock) -> {
          if (category == Category.KEPT_STAGES) {
            recordDiscard(new StoredStage(path));
          }
          if (ownLock.isPresent()) {
            ownLock.get().deleteDirectory();
          } else {
            FileTrees.deleteRecursively(path);
          }
        });
  }

  /** Returns the paths of {@code category}, each of which is deleted whole or not at all. */
  private List<Path> listPaths(Category category) throws IOException {
    return switch (category) {
      case CACHES -> FileTrees.listEntriesOrEmpty(data.getCachesDirectory());
      case CONVERSATIONS -> FileTrees.listEntriesOrEmpty(data.getConversationsDirectory());
      case JOURNALS -> {
        List<Path> journals = new ArrayList<>();
        for (Path directory : FileTrees.listEntriesOrEmpty(data.getJournalsDirectory())) {
          journals.addAll(FileTrees.listEntriesOrEmpty(directory));
        }
        yield journals;
      }
      case DISCARDED_STAGES, KEPT_STAGES ->
          listStages().stream()
              .filter(stage -> matchesCategory(stage, category))
              .map(StoredStage::directory)
              .toList();
      case HISTORY ->
          List.of(
              requireNonNull(data.getDatabaseFile().getParent()),
              data.getBackupsDirectory(),
              requireNonNull(data.getLogFile().getParent()));
    };
  }

  private void visitRemovable(Category category, PathConsumer consumer) throws IOException {
    switch (category) {
      case CACHES -> visitCaches(consumer);
      case JOURNALS -> visitJournals(consumer);
      case CONVERSATIONS -> visitConversations(consumer);
      case DISCARDED_STAGES, KEPT_STAGES -> {
        for (StoredStage stage : listStages()) {
          // Without a readable manifest, the stage is being created or is from a later release.
          if (stage.findChangedPaths().isPresent()) {
            visitIfUnlocked(
                stage.directory(),
                (path, lock) -> {
                  if (matchesCategory(stage, category)) {
                    consumer.accept(path, lock);
                  }
                });
          }
        }
      }
      case HISTORY -> {}
    }
  }

  /** A sandbox locks its numbered cache. The others are in use while their workspace has a task. */
  private void visitCaches(PathConsumer consumer) throws IOException {
    Set<String> activeWorkspaceIds = new HashSet<>();
    for (StoredStage stage : listStages()) {
      if (stage.findChangedPaths().isEmpty() || !visitIfUnlocked(stage.directory(), (_, _) -> {})) {
        activeWorkspaceIds.add(stage.getWorkspaceId());
      }
    }
    for (Path cache : listPaths(Category.CACHES)) {
      if (data.isWorkspaceCache(cache)
          && (cache.getFileName().toString().matches("\\p{XDigit}+-[0-9]+")
              || activeWorkspaceIds.stream().noneMatch(id -> data.isWorkspaceCache(cache, id)))) {
        visitIfUnlocked(cache, consumer);
      }
    }
  }

  /**
   * Visits the oldest journals first, because a gap in their numbers would end the undo history.
   */
  private void visitJournals(PathConsumer consumer) throws IOException {
    for (Path directory : FileTrees.listEntriesOrEmpty(data.getJournalsDirectory())) {
      visitIfUnlocked(
          directory,
          (_, _) -> {
            List<Path> journals =
                FileTrees.listEntries(directory).stream()
                    .filter(entry -> entry.getFileName().toString().matches("[0-9]{1,9}"))
                    .sorted(
                        Comparator.comparingInt(
                            entry -> Integer.parseInt(entry.getFileName().toString())))
                    .toList();
            // The newest journal determines the next number.
            for (int index = 0;
                index < journals.size() - 1 && isExpired(journals.get(index));
                index++) {
              consumer.accept(journals.get(index), Optional.empty());
            }
          });
    }
  }

  /** A conversation is named after its task, which has a stage while it is open or unpublished. */
  private void visitConversations(PathConsumer consumer) throws IOException {
    Set<String> stageIds =
        listStages().stream().map(StoredStage::getId).collect(Collectors.toSet());
    for (Path file : listPaths(Category.CONVERSATIONS)) {
      if (file.toString().endsWith(".jsonl")
          && !stageIds.contains(StringUtils.substringBeforeLast(file.getFileName().toString(), "-"))
          && isExpired(file)) {
        consumer.accept(file, Optional.empty());
      }
    }
  }

  /** Returns false if {@code directory} is locked or no longer exists. */
  private static boolean visitIfUnlocked(Path directory, PathConsumer consumer) throws IOException {
    try (DirectoryLock lock =
        FileTrees.isDirectory(directory)
            ? DirectoryLock.tryAcquire(directory).orElse(null)
            : null) {
      if (lock != null) {
        consumer.accept(directory, Optional.of(lock));
      }
      return lock != null;
    }
  }

  /** Without this entry, a continued task would assume that its changes are still staged. */
  private void recordDiscard(StoredStage stage) {
    history.listTaskEntries(stage.getId()).stream()
        .findFirst()
        .ifPresent(entry ->
            history
                .createWriter(Path.of(entry.workspace()), stage.getId(), UnaryOperator.identity())
                .recordDurably(
                    new SessionEvent.StageDiscarded(stage.findChangedPaths().orElse(List.of()))));
  }

  private List<StoredStage> listStages() throws IOException {
    return StoredStage.listAll(data.getStagesDirectory());
  }

  private static boolean matchesCategory(StoredStage stage, Category category) {
    return stage.isDiscarded() == (category == Category.DISCARDED_STAGES);
  }

  private static boolean isExpired(Path path) throws IOException {
    return Files.getLastModifiedTime(path).toInstant().isBefore(Instant.now().minus(RETENTION));
  }

  /** Skips what is unreadable, such as an overlay's work directory, or is deleted meanwhile. */
  private static long sumFileSizes(Path root) throws IOException {
    var byteCount = new AtomicLong();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            byteCount.addAndGet(attributes.size());
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure) {
            return FileVisitResult.CONTINUE;
          }
        });
    return byteCount.get();
  }
}
