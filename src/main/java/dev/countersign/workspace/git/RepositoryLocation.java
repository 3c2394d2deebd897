package dev.countersign.workspace.git;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The directories of one work tree, relative to the workspace root. Those of a linked work tree may
 * be outside the workspace.
 *
 * @param gitDirectory contains HEAD and the index
 * @param commonDirectory contains the objects, the refs and the configuration
 */
public record RepositoryLocation(String workTree, String gitDirectory, String commonDirectory) {
  /** Returns the location of a repository whose git directory is {@code workTree/.git}. */
  public static RepositoryLocation of(String workTree) {
    String directory = RelativePaths.join(workTree, ".git");
    return new RepositoryLocation(workTree, directory, directory);
  }

  /** Returns the real repository whose work tree is exactly {@code workTree}. */
  public static Optional<RepositoryLocation> find(Path root, String workTree) throws IOException {
    Path directory = root.resolve(workTree).resolve(".git");
    if (Files.isRegularFile(directory)) {
      directory =
          directory.resolveSibling(
              Files.readString(directory).replaceFirst("^gitdir:", "").strip());
    }
    if (!Files.isRegularFile(directory.resolve("HEAD"))) {
      return Optional.empty();
    }
    Path link = directory.resolve("commondir");
    Path common =
        Files.exists(link) ? directory.resolve(Files.readString(link).strip()) : directory;
    return Optional.of(
        new RepositoryLocation(
            workTree,
            PortablePaths.of(root.relativize(directory.toRealPath())),
            PortablePaths.of(root.relativize(common.toRealPath()))));
  }

  /** Lists this repository and, recursively, its submodules and work trees below {@code root}. */
  public List<RepositoryLocation> listWithDependents(Path root) throws IOException {
    List<RepositoryLocation> locations = new ArrayList<>(List.of(this));
    Path directory = resolveGitDirectory(root);
    Deque<Path> pending =
        new ArrayDeque<>(List.of(directory.resolve("modules"), directory.resolve("worktrees")));
    while (!pending.isEmpty()) {
      Path candidate = pending.pop();
      if (!Files.exists(candidate.resolve("HEAD"))) {
        FileTrees.listEntriesOrEmpty(candidate).stream()
            .filter(FileTrees::isDirectory)
            .forEach(pending::add);
        continue;
      }
      Path link = candidate.resolve("gitdir");
      Path tree =
          candidate
              .resolve(
                  Files.exists(link)
                      ? Files.readString(link).strip() + "/.."
                      : requireNonNullElse(
                          GitRepository.readConfig(candidate.resolve("config"))
                              .getString("core", null, "worktree"),
                          ""))
              .normalize();
      Optional<RepositoryLocation> dependent =
          tree.startsWith(root)
              ? find(root, PortablePaths.of(root.relativize(tree)))
              : Optional.empty();
      if (dependent.isPresent() && dependent.get().resolveGitDirectory(root).equals(candidate)) {
        locations.addAll(dependent.get().listWithDependents(root));
      }
    }
    return locations;
  }

  public Path resolveGitDirectory(Path root) {
    return root.resolve(gitDirectory).normalize();
  }

  public Path resolveCommonDirectory(Path root) {
    return root.resolve(commonDirectory).normalize();
  }

  /** False for a nested linked work tree, whose refs are staged with its main work tree. */
  boolean ownsRefs() {
    return workTree.isEmpty() || gitDirectory.equals(commonDirectory);
  }

  /** Returns the common directory, and the git directory if that is another. */
  public List<Path> listDirectories(Path root) {
    return Stream.of(resolveCommonDirectory(root), resolveGitDirectory(root)).distinct().toList();
  }

  /** Returns a hash that changes with the real refs and index. */
  public String computeFingerprint(Path root) throws IOException {
    var text = new StringBuilder();
    for (Path directory : listDirectories(root)) {
      for (Path file :
          FileSource.REAL
              .listFiles(
                  directory, ShadowRepository.METADATA_NAMES.and(name -> !name.equals("logs")))
              .values()) {
        FileTrees.stat(file)
            .ifPresent(entry ->
                text.append(file)
                    .append(entry.fileKey())
                    .append(entry.lastModifiedTime())
                    .append(entry.size()));
      }
    }
    return DigestUtils.sha256Hex(text.toString());
  }
}
