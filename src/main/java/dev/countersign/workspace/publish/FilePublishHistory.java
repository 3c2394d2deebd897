package dev.countersign.workspace.publish;

import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.diff.ThreeWayMerge;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.GitFile;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The published changes to one file, newest first. The user may have saved or committed the file
 * between them.
 */
public record FilePublishHistory(List<PublishedChange> steps) {

  /** One publish of the file, with the store that contains both versions. */
  public record PublishedChange(PathChange change, BlobStore blobs) {
    public GitFile readBefore() throws IOException {
      return GitFile.of(change.before(), blobs);
    }

    public GitFile readAfter() throws IOException {
      return GitFile.of(change.after(), blobs);
    }
  }

  /**
   * Applies to {@code committed} the published edits that it lacks and that {@code current} still
   * contains. Returns empty if they overlap the user's edits.
   */
  public Optional<GitFile> replayOnto(GitFile committed, GitFile current) throws IOException {
    // The current file with each publish reverted in turn, down to the oldest uncommitted one.
    Deque<GitFile> origins = new ArrayDeque<>();
    GitFile reverted = current;
    for (PublishedChange step : steps) {
      if (reverted.equals(committed)) {
        break;
      }
      Optional<GitFile> applied = applyToCommitted(step.readBefore(), step.readAfter(), committed);
      boolean isCommitted = applied.equals(Optional.of(committed));
      Optional<GitFile> earlier = mergeVersions(step.readAfter(), step.readBefore(), reverted);
      if (earlier.isEmpty()) {
        // The step's lines were rewritten later, which matters only if the commit has the old
        // lines.
        if (applied.isPresent()
            && !isCommitted
            && !normalizeLineEndings(reverted).equals(committed)) {
          return Optional.empty();
        }
        break;
      }
      reverted = earlier.get();
      if (!isCommitted) {
        origins.push(reverted);
      }
    }
    for (GitFile origin : origins) {
      Optional<GitFile> result = applyToCommitted(origin, current, committed);
      if (!result.equals(Optional.of(committed))) {
        return result;
      }
    }
    return Optional.of(committed);
  }

  /**
   * Whether {@code version} is the input or output of a publish, and is thus stored in a journal.
   */
  public boolean containsVersion(GitFile version) throws IOException {
    for (PublishedChange step : steps) {
      for (GitFile side : List.of(step.readBefore(), step.readAfter())) {
        if (normalizeLineEndings(side).equals(normalizeLineEndings(version))) {
          return true;
        }
      }
    }
    return false;
  }

  /** Git may store LF where the work tree has CRLF. */
  private static Optional<GitFile> applyToCommitted(GitFile from, GitFile to, GitFile committed) {
    return committed.exists()
            && from.content().contains("\r\n")
            && !committed.content().contains("\r\n")
        ? mergeVersions(normalizeLineEndings(from), normalizeLineEndings(to), committed)
        : mergeVersions(from, to, committed);
  }

  private static GitFile normalizeLineEndings(GitFile file) {
    return LineDiff.isBinary(file.getBytes())
        ? file
        : new GitFile(file.content().replace("\r\n", "\n"), file.mode());
  }

  /**
   * Applies the change between {@code from} and {@code to} to {@code other}; empty on a conflict.
   */
  public static Optional<GitFile> mergeVersions(GitFile from, GitFile to, GitFile other) {
    if (other.equals(from) || other.equals(to)) {
      return Optional.of(to);
    }
    if (from.equals(to)) {
      return Optional.of(other);
    }
    if (!Stream.of(from, to, other).allMatch(GitFile::isRegular)) {
      return Optional.empty();
    }
    Optional<byte[]> bytes =
        from.content().equals(to.content())
            ? Optional.of(other.getBytes())
            : from.content().equals(other.content()) || to.content().equals(other.content())
                ? Optional.of(to.getBytes())
                : ThreeWayMerge.of(from.getBytes(), other.getBytes(), to.getBytes())
                    .flatMap(ThreeWayMerge::getCleanResult);
    return bytes.map(
        merged -> new GitFile(merged, from.mode() == to.mode() ? other.mode() : to.mode()));
  }
}
