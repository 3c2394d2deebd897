package dev.countersign.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.git.GitRepository;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.FastIgnoreRule;
import org.eclipse.jgit.ignore.IgnoreNode;

/**
 * The real workspace's ignore rules. Each file is read once, and a staged version applies only to
 * new directories.
 */
public final class IgnoreRules {
  /**
   * One ignore file. A path is matched after removing {@code stripLength} characters and prepending
   * {@code prefix}.
   */
  private record IgnoreFile(IgnoreNode rules, String prefix, int stripLength) {}

  /** The ignore files that apply in a directory, nearest first. */
  private record DirectoryRules(boolean ignored, List<IgnoreFile> sources) {}

  private static final String ARBITRARY_FILE_NAME = "countersign-probe";
  private static final int MAX_EXAMINED_CHILDREN = 500;

  /** The rules of a staged ignore file, which apply while {@code isStaged} is true. */
  private record StagedIgnoreFile(DirectoryRules rules, BooleanSupplier isStaged) {}

  private final Map<String, StagedIgnoreFile> stagedIgnoreFiles = new ConcurrentHashMap<>();
  private final Path root;
  private final Map<String, Boolean> repositoryParents = new ConcurrentHashMap<>();
  private final GitRepository git;
  private final GitProgram gitProgram;
  private final Map<String, Optional<GitRepository>> nestedRepositories = new ConcurrentHashMap<>();
  private final Map<String, DirectoryRules> rulesByDirectory = new ConcurrentHashMap<>();

  private final Set<String> newBuildFiles = ConcurrentHashMap.newKeySet();

  IgnoreRules(Path root, GitProgram gitProgram, GitRepository git) {
    this.gitProgram = gitProgram;
    this.root = root;
    this.git = git;
  }

  public boolean isIgnored(String path, boolean isDirectory) {
    return matchesRealRules(path, isDirectory)
        || (!stagedIgnoreFiles.isEmpty() && isInNewIgnoredDirectory(path, isDirectory));
  }

  private boolean matchesRealRules(String path, boolean isDirectory) {
    return isDirectory
        ? getDirectoryRules(path).ignored()
        : matchRules(getDirectoryRules(RelativePaths.getParent(path)), path, false).orElse(false);
  }

  /** Whether {@code path} is in an ignored directory of build output or installed dependencies. */
  public boolean isInOutputDirectory(String path) {
    return RelativePaths.getAncestors(path).stream()
        .anyMatch(directory ->
            (OutputDirectories.isBuildDirectory(RelativePaths.getFileName(directory))
                    || OutputDirectories.isDependencyDirectory(
                        RelativePaths.getFileName(directory)))
                && isIgnored(directory, true));
  }

  /**
   * Applies a new build file or ignore file, the latter for as long as {@code isStaged} is true.
   */
  public void registerStagedChange(PathChange change, BlobStore blobs, BooleanSupplier isStaged) {
    if (change.after().exists()) {
      registerCreatedFile(change.path());
    }
    if (change.after().kind() == FileVersion.Kind.FILE
        && RelativePaths.getFileName(change.path()).equals(".gitignore")) {
      registerStagedIgnoreFile(
          RelativePaths.getParent(change.path()), blobs.getBlobPath(change.after()), isStaged);
    }
  }

  /** If {@code path} is a build file, treats its module's output directories as ignored. */
  private void registerCreatedFile(String path) {
    if (OutputDirectories.isBuildFile(RelativePaths.getFileName(path)) && newBuildFiles.add(path)) {
      String module = RelativePaths.getParent(path);
      rulesByDirectory
          .keySet()
          .removeIf(directory ->
              RelativePaths.isWithin(directory, module)
                  && RelativePaths.getAncestors(directory + "/").stream()
                      .map(RelativePaths::getFileName)
                      .anyMatch(OutputDirectories::isBuildDirectory));
    }
  }

  /**
   * Applies the staged {@code content} of the ignore file in {@code directory} to directories that
   * the real workspace lacks. It cannot hide a change to an existing file from the review.
   */
  private void registerStagedIgnoreFile(String directory, Path content, BooleanSupplier isStaged) {
    List<IgnoreFile> sources = new ArrayList<>();
    loadIgnoreFile(content, "", directory.isEmpty() ? 0 : directory.length() + 1, sources);
    stagedIgnoreFiles.put(
        directory, new StagedIgnoreFile(new DirectoryRules(false, sources), isStaged));
  }

  private boolean isInNewIgnoredDirectory(String path, boolean isDirectory) {
    for (String directory : RelativePaths.getAncestors(isDirectory ? path + "/" : path)) {
      for (Map.Entry<String, StagedIgnoreFile> file : stagedIgnoreFiles.entrySet()) {
        if ((file.getKey().isEmpty() || directory.startsWith(file.getKey() + "/"))
            && matchRules(file.getValue().rules(), directory, true).orElse(false)
            && file.getValue().isStaged().getAsBoolean()
            && Files.notExists(root.resolve(directory), LinkOption.NOFOLLOW_LINKS)) {
          return true;
        }
      }
    }
    return false;
  }

  private DirectoryRules getDirectoryRules(String path) {
    DirectoryRules cached = rulesByDirectory.get(path);
    if (cached != null) {
      return cached;
    }
    List<IgnoreFile> sources = new ArrayList<>();
    boolean ignored = false;
    if (path.isEmpty()) {
      loadRepositoryRules(git, "", sources);
    } else if (findNestedRepository(path).isPresent()) {
      if (matchRules(getDirectoryRules(RelativePaths.getParent(path)), path, true).orElse(false)) {
        sources.add(
            new IgnoreFile(
                new IgnoreNode(List.of(new FastIgnoreRule("/.git"))), "", path.length() + 1));
      }
      loadRepositoryRules(findNestedRepository(path).orElseThrow(), path, sources);
    } else {
      DirectoryRules parent = getDirectoryRules(RelativePaths.getParent(path));
      ignored =
          matchRules(parent, path, true)
              .orElseGet(() ->
                  OutputDirectories.isAlwaysOutput(
                      path,
                      file -> newBuildFiles.contains(file) || Files.exists(root.resolve(file))));
      if (!ignored) {
        loadIgnoreFile(root.resolve(path).resolve(".gitignore"), "", path.length() + 1, sources);
      }
      sources.addAll(parent.sources());
    }
    var directory = new DirectoryRules(ignored, sources);
    rulesByDirectory.put(path, directory);
    return directory;
  }

  /**
   * An outer file that ignores everything, as in a home directory's repository, excludes the
   * directory from that repository and identifies no scratch.
   */
  private void loadRepositoryRules(
      GitRepository repository, String directory, List<IgnoreFile> sources) {
    int stripLength = directory.isEmpty() ? 0 : directory.length() + 1;
    loadIgnoreFile(root.resolve(directory).resolve(".gitignore"), "", stripLength, sources);
    List<IgnoreFile> outerSources = new ArrayList<>();
    repository
        .getOuterIgnoreFiles()
        .forEach((file, prefix) -> loadIgnoreFile(file, prefix, stripLength, outerSources));
    outerSources.removeIf(source ->
        Boolean.TRUE.equals(
            source.rules().checkIgnored(source.prefix() + ARBITRARY_FILE_NAME, false)));
    sources.addAll(outerSources);
  }

  /**
   * Whether the innermost repository of {@code path} tracks it or a descendant, or it is the parent
   * of a nested repository.
   */
  public boolean isTracked(String path) {
    for (String ancestor : RelativePaths.getAncestors(path).reversed()) {
      Optional<GitRepository> repository = findNestedRepository(ancestor);
      if (repository.isPresent()) {
        return repository.get().isTracked(path.substring(ancestor.length() + 1));
      }
    }
    return git.isTracked(path) || containsNestedRepository(path);
  }

  /**
   * Examines the children of an outermost ignored directory only, since the others can be very
   * large.
   */
  private boolean containsNestedRepository(String directory) {
    return !hasOutputName(directory)
        && !isIgnored(RelativePaths.getParent(directory), true)
        && repositoryParents.computeIfAbsent(
            directory,
            _ -> {
              if (!FileTrees.isDirectory(root.resolve(directory))) {
                return false;
              }
              try (Stream<Path> children = Files.list(root.resolve(directory))) {
                return children
                    .limit(MAX_EXAMINED_CHILDREN)
                    .anyMatch(child -> Files.isDirectory(child.resolve(".git")));
              } catch (IOException e) {
                return false;
              }
            });
  }

  /**
   * Returns the submodule or clone at {@code directory}. An ignored linked work tree, or a clone
   * that a build made, is not one.
   */
  private Optional<GitRepository> findNestedRepository(String directory) {
    Optional<GitRepository> repository = nestedRepositories.get(directory);
    if (repository == null) {
      Path gitPath = root.resolve(directory).resolve(".git");
      try {
        repository =
            Files.exists(gitPath)
                    && (isTracked(directory)
                        || !matchRules(
                                getDirectoryRules(RelativePaths.getParent(directory)),
                                directory,
                                true)
                            .orElse(hasOutputName(directory))
                        || (Files.isDirectory(gitPath) && !hasOutputName(directory)))
                ? Optional.of(new GitRepository(root.resolve(directory), gitProgram))
                : Optional.empty();
      } catch (IOException e) {
        // The .git entry is invalid, so git treats the directory as an ordinary one too.
        repository = Optional.empty();
      }
      nestedRepositories.put(directory, repository);
    }
    return repository;
  }

  private static boolean hasOutputName(String path) {
    return Stream.of(path.split("/"))
        .anyMatch(name ->
            OutputDirectories.isBuildDirectory(name)
                || OutputDirectories.isDependencyDirectory(name));
  }

  private static Optional<Boolean> matchRules(
      DirectoryRules parent, String path, boolean isDirectory) {
    if (parent.ignored()) {
      return Optional.of(true);
    }
    for (IgnoreFile source : parent.sources()) {
      Boolean ignored =
          source
              .rules()
              .checkIgnored(source.prefix() + path.substring(source.stripLength()), isDirectory);
      if (ignored != null) {
        return Optional.of(ignored);
      }
    }
    return Optional.empty();
  }

  private static void loadIgnoreFile(
      Path file, String prefix, int stripLength, List<IgnoreFile> sources) {
    if (Files.isRegularFile(file) && Files.isReadable(file)) {
      try {
        // Git skips a byte-order mark, but JGit would parse it as part of the first pattern.
        String text = new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "");
        var rules = new IgnoreNode();
        rules.parse(new ByteArrayInputStream(text.getBytes(UTF_8)));
        sources.add(new IgnoreFile(rules, prefix, stripLength));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
