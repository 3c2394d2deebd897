package dev.countersign.action;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.List;

/**
 * What a publish would change in git.
 *
 * @param commits the new commits, oldest first
 * @param refs the branches, tags and stashes that would move, and HEAD
 * @param index the changes that would be in the index and in no commit
 */
public record GitChanges(List<NewCommit> commits, List<RefMove> refs, List<FileChange> index) {
  public static final GitChanges NONE = new GitChanges(List.of(), List.of(), List.of());

  /** A commit with its differences from its first parent, which the JSON output omits. */
  public record NewCommit(String id, String subject, @JsonIgnore List<FileChange> files) {
    public NewCommit {
      files = requireNonNullElse(files, List.of());
    }

    public String describe() {
      return abbreviateId(id) + " " + subject;
    }
  }

  /**
   * The change of one ref. A value is an object id, a branch name for HEAD, or empty if the ref is
   * absent.
   *
   * @param discardsCommits whether commits of the developer's would be on no ref afterwards
   */
  public record RefMove(
      String name,
      String from,
      String to,
      @JsonProperty("discards_commits") boolean discardsCommits) {
    public String describe() {
      return name
          + ": "
          + (from.isEmpty()
              ? "new at " + abbreviateId(to)
              : to.isEmpty()
                  ? "deleted, was " + abbreviateId(from)
                  : abbreviateId(from) + " -> " + abbreviateId(to))
          + (discardsCommits ? " (rewrites or discards commits of yours)" : "");
    }
  }

  private static String abbreviateId(String value) {
    return value.matches("\\p{XDigit}{40,}") ? value.substring(0, 8) : value;
  }

  /** Returns one line for each commit and ref, and one for the index. */
  public List<String> formatLines() {
    List<String> lines = new ArrayList<>();
    commits.forEach(commit -> lines.add("commit " + commit.describe()));
    refs.forEach(ref -> lines.add(ref.describe()));
    if (!index.isEmpty()) {
      lines.add(
          "index: "
              + TextSanitizer.abbreviateList(index.stream().map(FileChange::path).toList(), 8));
    }
    return lines;
  }
}
