package dev.countersign.app.publish;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.gateway.host.PublishCommitBuilder;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A commit of the published changes, which the user requests.
 *
 * @param branch the current branch, or a new name if that is the default branch
 * @param mixedPaths files that are committed whole, including the user's uncommitted edits
 * @param hooks the git hooks that the commit would run
 */
public record CommitPlan(
    WorkspaceService workspaceService,
    String branch,
    List<String> paths,
    List<String> mixedPaths,
    List<String> hooks) {
  private static final int MAX_BRANCH_WORDS = 5;

  public static CommitPlan of(WorkspaceService workspaceService, String subject)
      throws IOException, InterruptedException {
    PublishCommitBuilder commit = createCommitBuilder(workspaceService);
    GitRepository repository = commit.git().workspace().getRepository();
    String generatedBranchName =
        Pattern.compile("[a-z0-9]+")
            .matcher(subject.toLowerCase(Locale.ROOT))
            .results()
            .limit(MAX_BRANCH_WORDS)
            .map(MatchResult::group)
            .collect(joining("-"));
    return new CommitPlan(
        workspaceService,
        repository.getDefaultBranches().contains(repository.getBranch())
            ? (generatedBranchName.isEmpty() ? "change" : generatedBranchName)
            : repository.getBranch(),
        commit.listPaths(),
        commit.listInseparablePaths(),
        commit.listHooks());
  }

  /**
   * Commits on the given branch, creating it unless it is the current one, and returns the output
   * of git.
   */
  public String createCommit(String targetBranch, String message, boolean withHooks)
      throws IOException, InterruptedException {
    PublishCommitBuilder commit = createCommitBuilder(workspaceService);
    GitRepository repository = commit.git().workspace().getRepository();
    if (paths.isEmpty()
        || !commit.listPaths().equals(paths)
        || !commit.listInseparablePaths().equals(mixedPaths)
        || !commit.listHooks().equals(hooks)) {
      throw new UsageException(
          "The files have changed since this was opened. Nothing was committed.");
    }
    if (workspaceService.loadPolicy().policy().isPullRequestOnly()
        && repository.getDefaultBranches().contains(targetBranch)) {
      throw new UsageException(
          "acceptance.merge is pull_request_only, so nothing is committed to "
              + targetBranch
              + ". Name a new branch.");
    }
    HistoryWriter recorder =
        workspaceService
            .findLastPublish()
            .map(workspaceService::createHistoryWriter)
            .orElseGet(workspaceService::createHistoryWriter);
    try (var _ = ActionId.create().openScope()) {
      recorder.recordDurably(
          new WriteEvent.Commit(
              ApprovalEvent.Responder.PERSON,
              message,
              withHooks ? hooks : List.of(),
              List.copyOf(paths),
              targetBranch));
      ActionEvent.Status status = ActionEvent.Status.FAILED;
      try {
        if (!targetBranch.equals(repository.getBranch())) {
          commit.git().createBranch(targetBranch);
        }
        ProcessResult result = commit.runCommit(message, withHooks);
        if (!result.isSuccessful()) {
          throw new UsageException("Nothing was committed. " + result.formatReport());
        }
        status = ActionEvent.Status.DONE;
        return result.output().strip();
      } catch (InvalidProposalException e) {
        throw new UsageException(e.getMessage());
      } finally {
        recorder.record(ActionEvent.Completed.of("commit", status));
      }
    }
  }

  private static PublishCommitBuilder createCommitBuilder(WorkspaceService workspaceService)
      throws IOException {
    return new PublishCommitBuilder(
        workspaceService
            .findGitCli()
            .orElseThrow(() ->
                new UsageException(
                    "A commit needs git, a repository, and your trust in the directory.")),
        workspaceService.createPublisher().getFileHistories());
  }
}
