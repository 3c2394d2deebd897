package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;

/** The commits on the local branches that change one file. The repository must be trusted. */
public final class FileCommitLog {
  /** One commit. {@code time} is the committer's, in whole seconds. */
  public record Commit(String id, Instant time, String subject) {}

  private final GitProgram git;
  private final String path;
  private final List<Commit> commits;
  private final Map<Commit, String> contentHashes = new HashMap<>();

  /**
   * @param path relative to the workspace root
   * @param startTime older commits are omitted
   */
  public FileCommitLog(GitProgram git, String path, Instant startTime) throws IOException {
    this.git = git;
    this.path = path;
    byte[] log =
        runGit(
            "log",
            "--branches",
            "--ignore-missing",
            "HEAD",
            "--reverse",
            "--no-follow",
            "--no-show-signature",
            "--encoding=UTF-8",
            "-z",
            "--format=%H %ct %s",
            "--since=@" + startTime.getEpochSecond() + " +0000",
            "--",
            ":(literal)" + path);
    commits =
        Stream.of(StringUtils.split(new String(log, UTF_8), '\0'))
            .map(line -> line.split(" ", 3))
            .map(fields ->
                new Commit(fields[0], Instant.ofEpochSecond(Long.parseLong(fields[1])), fields[2]))
            .toList();
  }

  /** Returns the commits that were made from the second of {@code startTime} on, oldest first. */
  public List<Commit> listCommitsSince(Instant startTime) {
    return commits.stream()
        .filter(commit -> commit.time().getEpochSecond() >= startTime.getEpochSecond())
        .toList();
  }

  /** Returns the SHA-256 hash of the file in {@code commit}, or an empty string if it is absent. */
  public String computeContentHash(Commit commit) throws IOException {
    if (!contentHashes.containsKey(commit)) {
      // The fields are the mode, the type, the object id and the path.
      String[] fields =
          new String(runGit("ls-tree", commit.id(), "--", ":(literal)" + path), UTF_8)
              .split("\\s", 4);
      contentHashes.put(
          commit,
          fields.length < 4 || !fields[1].equals("blob")
              ? ""
              : DigestUtils.sha256Hex(runGit("cat-file", "blob", fields[2])));
    }
    return requireNonNull(contentHashes.get(commit));
  }

  private byte[] runGit(String... arguments) throws IOException {
    Map<String, String> environment = git.getDeveloperEnvironment();
    // A partial clone would otherwise contact its remote.
    environment.put("GIT_NO_LAZY_FETCH", "1");
    return git.runCommand(git.workspaceRoot(), environment, new byte[0], List.of(arguments));
  }
}
