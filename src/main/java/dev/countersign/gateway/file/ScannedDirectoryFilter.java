package dev.countersign.gateway.file;

import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.regex.RegexPrefilter;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The fast path of a search. It takes a directory's entries from the workspace scan, and drops the
 * text files that cannot match with one open and one read each. It never decides that a file is
 * searched: every entry that it retains goes through the same checks as without it.
 */
final class ScannedDirectoryFilter {
  private static final int BUFFER_BYTES = 256 * 1024;
  private static final ThreadLocal<byte[]> BUFFER =
      ThreadLocal.withInitial(() -> new byte[BUFFER_BYTES]);

  private final WorkspaceView view;
  private final WorkspaceScanner scanner;
  private final RegexPrefilter prefilter;
  private final Set<String> hiddenPaths;
  private final long maxFileBytes;

  ScannedDirectoryFilter(
      WorkspaceView view,
      WorkspaceScanner scanner,
      RegexPrefilter prefilter,
      Set<String> hiddenPaths,
      long maxFileBytes) {
    this.view = view;
    this.scanner = scanner;
    this.prefilter = prefilter;
    this.hiddenPaths = hiddenPaths;
    this.maxFileBytes = Math.min(maxFileBytes, BUFFER_BYTES - 1);
  }

  /** Returns empty if the stage modifies {@code directory}, or it has changed since the scan. */
  Optional<List<WorkspaceView.ViewEntry>> filterDirectory(WorkspaceView.ViewEntry directory)
      throws IOException {
    Optional<WorkspaceScanner.CurrentListing> listing =
        view.isUnmodified(directory)
            ? scanner.findCurrentListing(
                view.getWorkspace().relativize(directory.path()).orElseThrow())
            : Optional.empty();
    if (listing.isEmpty()) {
      return Optional.empty();
    }
    List<Path> retained = new ArrayList<>(listing.get().otherEntries());
    Path root = view.getWorkspace().getRoot();
    String prefix = root + File.separator;
    for (WorkspaceScanner.ScannedFile file : listing.get().files()) {
      if (hiddenPaths.contains(file.path())
          || !isTextWithoutMatch(prefix + file.path(), file.size())) {
        retained.add(root.resolve(file.path()));
      }
    }
    retained.sort(null);
    List<WorkspaceView.ViewEntry> entries = new ArrayList<>();
    for (Path path : retained) {
      WorkspaceView.findEntry(path, path).ifPresent(entries::add);
    }
    return Optional.of(entries);
  }

  private boolean isTextWithoutMatch(String file, long scannedSize) {
    if (scannedSize > maxFileBytes) {
      return false;
    }
    byte[] buffer = BUFFER.get();
    int length;
    try (var bytes = new FileInputStream(file)) {
      // The request exceeds the scanned size, so a result of that size means the end of the file.
      length = Math.max(0, bytes.read(buffer, 0, (int) scannedSize + 1));
    } catch (IOException e) {
      // Not logged: the search reads the file again, and reports it as unreadable.
      return false;
    }
    // 0xfe and 0xff begin the byte-order marks of UTF-16.
    return length == scannedSize
        && (length == 0 || ((buffer[0] & 0xfe) != 0xfe && !prefilter.mayMatch(buffer, length)));
  }
}
