package dev.countersign.workspace.stage;

import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.GitWorkspace;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.publish.PublishConflictException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Local git runs on the stage, and the developer's repository changes only by a publish. */
class StagedGitTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final GitWorkspace git = new GitWorkspace(environment);

  StagedGitTest() throws IOException {}

  private void initRepository(String rules) throws Exception {
    environment.initRepository(rules, "a", "a\n", "b", "b\n", "locked/c", "c\n");
  }

  @Test
  void theReviewListsCommitsWithTheirDiffsAndAnUndoSurvivesGarbageCollection() throws Exception {
    initRepository("");
    String initialState = git.runScript(GitWorkspace.DESCRIBE_SCRIPT);

    Card card =
        git.publishCommands(
                "git switch -qc topic && echo A > a && git commit -qam first",
                "echo B > b && git add b && git commit -qm \"$(cat <<'END'\nsecond\nEND\n)\"")
            .getPublishCard();

    assertThat(card.commits())
        .extracting(commit ->
            commit.subject() + " " + commit.files().stream().map(FileChange::path).toList())
        .containsExactly("first [a]", "second [b]");
    assertThat(card.refs())
        .extracting(GitChanges.RefMove::name)
        .containsExactlyInAnyOrder("HEAD", "refs/heads/topic");
    assertThat(git.runScript("git status -sb; git gc -q")).isEqualTo("## topic\n");
    git.undoLastPublish();
    assertThat(git.runScript(GitWorkspace.DESCRIBE_SCRIPT)).isEqualTo(initialState);
  }

  @Test
  void theDevelopersConcurrentCommitIsNeverLost() throws Exception {
    initRepository("");

    TaskRunRecorder run =
        git.runCommands(
            card -> {
              if (card.kind() == Card.Kind.PUBLISH) {
                git.runScript("echo mine > b; git commit -qam mine");
              }
              return ONCE;
            },
            "echo A > a; git commit -qam agent");

    assertThat(run.endEvent.reason()).contains("You changed refs/heads/main");
    assertThat(git.runScript("git log --format=%s; git status -s")).isEqualTo("mine\nstart\n");
  }

  @Test
  void theStagedIndexFollowsACommitOfTheDeveloper() throws Exception {
    initRepository("");

    git.runCommands(
        card -> {
          if (card.kind() == Card.Kind.ACTION) {
            git.runScript("echo mine > b; git commit -qam mine");
          }
          return ONCE;
        },
        "echo A > a; git add a",
        "git commit -qm agent");

    assertThat(git.runScript("git log -2 --format=%s --name-only; git status -s"))
        .isEqualTo("agent\n\na\nmine\n\nb\n");
    git.runScript("git commit -q --allow-empty -m later");
    assertThatThrownBy(git::undoLastPublish)
        .isInstanceOf(PublishConflictException.class)
        .hasMessageContaining("refs/heads/main");
  }

  @Test
  void historyIsNoWayAroundTheRules() throws Exception {
    initRepository("scope: {deny: [locked/]}\nacceptance: {merge: pull_request_only}");
    environment.writeFile(
        "hide.sh",
        "git switch -qc topic; echo x > locked/c; git commit -qam x; git checkout -q main");
    environment.writeFile("index.sh", "echo x > locked/c; git add locked; echo c > locked/c");
    environment.writeFile("main.sh", "git commit -q --allow-empty -m x");

    TaskRunRecorder run = git.runCommands(ALLOW_ALL, "sh hide.sh", "sh index.sh");

    assertThat(run.getToolResults())
        .hasSize(2)
        .allMatch(result -> result.contains("Refused by scope.deny"));
    assertThat(git.runCommands(ALLOW_ALL, "sh main.sh").getToolResults().getFirst())
        .contains("Refused by acceptance.merge");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void filesFromExistingCommitsAreNotTheAgentsWrites() throws Exception {
    initRepository("scope: {deny: [locked/]}");
    git.runScript(
        "git switch -qc side; echo side > locked/c; git rm -q b; git commit -qam side; git switch -q main");

    TaskRunRecorder run =
        git.publishCommands(
            "git switch -qc topic && echo A > a && git commit -qam A",
            "git merge -q --no-edit side");

    assertThat(run.getActionCards()).extracting(Card::rule).containsOnly("permissions.git_history");
    assertThat(git.runScript("cat locked/c; git status -s")).isEqualTo("side\n");
  }

  @Test
  void aCommittedSecretAsksAndAHiddenFileIsNotAdded() throws Exception {
    initRepository("");
    environment.writeFile(".netrc", "machine example.com password s3cr3t-Value-91\n");
    environment.writeFile("settings.txt", "AKIA" + "QWERTY7890ZXCVBN\n");

    TaskRunRecorder run =
        git.runCommands(
            card ->
                card.rule().equals("permissions.secrets")
                    ? new CardAnswer(CardAnswer.Choice.DENY, "no")
                    : ONCE,
            "git add -A && git commit -qm all",
            "rm settings.txt; echo A > a; git add -A && git commit -qm some");

    assertThat(run.getToolResults().getFirst()).contains("dropped");
    assertThat(git.runScript("git show --format=%s --name-only")).isEqualTo("some\n\na\n");
  }

  @Test
  void binaryDataThatResemblesAnAssignmentIsCommittedWithoutASecretsCard() throws Exception {
    initRepository("");
    environment.writeFile("logo.png", "PNG\0\0\npassword=x7Qz9Kp2Lm4v\n\0");

    git.runCommands(
        card ->
            card.rule().equals("permissions.secrets")
                ? new CardAnswer(CardAnswer.Choice.DENY, "no")
                : ONCE,
        "git add -A && git commit -qm logo");

    assertThat(git.runScript("git show --format=%s --name-only")).isEqualTo("logo\n\nlogo.png\n");
  }

  @Test
  void hooksRunInTheSandboxAndAreNeverPublished() throws Exception {
    initRepository("");
    FileTrees.setMode(
        environment.writeFile(".git/hooks/pre-commit", "#!/bin/sh\necho hooked > b; git add b\n"),
        0755);
    environment.writeFile(
        "job.sh",
        "git config core.fsmonitor 'touch "
            + environment.tempDirectory
            + "/ran'; cp .git/hooks/pre-commit .git/hooks/post-merge; git commit -q --allow-empty -m x");
    String configuration = environment.readFile(".git/config");

    assertThat(git.publishCommands("sh job.sh").getToolResults().getFirst())
        .contains("never published");

    assertThat(git.runScript("git show HEAD:b")).isEqualTo("hooked\n");
    assertThat(environment.readFile(".git/config")).isEqualTo(configuration);
    assertThat(Stream.of(".git/hooks/post-merge", "../ran"))
        .noneMatch(path -> Files.exists(environment.workspaceRoot.resolve(path)));
  }

  @Test
  void aRebaseIsPublishedOnlyWhenItIsConcluded() throws Exception {
    initRepository("");
    git.runScript(
        "git switch -qc topic; echo topic > a; git commit -qam topic; git switch -q main; echo main > a; git commit -qam main; git switch -q topic");
    assertThat(git.runCommands(ALLOW_ALL, "git rebase main").endEvent.reason())
        .contains(".git/rebase-merge exists");
    git.runScript("! git rebase main");

    git.publishCommands("echo both > a; git add a", "git rebase --continue");

    assertThat(git.runScript("git log --format=%s; git status -sb"))
        .isEqualTo("topic\nmain\nstart\n## topic\n");
    assertThat(environment.workspaceRoot.resolve(".git/rebase-merge")).doesNotExist();
    git.undoLastPublish();
    assertThat(git.runScript("git status")).contains("rebase in progress", "both modified");
  }

  @Test
  void aRejectionInsideACommitGoesBackToTheAgent() throws Exception {
    initRepository("");

    TaskRunRecorder run =
        environment.runTask(
            card ->
                card.kind() == Card.Kind.PUBLISH && card.files().size() == 2
                    ? new CardAnswer(
                        CardAnswer.Choice.ONCE,
                        "",
                        List.of(new ReviewAction.RejectChange(card.files().getLast(), Set.of(0))))
                    : ONCE,
            FakeModel.callRunCommand("echo A > a; echo B > b; git commit -qam both"),
            FakeModel.replyText("Done."),
            FakeModel.callRunCommand("git commit -qa --amend -m one"));

    assertThat(run.getModelInput()).contains("rejected changes to b that are inside your commits");
    assertThat(git.runScript("git log main~..main --format=%s --name-only; git status -s"))
        .isEqualTo("one\n\na\n");
  }

  @Test
  void aPoppedStashIsRetainedIfPartOfItIsRejected() throws Exception {
    initRepository("");
    git.runScript("echo A > a; echo B > b; git stash -q");

    environment.runTask(
        card ->
            card.kind() == Card.Kind.PUBLISH
                ? new CardAnswer(
                    CardAnswer.Choice.ONCE,
                    "",
                    List.of(new ReviewAction.RejectChange(card.files().getLast(), Set.of(0))))
                : ONCE,
        FakeModel.callRunCommand("git stash pop"));

    assertThat(git.runScript("cat a; git show stash:b")).isEqualTo("A\nB\n");
  }

  @Test
  void gitInThePrivateTemporaryDirectoryAsksNothing() throws Exception {
    initRepository("");
    environment.writeFile(
        "../home/.gitconfig", "[user]\nname = Global\nemail = global@example.com\n");

    TaskRunRecorder run =
        git.runCommands(
            PUBLISH_ONLY,
            "cd /tmp && git init -q demo && cd demo && git commit -q --allow-empty -m x && git log --format=%an");

    assertThat(run.cards).isEmpty();
    assertThat(run.getToolResults().getFirst()).startsWith("Global");
  }

  @Test
  void discardingTheDevelopersWorkAsksAndCanBeUndone() throws Exception {
    initRepository("");
    environment.writeFile("b", "mine\n");

    assertThat(git.publishCommands("git reset --hard").cards)
        .extracting(Card::rule, Card::destructive)
        .containsExactly(tuple("discards_work", true), tuple("review", true));

    git.undoLastPublish();
    assertThat(environment.readFile("b")).isEqualTo("mine\n");
  }

  @Test
  void aStashThatOnlyTheLayerContainsCanBeApplied() throws Exception {
    initRepository("");
    git.runCommands(card -> CardAnswer.DENY, "echo A > a; git stash -q; echo B > b");
    // Release 0.3.0 stored no git directory beside the layer.
    git.runScript("rm -r ../data/stages/*/*/git");

    try (var session =
        environment
            .getSessionService()
            .resumeSession(
                AgentFactory.of(new FakeModel(FakeModel.callRunCommand("git stash pop"))))
            .orElseThrow()) {
      new TaskRunRecorder(new FakeModel(), ALLOW_ALL).runTask(session, Optional.of("Go on."));
    }

    assertThat(git.runScript("cat a b; git stash list")).isEqualTo("A\nB\n");
  }
}
