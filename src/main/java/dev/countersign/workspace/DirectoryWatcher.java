package dev.countersign.workspace;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.SystemUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects in constant time that no watched directory has gained or lost an entry. When uncertain,
 * it reports a change.
 */
public final class DirectoryWatcher implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(DirectoryWatcher.class);

  /** inotify does not report changes that another host makes to a network file system. */
  private static final Set<String> LOCAL_FILE_SYSTEMS =
      Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "tmpfs");

  private static final long POLL_TIMEOUT_SECONDS = 1;

  private final WatchService service;
  private final boolean reportsWrites;
  private final Object device;
  private final Path marker;
  private final WatchKey markerKey;
  private final Map<Object, WatchKey> keysByInode = new ConcurrentHashMap<>();
  private volatile boolean reliable = true;

  private DirectoryWatcher(Path root, Path markerDirectory, boolean reportsWrites)
      throws IOException {
    this.reportsWrites = reportsWrites;
    device = Files.getAttribute(root, "unix:dev");
    marker = Files.createDirectories(markerDirectory).resolve("marker");
    service = root.getFileSystem().newWatchService();
    try {
      markerKey = register(markerDirectory, /* includesWrites= */ false);
    } catch (IOException e) {
      service.close();
      throw e;
    }
  }

  /**
   * Returns empty if watching is unsupported. Nothing else may write to {@code markerDirectory}.
   *
   * @param reportsWrites whether a change to an entry's content or attributes is an event too
   */
  public static Optional<DirectoryWatcher> open(
      Path root, Path markerDirectory, boolean reportsWrites) {
    try {
      return SystemUtils.IS_OS_LINUX && LOCAL_FILE_SYSTEMS.contains(Files.getFileStore(root).type())
          ? Optional.of(new DirectoryWatcher(root, markerDirectory, reportsWrites))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** Must be called before {@code directory} is listed. */
  public void watchDirectory(Path directory) throws IOException {
    if (!reliable) {
      return;
    }
    try {
      Map<String, Object> identity =
          Files.readAttributes(directory, "unix:dev,ino", NOFOLLOW_LINKS);
      WatchKey existingKey = keysByInode.get(identity.get("ino"));
      if (!device.equals(identity.get("dev"))) {
        close();
      } else if (existingKey == null || !existingKey.isValid()) {
        keysByInode.put(requireNonNull(identity.get("ino")), register(directory, reportsWrites));
      }
    } catch (NoSuchFileException | NotDirectoryException | ClosedWatchServiceException e) {
      // The parent's watch reports the removal, or the watcher was closed concurrently.
      // Not logged: this is normal control flow.
    } catch (IOException e) {
      // The user's inotify watches may be exhausted, so release them for other programs.
      close();
    }
  }

  private WatchKey register(Path directory, boolean includesWrites) throws IOException {
    return includesWrites
        ? directory.register(service, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY)
        : directory.register(service, ENTRY_CREATE, ENTRY_DELETE);
  }

  /**
   * Whether no event occurred since the last call. Events are asynchronous but ordered, so it
   * triggers a marker event and waits for it.
   */
  public boolean pollUnchanged() throws IOException {
    if (!reliable) {
      return false;
    }
    boolean unchanged = true;
    try {
      if (!Files.deleteIfExists(marker)) {
        Files.createFile(marker);
      }
      for (WatchKey key; (key = service.poll(POLL_TIMEOUT_SECONDS, TimeUnit.SECONDS)) != null; ) {
        boolean overflowed =
            key.pollEvents().stream()
                .anyMatch(event -> event.kind().equals(StandardWatchEventKinds.OVERFLOW));
        key.reset();
        if (overflowed && key.equals(markerKey)) {
          break;
        }
        if (key.equals(markerKey)) {
          return unchanged;
        }
        unchanged = false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IOException | ClosedWatchServiceException e) {
      // The watcher is closed below.
      LOGGER.debug("Watching a directory failed", e);
    }
    // A delayed marker event would be mistaken for the next one.
    close();
    return false;
  }

  @Override
  public void close() throws IOException {
    reliable = false;
    service.close();
  }
}
