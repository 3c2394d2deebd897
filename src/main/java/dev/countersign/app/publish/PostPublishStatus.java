package dev.countersign.app.publish;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.host.GitCli;
import dev.countersign.gateway.host.PublishCommitBuilder;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.Publisher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The git status of a workspace after its last publish.
 *
 * @param otherChanges the differences from the last commit that this publish did not write
 * @param modifiedSincePublish the published files that the user has modified, which block an undo
 * @param branch empty if git is unavailable
 * @param uncommitted whether HEAD lacks a published change; the user's edits in the same files do
 *     not count
 */
public record PostPublishStatus(
    Publisher.PublishRecord publish,
    List<FileStatus> published,
    List<FileStatus> otherChanges,
    List<String> modifiedSincePublish,
    String branch,
    boolean uncommitted) {
  private static final int MAX_OTHER_CHANGES = 200;
  private static final long MAX_FILE_BYTES = 10L * 1024 * 1024;

  /**
   * A file with its two-letter {@code git status} code, which is empty if git reports no change.
   */
  public record FileStatus(FileChange file, String gitStatus) {}

  public boolean isSamePublish(PostPublishStatus other) {
    return publish.journal().changes().equals(other.publish.journal().changes());
  }

  /** Whether {@code other} allows the same commit and undo. */
  public boolean hasSameState(PostPublishStatus other) {
    return uncommitted == other.uncommitted
        && branch.equals(other.branch)
        && modifiedSincePublish.equals(other.modifiedSincePublish);
  }

  /** Returns empty if there is no publish to undo. Git runs only in a trusted workspace. */
  public static synchronized Optional<PostPublishStatus> of(WorkspaceService workspaceService)
      throws IOException, InterruptedException {
    Publisher.PublishRecord lastPublish = workspaceService.findLastPublish().orElse(null);
    if (lastPublish == null) {
      return Optional.empty();
    }
    Optional<GitCli> git = workspaceService.findGitCli();
    Map<String, String> status = new LinkedHashMap<>();
    for (GitCli.StatusLine line :
        git.isPresent() ? git.get().readStatus() : List.<GitCli.StatusLine>of()) {
      status.put(line.path(), line.code());
    }
    var blobStore = new BlobStore(workspaceService.getCacheDirectory("review"));
    List<FileStatus> published = new ArrayList<>();
    List<String> modifiedSincePublish = new ArrayList<>();
    Map<String, FileVersion> beforePublish = new HashMap<>();
    for (PathChange change : lastPublish.journal().changes()) {
      published.add(
          new FileStatus(
              FileChangeFactory.describeUnstaged(change, lastPublish.blobs()),
              status.getOrDefault(change.path(), "")));
      if (!FileVersion.of(workspaceService.getRoot().resolve(change.path()))
          .equals(change.after())) {
        modifiedSincePublish.add(change.path());
      }
      beforePublish.put(
          change.path(),
          change.before().kind() == FileVersion.Kind.FILE
              ? blobStore.put(lastPublish.blobs().read(change.before()), change.before().mode())
              : FileVersion.ABSENT);
    }
    List<FileStatus> otherChanges = new ArrayList<>();
    for (String path : status.keySet().stream().limit(MAX_OTHER_CHANGES).toList()) {
      Path file = workspaceService.getRoot().resolve(path);
      if (FileTrees.stat(file)
          .filter(entry -> !entry.isRegularFile() || entry.size() > MAX_FILE_BYTES)
          .isEmpty()) {
        FileVersion userVersion =
            beforePublish.containsKey(path) ? beforePublish.get(path) : blobStore.capture(file);
        Optional<byte[]> committed =
            git.orElseThrow().workspace().getRepository().getObjects().readCommittedBytes(path);
        var change =
            new PathChange(
                path,
                committed.isPresent()
                    ? blobStore.put(committed.get(), userVersion.mode())
                    : FileVersion.ABSENT,
                userVersion);
        if (!change.isNoOp()) {
          otherChanges.add(
              new FileStatus(
                  FileChangeFactory.describeUnstaged(change, blobStore),
                  requireNonNull(status.get(path))));
        }
      }
    }
    boolean uncommitted =
        published.stream().anyMatch(file -> !file.gitStatus().isEmpty())
            && new PublishCommitBuilder(
                    git.orElseThrow(), workspaceService.createPublisher().getFileHistories())
                .listPaths().stream().anyMatch(beforePublish::containsKey);
    return Optional.of(
        new PostPublishStatus(
            lastPublish,
            published,
            otherChanges,
            modifiedSincePublish,
            git.isPresent() ? git.get().workspace().getRepository().getBranch() : "",
            uncommitted));
  }
}
