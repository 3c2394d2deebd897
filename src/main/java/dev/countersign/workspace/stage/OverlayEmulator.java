package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.HiddenFileMarker;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;

/**
 * Emulates an overlay mount with a copy. Before a command, the copy is synchronized with the
 * layers; afterwards, the changes are moved into the upper layer in overlayfs format. Every file is
 * compared, but only those that differ are copied.
 */
public final class OverlayEmulator {

  /** An entry before the command ran. {@code stat} is null for a directory. */
  private record BaselineEntry(@Nullable FileStat stat, Map<Path, BaselineEntry> entries) {}

  /** {@code paths} has the visible entry, followed by the lower directories that merge into it. */
  private record MergedEntry(boolean isDirectory, List<Path> paths) {}

  private final Thread callerThread = Thread.currentThread();
  private final Path tree;

  /** Exists while the tree may contain writes that were not collected. */
  private final Path inUseMarker;

  private final List<Path> layersTopFirst;
  private final OverlayLayer upper;
  private final Map<Path, byte[]> replacements = new HashMap<>();
  private final BaselineEntry baseline;

  /**
   * The creation time of each directory of the copy, which tells a recreated one from a mode
   * change.
   */
  private final Map<Path, FileTime> creationTimes = new ConcurrentHashMap<>();

  /**
   * Synchronizes the copy in {@code directory}, which no other process may be using.
   *
   * @param lower the layers under {@code upper}, lowest first
   * @param replacements the replacement content of relative paths that must not be copied, because
   *     a mount over them could be renamed away; a directory gets one entry with that content
   */
  public OverlayEmulator(
      Path directory, List<Path> lower, Path upper, Map<Path, byte[]> replacements)
      throws IOException {
    this.tree = directory.resolve("tree");
    this.inUseMarker = directory.resolve("in-use");
    this.layersTopFirst =
        Stream.concat(Stream.of(Files.createDirectories(upper)), lower.reversed().stream())
            .toList();
    this.upper = new OverlayLayer(upper, lower.getFirst());
    replacements.forEach((path, content) -> this.replacements.put(tree.resolve(path), content));
    if (Files.exists(inUseMarker)) {
      FileTrees.deleteRecursively(tree);
    }
    Files.createDirectories(tree);
    Files.writeString(inUseMarker, "");
    this.baseline = syncDirectory(tree, layersTopFirst);
  }

  /** Returns the directory that the command uses as the workspace. */
  public Path getTreeDirectory() {
    return tree;
  }

  private BaselineEntry syncDirectory(Path copy, List<Path> sources) throws IOException {
    FileTrees.grantOwnerAccess(copy);
    Map<Path, MergedEntry> expectedEntries = mergeEntries(sources);
    Set<Path> existingNames = new HashSet<>();
    for (Path existingEntry : FileTrees.listEntries(copy)) {
      if (expectedEntries.containsKey(existingEntry.getFileName())) {
        existingNames.add(existingEntry.getFileName());
      } else {
        FileTrees.deleteRecursively(existingEntry);
      }
    }
    Map<Path, BaselineEntry> entries = new ConcurrentHashMap<>();
    var failure = new AtomicReference<@Nullable IOException>();
    // Every task completes before a failure is thrown, so that none writes to the tree afterwards.
    StreamSupport.stream(expectedEntries.entrySet().spliterator(), SystemUtils.IS_OS_LINUX)
        .forEach(entry -> {
          try {
            if (callerThread.isInterrupted()) {
              throw new InterruptedIOException();
            }
            syncEntryIfReadable(
                    copy.resolve(entry.getKey()),
                    entry.getValue(),
                    existingNames.contains(entry.getKey()))
                .ifPresent(baselineEntry -> entries.put(entry.getKey(), baselineEntry));
          } catch (IOException e) {
            failure.set(e);
          }
        });
    IOException cause = failure.get();
    if (cause != null) {
      throw cause;
    }
    creationTimes.put(copy, FileTrees.stat(copy).orElseThrow().creationTime());
    return new BaselineEntry(null, entries);
  }

  private Optional<BaselineEntry> syncEntryIfReadable(
      Path target, MergedEntry source, boolean exists) throws IOException {
    try {
      return Optional.of(syncEntry(target, source, exists));
    } catch (NoSuchFileException | AccessDeniedException _) {
      // The source was deleted concurrently or is unreadable.
    } catch (IOException e) {
      if (!isLocked(source.paths().getFirst())) {
        throw e;
      }
    }
    FileTrees.deleteRecursively(target);
    return Optional.empty();
  }

  /** On Windows, an IDE or a build daemon can lock a file against reading. */
  private static boolean isLocked(Path source) {
    if (!SystemUtils.IS_OS_WINDOWS || !Files.isRegularFile(source)) {
      return false;
    }
    try {
      Files.copy(source, OutputStream.nullOutputStream());
      return false;
    } catch (IOException e) {
      return true;
    }
  }

  private BaselineEntry syncEntry(Path target, MergedEntry entry, boolean exists)
      throws IOException {
    Path source = entry.paths().getFirst();
    byte[] replacement = replacements.get(target);
    if (entry.isDirectory()) {
      if (!FileTrees.isDirectory(target)) {
        FileTrees.deleteRecursively(target);
        Files.createDirectory(target);
      }
      FileTrees.setMode(target, FileTrees.getMode(source) | 0700);
      BaselineEntry directory =
          syncDirectory(target, replacement != null ? List.of() : entry.paths());
      if (replacement != null && replacement.length > 0) {
        Path marker = Files.write(target.resolve(HiddenFileMarker.DIRECTORY_ENTRY), replacement);
        directory
            .entries()
            .put(marker.getFileName(), new BaselineEntry(FileStat.of(marker), Map.of()));
      }
      return directory;
    }
    // Where names are case-insensitive, another spelling may have created the target.
    if (exists || (!SystemUtils.IS_OS_LINUX && Files.exists(target, NOFOLLOW_LINKS))) {
      FileStat copyStat = FileStat.of(target);
      if (replacement == null && isUpToDate(copyStat, FileStat.of(source))) {
        return new BaselineEntry(copyStat, Map.of());
      }
      FileTrees.deleteRecursively(target);
    }
    if (replacement != null) {
      Files.write(target, replacement, StandardOpenOption.CREATE_NEW);
    } else {
      Files.copy(source, target, StandardCopyOption.COPY_ATTRIBUTES, NOFOLLOW_LINKS);
      if (SystemUtils.IS_OS_WINDOWS && !Files.isSymbolicLink(target)) {
        // On Windows a copy may inherit the change time, and would never be up to date.
        Files.setLastModifiedTime(target, Files.getLastModifiedTime(target));
      }
    }
    return new BaselineEntry(FileStat.of(target), Map.of());
  }

  /** The change times detect a write that preserved the size and modification time. */
  private static boolean isUpToDate(FileStat copyStat, FileStat sourceStat) {
    return copyStat.modificationTime().equals(sourceStat.modificationTime())
        && copyStat.size() == sourceStat.size()
        && copyStat.mode() == sourceStat.mode()
        && copyStat.changeTime().compareTo(sourceStat.changeTime()) > 0;
  }

  private Map<Path, MergedEntry> mergeEntries(List<Path> directories) throws IOException {
    Map<Path, MergedEntry> visibleEntries = new HashMap<>();
    Set<Path> maskedNames = new HashSet<>();
    for (Path directory : directories) {
      for (Path entry : FileTrees.listEntries(directory)) {
        Path name = entry.getFileName();
        BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
        if (attributes == null || maskedNames.contains(name)) {
          continue;
        }
        if (attributes.isDirectory()
            || (!attributes.isOther() && !visibleEntries.containsKey(name))) {
          visibleEntries
              .computeIfAbsent(
                  name, _ -> new MergedEntry(attributes.isDirectory(), new ArrayList<>()))
              .paths()
              .add(entry);
        }
        if (!attributes.isDirectory()
            || (!entry.startsWith(layersTopFirst.getLast())
                && Files.isReadable(entry)
                && OverlayMarkers.isOpaque(entry))) {
          maskedNames.add(name);
        }
      }
    }
    return visibleEntries;
  }

  /**
   * Moves the command's writes into the top layer. No process of the command may still be alive.
   */
  public void collectWrites() throws IOException {
    collectWrites(tree, baseline);
    Files.delete(inUseMarker);
  }

  private void collectWrites(Path copy, BaselineEntry before) throws IOException {
    FileTrees.grantOwnerAccess(copy);
    Set<Path> currentEntries = new LinkedHashSet<>(FileTrees.listEntries(copy));
    // Existence is also checked, because the file system may be case-insensitive.
    List<Path> deletedNames =
        before.entries().keySet().stream()
            .filter(name ->
                !currentEntries.contains(copy.resolve(name))
                    && Files.notExists(copy.resolve(name), NOFOLLOW_LINKS))
            .toList();
    for (Path entry : currentEntries) {

      BaselineEntry baselineEntry = before.entries().get(entry.getFileName());
      FileStat stat = FileStat.of(entry);
      boolean isDirectory = stat.isDirectory();
      if (baselineEntry != null && isDirectory && baselineEntry.stat() == null) {
        collectWrites(entry, baselineEntry);
        if (FileTrees.stat(entry).orElseThrow().creationTime().equals(creationTimes.get(entry))) {
          collectDirectoryMode(entry);
        }
      } else if (baselineEntry == null || isDirectory || !stat.equals(baselineEntry.stat())) {
        if (isDirectory) {
          FileTrees.grantOwnerAccess(entry);
        }
        upper.moveEntry(tree.relativize(entry), entry);
      }
    }
    for (Path name : deletedNames) {
      upper.createWhiteout(PortablePaths.of(tree.relativize(copy.resolve(name))));
    }
  }

  /**
   * Gives the upper directory the mode of {@code copy}, and creates it if the command changed that
   * mode.
   */
  private void collectDirectoryMode(Path copy) throws IOException {
    Path path = tree.relativize(copy);
    Optional<Path> source =
        layersTopFirst.stream()
            .map(layer -> layer.resolve(path))
            .filter(FileTrees::isDirectory)
            .findFirst();
    if (source.isPresent() && (FileTrees.getMode(source.get()) | 0700) != FileTrees.getMode(copy)) {
      Path target = upper.getDirectory().resolve(path);
      if (!FileTrees.isDirectory(target)) {
        Files.createDirectory(upper.prepareEntry(PortablePaths.of(path)));
      }
      FileTrees.setMode(target, FileTrees.getMode(copy));
    }
  }
}
