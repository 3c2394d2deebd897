package dev.countersign.action;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An approval request that is answered once. The component names are keys of the JSON output.
 *
 * @param verification for an action, the check that will run; for a publish, the check's result
 * @param reason the agent's justification
 * @param explanation the policy's explanation of the request
 * @param grants what "Allow for workspace" would store; empty if that choice is not offered
 * @param files the changes to approve
 * @param commits with {@code refs} and {@code index}, the {@link GitChanges} of a publish
 * @param needsReason if true, an approval requires a note, because the required check has not
 *     passed
 * @param plan the text of a plan card; otherwise empty
 * @param deferred if true, the change is already staged, and a denial removes it without ending the
 *     task
 * @param unplannedPaths on a publish card, the paths that no approved plan names; empty if there is
 *     no plan
 * @param testsWithoutChange on a publish card, a label from {@link TestValidation}; otherwise empty
 * @param originalTestsWithChange on a publish card, a label from {@link TestValidation}; otherwise
 *     empty
 */
public record Card(
    String id,
    Kind kind,
    String title,
    String operation,
    @Nullable String command,
    List<String> paths,
    List<String> network,
    List<String> credentials,
    boolean destructive,
    String verification,
    String scope,
    String changes,
    String reason,
    String rule,
    @JsonProperty("why") String explanation,
    List<Grant> grants,
    List<FileChange> files,
    List<GitChanges.NewCommit> commits,
    List<GitChanges.RefMove> refs,
    List<FileChange> index,
    boolean needsReason,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) String plan,
    boolean deferred,
    @JsonProperty("unplanned_paths") List<String> unplannedPaths,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonProperty("tests_without_change")
        String testsWithoutChange,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonProperty("original_tests_with_change")
        String originalTestsWithChange) {

  /** The placeholder for a reason or a summary that the agent omitted. */
  public static final String NO_REASON = "none given";

  /** Whether the card approves one action, a plan or all staged changes. */
  public enum Kind {
    ACTION,
    PLAN,
    PUBLISH
  }

  /** Returns the descriptions of {@code grants}, or null if it is empty. */
  @JsonProperty("grant")
  public @Nullable String describeGrants() {
    return grants.isEmpty() ? null : grants.stream().map(Grant::describe).collect(joining("; "));
  }

  @JsonIgnore
  public GitChanges getGitChanges() {
    // A card that an earlier release stored has none of these keys.
    return new GitChanges(
        requireNonNullElse(commits, List.of()),
        requireNonNullElse(refs, List.of()),
        requireNonNullElse(index, List.of()));
  }
}
