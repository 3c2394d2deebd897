package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads commits and differences from a shadow, and stores the file versions in {@code blobs}. */
public record CommitReader(ShadowRepository shadow, String workTree, BlobStore blobs) {
  public static final int MAX_COMMITS = 1000;
  private static final String SUBMODULE_MODE = "160000";

  /**
   * A commit that the real repository lacks.
   *
   * @param changes the differences from its first parent, by workspace-relative path
   * @param mergedPaths the changed paths that a merge took unmodified from another parent
   */
  public record NewCommit(
      String id, String message, List<PathChange> changes, Set<String> mergedPaths) {
    public String getSubject() {
      return message.lines().findFirst().orElse("");
    }

    /** Returns the changes that this commit itself makes. */
    public List<PathChange> listOwnChanges() {
      return changes.stream().filter(change -> !mergedPaths.contains(change.path())).toList();
    }
  }

  private record TreeDifference(
      String path, String oldMode, String newMode, String oldId, String newId) {}

  /** Lists the commits that {@code tips} reach and {@code knownTips} do not, oldest first. */
  public List<NewCommit> listNewCommits(List<String> tips, List<String> knownTips)
      throws IOException {
    List<NewCommit> commits = new ArrayList<>();
    for (List<String> ids : listCommitsWithParents(tips, knownTips)) {
      String id = ids.getFirst();
      List<TreeDifference> differences =
          ids.size() == 1
              ? readDifferences("diff-tree", "-r", "--root", "--no-commit-id", id)
              : readDifferences("diff-tree", "-r", ids.get(1), id);
      Set<String> mergedPaths = new HashSet<>();
      for (String parent : ids.stream().skip(2).toList()) {
        Set<TreeDifference> merged = new HashSet<>(readMergedDifferences(ids.get(1), parent));
        differences.stream()
            .filter(merged::contains)
            .forEach(difference -> mergedPaths.add(difference.path()));
      }
      String text = shadow.runGit("", "cat-file", "commit", id);
      commits.add(
          new NewCommit(
              id,
              text.contains("\n\n") ? text.split("\n\n", 2)[1] : "",
              loadChanges(differences),
              mergedPaths));
    }
    return commits;
  }

  /** Returns the id of each new commit followed by those of its parents, oldest first. */
  List<List<String>> listCommitsWithParents(List<String> tips, List<String> knownTips)
      throws IOException {
    if (tips.isEmpty()) {
      return List.of();
    }
    // A ref that does not lead to a commit fails here, since its content could not be reviewed.
    String revisions =
        Stream.concat(
                tips.stream().map(id -> id + "^{commit}"), knownTips.stream().map(id -> "^" + id))
            .collect(joining("\n", "", "\n"));
    List<String> lines =
        shadow
            .runGit(
                revisions,
                "rev-list",
                "--parents",
                "--topo-order",
                "--reverse",
                "--max-count=" + (MAX_COMMITS + 1),
                "--stdin")
            .lines()
            .toList();
    if (lines.size() > MAX_COMMITS) {
      throw new GitProgram.GitFailedException(
          "there are more than " + MAX_COMMITS + " new commits to review");
    }
    return lines.stream().map(line -> List.of(line.split(" "))).toList();
  }

  /** Returns what {@code other} changed since its merge base with {@code target}. */
  private List<TreeDifference> readMergedDifferences(String target, String other)
      throws IOException {
    // The three-dot form prints the merge bases with a caret, and succeeds if there are none.
    Optional<String> base =
        shadow
            .runGit("", "rev-parse", target + "..." + other)
            .lines()
            .filter(line -> line.startsWith("^"))
            .map(line -> line.substring(1))
            .findFirst();
    return readDifferences("diff-tree", "-r", resolveTree(base), other);
  }

  /** Returns the changes to {@code paths} that merging {@code other} into {@code target} brings. */
  public List<PathChange> readMergedChanges(String target, String other, Set<String> paths)
      throws IOException {
    return loadChanges(readMergedDifferences(target, other), paths);
  }

  /** Returns the changes to {@code paths} between two commits. Empty stands for no commit. */
  public List<PathChange> readChanges(Optional<String> from, Optional<String> to, Set<String> paths)
      throws IOException {
    return from.equals(to) || paths.isEmpty()
        ? List.of()
        : loadChanges(
            readDifferences("diff-tree", "-r", resolveTree(from), resolveTree(to)), paths);
  }

  /** Returns the entries among {@code paths} in which the index differs from {@code head}. */
  public List<PathChange> readIndexChanges(Optional<String> head, Set<String> paths)
      throws IOException {
    return paths.isEmpty()
        ? List.of()
        : loadChanges(
            readDifferences(
                "diff-index",
                "--cached",
                "--ita-invisible-in-index",
                "--diff-filter=u",
                resolveTree(head)),
            paths);
  }

  private String resolveTree(Optional<String> commit) throws IOException {
    return commit.isPresent()
        ? commit.get()
        : shadow.runGit("", "hash-object", "-t", "tree", "--stdin").strip();
  }

  private List<TreeDifference> readDifferences(String command, String... arguments)
      throws IOException {
    String[] fields =
        shadow
            .runGit(
                "",
                Stream.concat(
                        Stream.of(command, "-z", "--no-renames", "--ignore-submodules=none"),
                        Stream.of(arguments))
                    .toArray(String[]::new))
            .split("\0");
    List<TreeDifference> differences = new ArrayList<>();
    for (int index = 0; index + 1 < fields.length; index += 2) {
      String[] header = fields[index].substring(1).split(" ");
      String path = fields[index + 1];
      if (Stream.of(path.split("/", -1))
          .anyMatch(segment -> segment.matches("(?i)|\\.|\\.\\.|\\.git"))) {
        throw new GitProgram.GitFailedException("a tree contains an invalid path: " + path);
      }
      differences.add(
          new TreeDifference(
              RelativePaths.join(workTree, path), header[0], header[1], header[2], header[3]));
    }
    return differences;
  }

  private List<PathChange> loadChanges(List<TreeDifference> differences, Set<String> paths)
      throws IOException {
    return loadChanges(
        differences.stream().filter(difference -> paths.contains(difference.path())).toList());
  }

  private List<PathChange> loadChanges(List<TreeDifference> differences) throws IOException {
    Set<String> ids = new LinkedHashSet<>();
    for (TreeDifference difference : differences) {
      ids.addAll(isBlob(difference.oldMode()) ? List.of(difference.oldId()) : List.of());
      ids.addAll(isBlob(difference.newMode()) ? List.of(difference.newId()) : List.of());
    }
    Map<String, FileVersion> contents = loadBlobs(ids);
    List<PathChange> changes = new ArrayList<>();
    for (TreeDifference difference : differences) {
      changes.add(
          new PathChange(
              difference.path(),
              toVersion(difference.oldMode(), difference.oldId(), contents),
              toVersion(difference.newMode(), difference.newId(), contents)));
    }
    return changes;
  }

  private static boolean isBlob(String mode) {
    return !mode.equals("000000") && !mode.equals(SUBMODULE_MODE);
  }

  private FileVersion toVersion(String mode, String id, Map<String, FileVersion> contents)
      throws IOException {
    return switch (mode) {
      case "000000" -> FileVersion.ABSENT;
      case SUBMODULE_MODE ->
          blobs.put(("Subproject commit " + id + "\n").getBytes(UTF_8), FileVersion.DEFAULT_MODE);
      case "120000" ->
          new FileVersion(FileVersion.Kind.LINK, requireNonNull(contents.get(id)).hash(), 0);
      default -> requireNonNull(contents.get(id)).withMode(Integer.parseInt(mode, 8) & 0777);
    };
  }

  private Map<String, FileVersion> loadBlobs(Set<String> ids) throws IOException {
    Map<String, FileVersion> contents = new HashMap<>();
    if (ids.isEmpty()) {
      return contents;
    }
    byte[] request = (String.join("\n", ids) + "\n").getBytes(UTF_8);
    Path content = shadow.getTemporaryDirectory().resolve("blob");
    try (InputStream batch =
        new BufferedInputStream(
            Files.newInputStream(
                shadow.runGitToFile(request, "cat-file", "--batch=%(objectsize)")))) {
      for (String id : ids) {
        var header = new StringBuilder();
        for (int next = batch.read(); next > 0 && next != '\n'; next = batch.read()) {
          header.append((char) next);
        }
        if (!header.toString().matches("\\d+")) {
          throw new GitProgram.GitFailedException("the repository lacks the blob " + id);
        }
        try (OutputStream output = Files.newOutputStream(content)) {
          for (long remaining = Long.parseLong(header.toString());
              remaining > 0;
              remaining -= 1 << 16) {
            output.write(batch.readNBytes((int) Math.min(remaining, 1 << 16)));
          }
        }
        batch.skipNBytes(1);
        contents.put(id, blobs.capture(content));
      }
    }
    return contents;
  }

  /** Whether {@code id} is one of {@code tips} or an ancestor of one. */
  public boolean isReachable(String id, List<String> tips) throws IOException {
    return shadow
        .runGit(
            id + "\n" + tips.stream().map(tip -> "^" + tip + "\n").collect(joining()),
            "rev-list",
            "--max-count=1",
            "--stdin")
        .isEmpty();
  }
}
