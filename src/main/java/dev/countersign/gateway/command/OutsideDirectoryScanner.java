package dev.countersign.gateway.command;

import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.OutputDirectories;
import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds what must stay hidden in a directory outside the workspace that commands may read: secrets,
 * git configuration, sockets and Countersign's data. Only directories that changed are listed
 * again.
 */
final class OutsideDirectoryScanner {
  /** A directory with more hidden entries is hidden as a whole, because each costs a mount. */
  private static final int MAX_HIDDEN_ENTRIES = 50;

  /** A change within this period of a listing may leave the directory's timestamp as it is. */
  private static final Duration TIMESTAMP_RESOLUTION = Duration.ofSeconds(2);

  private record Listing(FileTime changeTime, List<Path> hiddenPaths, List<Path> subdirectories) {}

  private final FileEffectAnalyzer fileAnalyzer;
  private final SecretRedactor redactor;
  private final Path workspaceRoot;
  private final Path dataDirectory;
  private final Map<Path, Listing> listings = new ConcurrentHashMap<>();

  OutsideDirectoryScanner(
      FileEffectAnalyzer fileAnalyzer, SecretRedactor redactor, Path dataDirectory) {
    this.fileAnalyzer = fileAnalyzer;
    this.redactor = redactor;
    this.workspaceRoot = fileAnalyzer.getView().getWorkspace().getRoot();
    this.dataDirectory = dataDirectory;
  }

  /** Returns the hidden paths up to {@code depth} levels below {@code directory}. */
  List<Path> listHiddenPaths(Path directory, int depth) throws IOException {
    if (!FileTrees.isDirectory(directory)) {
      return List.of();
    }
    Listing listing = getListing(directory);
    if (listing.hiddenPaths().size() > MAX_HIDDEN_ENTRIES && !workspaceRoot.startsWith(directory)) {
      return List.of(directory);
    }
    List<Path> hiddenPaths = new ArrayList<>(listing.hiddenPaths());
    for (Path subdirectory : depth > 1 ? listing.subdirectories() : List.<Path>of()) {
      // As in the workspace, installed packages are not searched for secrets.
      boolean installed =
          OutputDirectories.isDependencyDirectory(subdirectory.getFileName().toString());
      hiddenPaths.addAll(listHiddenPaths(subdirectory, installed ? 1 : depth - 1));
    }
    return List.copyOf(hiddenPaths);
  }

  private Listing getListing(Path directory) throws IOException {
    FileTime changeTime = FileStat.of(directory).changeTime();
    Listing cached = listings.get(directory);
    if (cached != null && cached.changeTime().equals(changeTime)) {
      return cached;
    }
    var listing = new Listing(changeTime, new ArrayList<>(), new ArrayList<>());
    boolean inGitDirectory = (directory + "/").contains("/.git/");
    boolean inHiddenDirectory = fileAnalyzer.isHidden(directory);
    for (Path entry : FileTrees.listEntriesOrEmpty(directory)) {
      BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
      if (attributes == null || attributes.isSymbolicLink() || entry.equals(workspaceRoot)) {
        continue;
      }
      // A tool may keep its programs below its credentials, as in ~/.docker/bin.
      boolean program =
          inHiddenDirectory && attributes.isRegularFile() && Files.isExecutable(entry);
      boolean secret =
          !inGitDirectory
              && !program
              && !workspaceRoot.startsWith(entry)
              && fileAnalyzer.isHidden(entry);
      if (secret && attributes.isRegularFile()) {
        // Git's history may contain the same values.
        redactor.registerFile(entry);
      }
      if (secret
          || attributes.isOther()
          || entry.equals(dataDirectory)
          || (attributes.isRegularFile() && GitConfigSanitizer.isConfigFile(entry))
          || (attributes.isDirectory()
              && !(Files.isReadable(entry) && Files.isExecutable(entry)))) {
        listing.hiddenPaths().add(entry);
      } else if (attributes.isDirectory() && !(inGitDirectory && entry.endsWith("objects"))) {
        listing.subdirectories().add(entry);
      }
    }
    if (changeTime.toInstant().plus(TIMESTAMP_RESOLUTION).isBefore(Instant.now())) {
      listings.put(directory, listing);
    }
    return listing;
  }
}
