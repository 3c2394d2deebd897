package dev.countersign.workspace;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.SystemUtils;

/**
 * A project directory, identified by its real path. Paths in it are relative and use {@code /}; the
 * root is the empty string.
 */
public final class Workspace {
  private final Path root;
  private final Path openedPath;
  private final boolean caseInsensitive;
  private final GitRepository git;
  private final GitProgram gitProgram;
  private final IgnoreRules ignoreRules;

  /** Opens {@code directory}. Ignore rules are cached for the lifetime of this object. */
  public Workspace(Path directory, HostEnvironment host) throws IOException {
    this(directory, directory, host);
  }

  /** {@code openedPath} is the name by which the user opened it, which may contain links. */
  public Workspace(Path directory, Path openedPath, HostEnvironment host) throws IOException {
    this.openedPath = openedPath.toAbsolutePath();
    root = directory.toRealPath();
    if (!Files.isDirectory(root)) {
      throw new NotDirectoryException(directory.toString());
    }
    Path upperCaseRoot = Path.of(root.toString().toUpperCase(Locale.ROOT));
    caseInsensitive =
        SystemUtils.IS_OS_WINDOWS
            || (!upperCaseRoot.equals(root)
                && Files.exists(upperCaseRoot)
                && Files.isSameFile(upperCaseRoot, root));
    gitProgram = new GitProgram(host, root);
    git = new GitRepository(root, gitProgram);
    ignoreRules = new IgnoreRules(root, gitProgram, git);
  }

  /** Opens {@code directory} with the default search path and no environment variables. */
  public Workspace(Path directory, Path home) throws IOException {
    this(directory, new HostEnvironment(home, home, Map.of()));
  }

  public GitProgram getGitProgram() {
    return gitProgram;
  }

  public Path getOpenedPath() {
    return openedPath;
  }

  public Path getRoot() {
    return root;
  }

  /** Returns a short hash of {@code root} that is valid as a file name. */
  public static String computeId(Path root) {
    return DigestUtils.sha256Hex(root.toString()).substring(0, 16);
  }

  public boolean isCaseInsensitive() {
    return caseInsensitive;
  }

  public GitRepository getRepository() {
    return git;
  }

  public IgnoreRules getIgnoreRules() {
    return ignoreRules;
  }

  /** Returns empty if {@code absolute} is outside the workspace. */
  public Optional<String> relativize(Path absolute) {
    if (!absolute.startsWith(root)) {
      return Optional.empty();
    }
    int depth = absolute.getNameCount();
    return Optional.of(
        depth == root.getNameCount()
            ? ""
            : PortablePaths.of(absolute.subpath(root.getNameCount(), depth).normalize()));
  }

  /** Whether an ancestor of {@code path} is a symbolic link or junction in the real workspace. */
  public boolean hasSymlinkAncestor(String path) {
    return RelativePaths.getAncestors(path).stream()
        .map(root::resolve)
        .takeWhile(ancestor -> Files.exists(ancestor, NOFOLLOW_LINKS))
        .anyMatch(ancestor ->
            Files.isSymbolicLink(ancestor)
                || (SystemUtils.IS_OS_WINDOWS
                    && Files.isDirectory(ancestor)
                    && !FileTrees.isDirectory(ancestor)));
  }

  /** Whether {@code path} is in {@code .git}, or is ignored and contains no tracked file. */
  public boolean isScratch(String path, boolean isDirectory) {
    return ("/" + path + "/").contains("/.git/")
        || (ignoreRules.isIgnored(path, isDirectory) && !ignoreRules.isTracked(path));
  }
}
