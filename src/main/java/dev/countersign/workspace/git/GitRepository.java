package dev.countersign.workspace.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.util.FS;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the repository that contains the workspace, if any. It never compares the work tree through
 * git, so none of the repository's filters, hooks or file monitors run.
 */
public final class GitRepository {
  private static final Logger LOGGER = LoggerFactory.getLogger(GitRepository.class);
  private static final List<String> OPERATION_MARKERS =
      List.of("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD");

  private final Path root;
  private final Path home;
  private final @Nullable Repository repository;

  /** The workspace's path relative to the work tree root, with a trailing slash unless empty. */
  private final String prefix;

  /** Null if JGit cannot read the objects and refs, as in a SHA-256 repository. */
  private final @Nullable Repository readableRepository;

  private final @Nullable RepositoryStateCache stateCache;

  private @Nullable DirCache index;
  private volatile boolean indexIsReadable;

  public GitRepository(Path root, GitProgram git) throws IOException {
    ReadOnlySystemReader.install();
    this.root = root;
    this.home = git.host().home();
    Path workTreeRoot = root;
    while (workTreeRoot != null && !Files.exists(workTreeRoot.resolve(".git"))) {
      workTreeRoot = workTreeRoot.getParent();
    }
    repository =
        workTreeRoot == null
            ? null
            : new FileRepositoryBuilder().setWorkTree(workTreeRoot.toFile()).build();
    prefix =
        workTreeRoot == null || workTreeRoot.equals(root)
            ? ""
            : PortablePaths.of(workTreeRoot.relativize(root)) + "/";
    Path workspaceRoot = git.workspaceRoot();
    RepositoryFormat format =
        repository == null
            ? null
            : RepositoryFormat.read(repository.getCommonDirectory().toPath().resolve("config"));
    readableRepository = format == null || format.sha256() ? null : repository;
    stateCache =
        format == null || workTreeRoot == null
            ? null
            : RepositoryLocation.find(
                    workspaceRoot, PortablePaths.of(workspaceRoot.relativize(workTreeRoot)))
                .map(location -> new RepositoryStateCache(git, location, format))
                .orElse(null);
  }

  private RepositoryState readStateWithGit() throws IOException {
    return stateCache == null ? RepositoryState.EMPTY : stateCache.getState();
  }

  /** Initializes JGit, which is slow. Any thread may call it. */
  public static void preload() {
    ReadOnlySystemReader.install();
  }

  /**
   * If the workspace is a subdirectory of a work tree, returns that work tree and, for a linked
   * one, its repository.
   */
  public List<Path> listEnclosingDirectories() throws IOException {
    if (repository == null || prefix.isEmpty() || !repository.getObjectDatabase().exists()) {
      return List.of();
    }
    Path workTree = repository.getWorkTree().toPath().toRealPath();
    Path commonDirectory = repository.getCommonDirectory().toPath().toRealPath();
    return commonDirectory.startsWith(workTree)
        ? List.of(workTree)
        : List.of(workTree, commonDirectory);
  }

  public boolean isWorkTreeRoot() {
    return repository != null && prefix.isEmpty();
  }

  /**
   * Returns the directory with the objects and config, which is external for a linked work tree.
   */
  public Optional<Path> getCommonDirectory() throws IOException {
    return repository == null || !isWorkTreeRoot() || !repository.getObjectDatabase().exists()
        ? Optional.empty()
        : Optional.of(repository.getCommonDirectory().toPath().toRealPath());
  }

  /** Whether the index contains {@code path} or a descendant of it. */
  public boolean isTracked(String path) {
    DirCache entries = getIndex();
    return entries.findEntry(prefix + path) >= 0
        || entries.getEntriesWithin(prefix + path).length > 0;
  }

  /** Invalidates the cached index if the index file has changed. */
  public synchronized void refreshIndex() throws IOException {
    if (index != null && repository != null && (!indexIsReadable || index.isOutdated())) {
      index = null;
    }
  }

  private synchronized DirCache getIndex() {
    if (index == null) {
      try {
        index =
            readableRepository != null
                ? readIndex(readableRepository)
                : stateCache != null ? stateCache.buildPathIndex() : DirCache.newInCore();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return index;
  }

  private DirCache readIndex(Repository openRepository) {
    try {
      DirCache loadedIndex = DirCache.read(openRepository.getIndexFile(), FS.DETECTED);
      indexIsReadable = true;
      return loadedIndex;
    } catch (IOException unreadable) {
      // JGit reads neither split nor sparse indexes, so the HEAD tree is used instead.
      indexIsReadable = false;
      try (ObjectReader objects = openRepository.newObjectReader()) {
        ObjectId tree = openRepository.resolve(Constants.HEAD + "^{tree}");
        return tree == null ? DirCache.newInCore() : DirCache.read(objects, tree);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Requires the workspace to be in a repository. */
  public Path getIndexFile() throws IOException {
    return requireNonNull(repository).getIndexFile().toPath().toRealPath();
  }

  public Optional<String> resolveHead() throws IOException {
    return readableRepository == null
        ? readStateWithGit().resolveHead()
        : Optional.ofNullable(readableRepository.resolve(Constants.HEAD)).map(ObjectId::name);
  }

  /** Whether {@code name} is a tag, a local branch or a remote-tracking branch. */
  public boolean hasBranchOrTag(String name) throws IOException {
    if (repository == null || !Repository.isValidRefName(Constants.R_HEADS + name)) {
      return false;
    }
    if (readableRepository == null) {
      return readStateWithGit().refs().keySet().stream()
          .anyMatch(
              ref -> ref.matches("refs/(heads|tags|remotes(/[^/]+)?)/" + Pattern.quote(name)));
    }
    for (String remote : repository.getRemoteNames()) {
      if (repository.exactRef(Constants.R_REMOTES + remote + "/" + name) != null) {
        return true;
      }
    }
    return repository.findRef(name) != null;
  }

  public String getBranch() throws IOException {
    return readableRepository == null
        ? readStateWithGit()
            .refs()
            .getOrDefault(Constants.HEAD, "")
            .replace(RepositoryState.SYMBOLIC_PREFIX + Constants.R_HEADS, "")
        : requireNonNullElse(readableRepository.getBranch(), "");
  }

  /**
   * Returns the branch and any merge or rebase in progress. A stage is valid for one such state.
   */
  public String getCheckoutState() throws IOException {
    Repository openRepository = repository;
    return openRepository == null
        ? ""
        : getBranch()
            + OPERATION_MARKERS.stream()
                .filter(name -> new File(openRepository.getDirectory(), name).exists())
                .map(name -> " (" + name + ")")
                .collect(joining());
  }

  /** Returns each remote's default branch and the conventional default branch names. */
  public Set<String> getDefaultBranches() throws IOException {
    Set<String> names = new HashSet<>(List.of("main", "master", "trunk"));
    getConfigValue("init", null, "defaultBranch").ifPresent(names::add);
    if (repository != null) {
      for (String remote : repository.getRemoteNames()) {
        Path headFile =
            repository
                .getCommonDirectory()
                .toPath()
                .resolve(Constants.R_REMOTES + remote + "/HEAD");
        if (readableRepository == null && Files.isRegularFile(headFile)) {
          names.add(
              Files.readString(headFile)
                  .strip()
                  .replace(
                      RepositoryState.SYMBOLIC_PREFIX + Constants.R_REMOTES + remote + "/", ""));
        }
        Ref head =
            readableRepository == null
                ? null
                : readableRepository.exactRef(Constants.R_REMOTES + remote + "/HEAD");
        if (head != null && head.isSymbolic()) {
          names.add(head.getTarget().getName().replace(Constants.R_REMOTES + remote + "/", ""));
        }
      }
    }
    return names;
  }

  /** Looks in the repository's config, then in the user's global config. */
  public Optional<String> getConfigValue(String section, @Nullable String subsection, String name) {
    return Optional.ofNullable(
            repository == null ? null : repository.getConfig().getString(section, subsection, name))
        .or(() ->
            Stream.of(".gitconfig", ".config/git/config")
                .flatMap(file ->
                    Stream.ofNullable(
                        readConfig(home.resolve(file)).getString(section, subsection, name)))
                .findFirst());
  }

  static Config readConfig(Path file) {
    var config = new Config();
    try {
      config.fromText(Files.readString(file));
    } catch (IOException | ConfigInvalidException e) {
      // The file is missing or invalid, so git's defaults apply.
      LOGGER.debug("Reading a git configuration file failed", e);
    }
    return config;
  }

  /**
   * Returns the ignore files outside the workspace, nearest first, each with the workspace's path
   * relative to its base directory.
   */
  public Map<Path, String> getOuterIgnoreFiles() {
    Map<Path, String> files = new LinkedHashMap<>();
    if (repository != null) {
      Path workTreeRoot = repository.getWorkTree().toPath();
      for (Path directory = root.getParent();
          directory != null && directory.startsWith(workTreeRoot);
          directory = directory.getParent()) {
        files.put(
            directory.resolve(".gitignore"), PortablePaths.of(directory.relativize(root)) + "/");
      }
      files.put(repository.getCommonDirectory().toPath().resolve("info/exclude"), prefix);
      files.put(
          home.resolve(
              getConfigValue("core", null, "excludesFile")
                  .orElse(".config/git/ignore")
                  .replaceFirst("^~/", "")),
          prefix);
    }
    return files;
  }

  public GitIndexSnapshot createIndexSnapshot() throws IOException {
    DirCache entries = getIndex();
    boolean hasSparseIndex =
        !indexIsReadable
            && FileTrees.stat(getCommonDirectory().orElse(root).resolve("info/sparse-checkout"))
                .isPresent();
    return new GitIndexSnapshot(
        readableRepository,
        entries,
        prefix,
        hasSparseIndex ? readStateWithGit().skippedPaths() : Set.of());
  }

  public static ObjectId computeBlobId(Path file) throws IOException {
    try (InputStream bytes = Files.newInputStream(file);
        var hasher = new ObjectInserter.Formatter()) {
      return hasher.idFor(Constants.OBJ_BLOB, Files.size(file), bytes);
    }
  }

  public GitObjects getObjects() {
    return new GitObjects(readableRepository, prefix, this::getIndex);
  }

  /**
   * Returns the tracked files whose content differs from HEAD. CRLF conversion is accounted for;
   * other filters can only cause false positives.
   */
  public List<String> listUncommittedPaths() throws IOException {
    List<String> paths = new ArrayList<>();
    if (repository == null) {
      return paths;
    }
    refreshIndex();
    for (DirCacheEntry entry : getIndex().getEntriesWithin(prefix)) {
      String path = entry.getPathString().substring(prefix.length());
      Path file = root.resolve(path);
      if (Files.isRegularFile(file, NOFOLLOW_LINKS)
          && (readableRepository == null
              || !computeBlobId(file)
                  .equals(readableRepository.resolve(Constants.HEAD + ":" + entry.getPathString())))
          && !((entry.isSmudged() || entry.getLength() == Files.size(file))
              && getObjects().isCommitted(path, file))) {
        paths.add(path);
      }
    }
    return paths;
  }

  public int countRemotes() {
    return repository == null ? 0 : repository.getRemoteNames().size();
  }

  public String toRepositoryPath(String path) {
    return prefix + path;
  }

  /** Whether HEAD is at the commit of {@code branch}, with no merge or rebase in progress. */
  public boolean isAtBranchTip(String branch) throws IOException {
    return getCheckoutState().equals(getBranch())
        && resolveHead().isPresent()
        && resolveHead().get().equals(readStateWithGit().refs().get(Constants.R_HEADS + branch));
  }

  public boolean usesLargeFileStorage() {
    return repository != null && new File(repository.getCommonDirectory(), "lfs").isDirectory();
  }
}
