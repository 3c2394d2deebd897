package dev.countersign.gateway.host;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.GitFile;
import dev.countersign.workspace.git.GitOptions;
import dev.countersign.workspace.git.GitRepository;
import dev.countersign.workspace.publish.FilePublishHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Commits only published changes. It uses a temporary index, which excludes what the developer has
 * added or has edited in the same files.
 */
public record PublishCommitBuilder(GitCli git, Map<String, FilePublishHistory> published) {

  /**
   * One file of the commit.
   *
   * @param usesWorkTreeFile whether the work tree's file is added through git's filters
   * @param isInseparable whether it contains uncommitted work that cannot be separated
   */
  private record CommitEntry(
      String path,
      GitFile before,
      GitFile after,
      boolean usesWorkTreeFile,
      boolean isInseparable) {}

  /** Lists the files with a published change that HEAD lacks. */
  public List<String> listPaths() throws IOException {
    return computeEntries().stream().map(CommitEntry::path).toList();
  }

  /**
   * Lists the files in which the developer's uncommitted work cannot be separated from the
   * published change. They are committed in full.
   */
  public List<String> listInseparablePaths() throws IOException {
    return computeEntries().stream()
        .filter(CommitEntry::isInseparable)
        .map(CommitEntry::path)
        .toList();
  }

  private List<CommitEntry> computeEntries() throws IOException {
    Workspace workspace = git.workspace();
    List<CommitEntry> entries = new ArrayList<>();
    for (Map.Entry<String, FilePublishHistory> file : published.entrySet()) {
      String path = file.getKey();
      FilePublishHistory history = file.getValue();
      GitFile before = workspace.getRepository().getObjects().readCommittedFile(path);
      if ((!before.exists() && workspace.isScratch(path, false)) || isInOtherRepository(path)) {
        continue;
      }
      GitFile current =
          workspace.hasSymlinkAncestor(path)
              ? GitFile.NONE
              : GitFile.of(workspace.getRoot().resolve(path));
      Optional<GitFile> separated = history.replayOnto(before, current);
      GitFile after = separated.orElse(current);
      if (!after.equals(before)) {
        entries.add(
            new CommitEntry(path, before, after, after.equals(current), separated.isEmpty()));
      }
    }
    return entries;
  }

  private boolean isInOtherRepository(String path) {
    return RelativePaths.getAncestors(path).stream()
        .anyMatch(directory ->
            Files.exists(git.workspace().getRoot().resolve(directory).resolve(".git")));
  }

  /** Lists the hooks that a commit would run. */
  public List<String> listHooks() throws IOException, InterruptedException {
    return git.listHooks("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit");
  }

  public ProcessResult runCommit(String message, boolean withHooks)
      throws IOException, InterruptedException {
    return runCommit(
        Stream.concat(
                withHooks ? Stream.empty() : GitOptions.DISABLE_HOOKS.stream(),
                Stream.of("commit", "--message", message))
            .toList());
  }

  /** Runs the commit {@code command}, which must have no path argument. */
  private ProcessResult runCommit(List<String> command) throws IOException, InterruptedException {
    git.requireNoMerge();
    GitRepository repository = git.workspace().getRepository();
    Optional<String> head = repository.resolveHead();
    List<CommitEntry> entries = computeEntries();
    Path directory = Files.createTempDirectory("countersign-commit-");
    try {
      Map<String, String> indexEnvironment =
          Map.of("GIT_INDEX_FILE", directory.resolve("index").toString());
      git.runChecked(List.of("read-tree", head.orElse("--empty")), indexEnvironment);
      // Unlike git add, update-index never treats a path as a directory. Removals come first, so
      // that a file can replace a directory.
      updateIndex(
          "--force-remove",
          entries.stream().filter(entry -> !entry.after().exists()),
          indexEnvironment);
      updateIndex(
          "--add",
          entries.stream().filter(entry -> entry.after().exists() && entry.usesWorkTreeFile()),
          indexEnvironment);
      for (CommitEntry entry : entries) {
        if (!entry.usesWorkTreeFile()) {
          addToIndex(entry.path(), entry.after(), directory, indexEnvironment);
        }
      }
      ProcessResult result = git.runVerbatim(command, indexEnvironment);
      if (!repository.resolveHead().equals(head)) {
        updateUserIndex(entries, directory);
      }
      return result;
    } finally {
      FileTrees.deleteRecursively(directory);
    }
  }

  /**
   * Updates the developer's index to the new commit, preserving the changes that they had added.
   */
  private void updateUserIndex(List<CommitEntry> entries, Path directory)
      throws IOException, InterruptedException {
    GitRepository repository = git.workspace().getRepository();
    repository.refreshIndex();
    List<String> reset = new ArrayList<>();
    Map<String, GitFile> added = new HashMap<>();
    for (CommitEntry entry : entries) {
      GitFile indexed = repository.getObjects().readIndexedFile(entry.path());
      GitFile committed = repository.getObjects().readCommittedFile(entry.path());
      Optional<GitFile> merged =
          FilePublishHistory.mergeVersions(entry.before(), committed, indexed);
      if (merged.isPresent() && merged.get().exists() && !merged.get().equals(committed)) {
        added.put(entry.path(), merged.get());
      } else if (merged.isPresent()
          || indexed.content().isEmpty()
          || requireNonNull(published.get(entry.path())).containsVersion(indexed)) {
        reset.add(":(literal)" + entry.path());
      }
    }
    try {
      if (!reset.isEmpty()) {
        git.runChecked(
            Stream.concat(Stream.of("reset", "--quiet", "--"), reset.stream()).toList(), Map.of());
      }
      for (Map.Entry<String, GitFile> file : added.entrySet()) {
        addToIndex(file.getKey(), file.getValue(), directory, Map.of());
      }
    } catch (InvalidProposalException e) {
      throw new InvalidProposalException(
          "The commit was made, but git's index still has the old files. Run git reset on them before the next commit. "
              + e.getMessage());
    }
  }

  private void updateIndex(
      String option, Stream<CommitEntry> entries, Map<String, String> environment)
      throws IOException, InterruptedException {
    List<String> paths = entries.map(CommitEntry::path).toList();
    if (!paths.isEmpty()) {
      git.runChecked(
          Stream.concat(Stream.of("update-index", option, "--"), paths.stream()).toList(),
          environment);
    }
  }

  private void addToIndex(
      String path, GitFile file, Path directory, Map<String, String> environment)
      throws IOException, InterruptedException {
    Path contentFile = Files.write(directory.resolve("part"), file.getBytes());
    String id =
        git.runChecked(
            List.of("hash-object", "-w", "--no-filters", contentFile.toString()), Map.of());
    git.runChecked(
        List.of(
            "update-index",
            "--add",
            "--cacheinfo",
            "%o".formatted(file.mode()),
            id.strip(),
            git.workspace().getRepository().toRepositoryPath(path)),
        environment);
  }
}
