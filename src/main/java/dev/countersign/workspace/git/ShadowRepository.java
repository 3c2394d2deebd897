package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A temporary git directory with a copy of a repository's refs, reflogs and index. Countersign
 * writes its configuration, and it has no hooks, so git can safely read an agent's state in it.
 */
public final class ShadowRepository implements AutoCloseable {
  /** The entries of a git directory that store refs, reflogs and the index. */
  public static final Predicate<String> METADATA_NAMES =
      Pattern.compile("HEAD|refs|packed-refs|reftable|logs|index|sharedindex\\.\\w+")
          .asMatchPredicate();

  /** Other namespaces belong to one operation, or replace objects as {@code refs/replace} does. */
  private static final Pattern PUBLISHED_REF =
      Pattern.compile("(\\w+) (refs/(?:heads|tags|notes|remotes)/\\S+) ");

  private static final Pattern INDEX_ENTRY =
      Pattern.compile("\\G(\\d+ \\w+ \\d)\\t([^\\x00]*)\\x00(?:.*\\n){4}.*flags: (\\w+)\\n");
  private static final long INTENT_TO_ADD_FLAG = 1L << 29;
  private static final long SKIP_WORKTREE_FLAG = 1L << 30;

  private final GitProgram git;
  private final RepositoryLocation location;
  private final RepositoryFormat format;
  private final Path directory;
  private final Path commonDirectory;
  private final Path gitDirectory;
  private final Map<String, String> environment = new HashMap<>();

  /** The source of each copied file, by the path of its copy. */
  private final Map<Path, Path> copiedFiles = new HashMap<>();

  /**
   * Copies the repository at {@code location} as {@code source} shows it.
   *
   * @param objectStore a directory of verified objects, which supplements the real ones
   */
  public ShadowRepository(
      GitProgram git,
      RepositoryLocation location,
      RepositoryFormat format,
      FileSource source,
      Path objectStore)
      throws IOException {
    this.git = git;
    this.location = location;
    this.format = format;
    // The directory is beside the store, so that objects can be hard-linked into it.
    directory =
        Files.createTempDirectory(Files.createDirectories(objectStore).getParent(), "shadow");
    commonDirectory = directory.resolve("repository");
    boolean linked = !location.gitDirectory().equals(location.commonDirectory());
    gitDirectory = linked ? commonDirectory.resolve("worktrees/linked") : commonDirectory;
    Path realCommonDirectory = location.resolveCommonDirectory(git.workspaceRoot());
    try {
      for (String name : List.of("objects/info", "objects/pack", "refs")) {
        Files.createDirectories(commonDirectory.resolve(name));
      }
      copyFiles(source.listFiles(realCommonDirectory, METADATA_NAMES), commonDirectory);
      copyFiles(FileSource.REAL.listFiles(realCommonDirectory, "shallow"::equals), commonDirectory);
      if (linked) {
        copyFiles(
            source.listFiles(location.resolveGitDirectory(git.workspaceRoot()), METADATA_NAMES),
            gitDirectory);
        Files.writeString(Files.createDirectories(gitDirectory).resolve("commondir"), "../..\n");
      }
      Files.writeString(commonDirectory.resolve("config"), format.formatConfig());
      Files.writeString(
          commonDirectory.resolve("objects/info/alternates"),
          Stream.of(realCommonDirectory.resolve("objects"), objectStore)
              .filter(Files::isDirectory)
              .map(path -> PortablePaths.of(path) + "\n")
              .collect(joining()));
    } catch (IOException e) {
      close();
      throw e;
    }
    Path workTree = git.workspaceRoot().resolve(location.workTree());
    // Git needs the real work tree to detect racily clean entries when it rewrites the index.
    environment.putAll(
        Map.of(
            "GIT_DIR",
            gitDirectory.toString(),
            "GIT_WORK_TREE",
            (Files.isDirectory(workTree) ? workTree : directory).toString(),
            "HOME",
            directory.toString(),
            "GIT_CONFIG_NOSYSTEM",
            "1",
            "GIT_NO_REPLACE_OBJECTS",
            "1",
            "GIT_LITERAL_PATHSPECS",
            "1",
            "GIT_COMMITTER_NAME",
            "Countersign",
            "GIT_COMMITTER_EMAIL",
            ""));
    Optional.ofNullable(git.host().environment().get("SystemRoot"))
        .ifPresent(value -> environment.put("SystemRoot", value));
  }

  private void copyFiles(Map<String, Path> files, Path destination) throws IOException {
    for (Map.Entry<String, Path> file : files.entrySet()) {
      Path copy = destination.resolve(file.getKey());
      if (!file.getKey().endsWith(".lock")) {
        Files.createDirectories(requireNonNull(copy.getParent()));
        Files.copy(file.getValue(), copy, StandardCopyOption.COPY_ATTRIBUTES, NOFOLLOW_LINKS);
        copiedFiles.put(copy, file.getValue());
      }
    }
  }

  public boolean hasHead() {
    return Files.exists(gitDirectory.resolve(RepositoryState.HEAD));
  }

  /** Returns the refs and stashes, and the index if {@code includesIndex}. */
  public RepositoryState readState(boolean includesIndex) throws IOException {
    if (!hasHead()) {
      return RepositoryState.EMPTY;
    }
    Map<String, String> refs = new TreeMap<>();
    Map<String, String> stashes = new LinkedHashMap<>();
    for (String line :
        runGit("", "for-each-ref", "--format=%(objectname) %(refname) %(symref)")
            .lines()
            .toList()) {
      Matcher ref = PUBLISHED_REF.matcher(line);
      if (ref.matches()) {
        refs.put(ref.group(2), ref.group(1));
      } else if (line.endsWith(" refs/stash ")) {
        listStashes()
            .reversed()
            .forEach(stash -> stashes.put(stash[0], stash[1].isEmpty() ? "stash" : stash[1]));
      }
    }
    String branch = runGit("", "branch", "--show-current").strip();
    refs.put(
        RepositoryState.HEAD,
        branch.isEmpty()
            ? runGit("", "rev-parse", "--verify", "HEAD").strip()
            : RepositoryState.SYMBOLIC_PREFIX + "refs/heads/" + branch);
    Map<String, String> index = new LinkedHashMap<>();
    Set<String> skippedPaths = new HashSet<>();
    String listing = includesIndex ? runGit("", "ls-files", "--stage", "--debug", "-z") : "";
    Matcher entry = INDEX_ENTRY.matcher(listing);
    int parsedLength = 0;
    for (; entry.find(); parsedLength = entry.end()) {
      long flags = Long.parseLong(entry.group(3), 16);
      index.merge(
          entry.group(2),
          (flags & INTENT_TO_ADD_FLAG) != 0 ? RepositoryState.INTENT_TO_ADD : entry.group(1),
          (first, second) -> first + "\n" + second);
      if ((flags & SKIP_WORKTREE_FLAG) != 0) {
        skippedPaths.add(entry.group(2));
      }
    }
    if (parsedLength != listing.length()) {
      throw new IOException(
          "git ls-files --debug has an unknown output format: offset=" + parsedLength);
    }
    return new RepositoryState(refs, index, stashes, skippedPaths);
  }

  /** Returns the id and the subject of each stash, newest first. */
  List<String[]> listStashes() throws IOException {
    return runGit("", "log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--")
        .lines()
        .map(line -> line.split(" ", 2))
        .toList();
  }

  /** Applies {@code update} to this copy, whose state is {@code current}. */
  public void applyUpdate(RepositoryUpdate update, RepositoryState current, String reflogMessage)
      throws IOException {
    new ShadowUpdateApplier(this, format).applyUpdate(update, current, reflogMessage);
  }

  /** Returns the changes to the copied metadata, by workspace-relative path. */
  public List<PathChange> collectMetadataChanges(BlobStore blobs) throws IOException {
    Set<Path> files = new TreeSet<>(copiedFiles.keySet());
    for (Path parent : List.of(commonDirectory, gitDirectory)) {
      files.addAll(FileSource.REAL.listFiles(parent, METADATA_NAMES).values());
    }
    List<PathChange> changes = new ArrayList<>();
    for (Path file : files) {
      Path original = copiedFiles.get(file);
      if (original == null || Files.notExists(file) || Files.mismatch(original, file) >= 0) {
        FileVersion before = original == null ? FileVersion.ABSENT : blobs.capture(original);
        FileVersion after = blobs.capture(file);
        changes.add(
            new PathChange(
                toWorkspacePath(file),
                before,
                before.exists() && after.exists() ? after.withMode(before.mode()) : after));
      }
    }
    // A table must exist before tables.list names it, and a branch before HEAD names it.
    changes.sort(
        Comparator.comparingInt(change ->
            List.of("tables.list", "HEAD", "index")
                .indexOf(RelativePaths.getFileName(change.path()))));
    return changes;
  }

  /** Returns the change that creates the default configuration of a new repository. */
  public PathChange createConfigChange(BlobStore blobs) throws IOException {
    Path config = commonDirectory.resolve("config");
    return new PathChange(toWorkspacePath(config), FileVersion.ABSENT, blobs.capture(config));
  }

  String toWorkspacePath(Path file) {
    return file.startsWith(gitDirectory)
        ? location.gitDirectory() + "/" + PortablePaths.of(gitDirectory.relativize(file))
        : location.commonDirectory() + "/" + PortablePaths.of(commonDirectory.relativize(file));
  }

  Path getObjectDirectory() {
    return commonDirectory.resolve("objects");
  }

  /** Returns a directory for temporary files, which is deleted with this copy. */
  Path getTemporaryDirectory() {
    return directory;
  }

  String runGit(String input, String... arguments) throws IOException {
    return new String(Files.readAllBytes(runGitToFile(input.getBytes(UTF_8), arguments)), UTF_8);
  }

  /** Returns the file with git's output, which the next command overwrites. */
  Path runGitToFile(byte[] input, String... arguments) throws IOException {
    Path output = directory.resolve("output");
    git.runCommand(directory, environment, input, List.of(arguments), output);
    return output;
  }

  @Override
  public void close() throws IOException {
    FileTrees.deleteRecursively(directory);
  }

  Path getGitDirectory() {
    return gitDirectory;
  }
}
