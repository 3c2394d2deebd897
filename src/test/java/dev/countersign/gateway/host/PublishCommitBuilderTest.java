package dev.countersign.gateway.host;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.app.publish.CommitPlan;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A commit contains all published changes and nothing else, in various repository states. */
class PublishCommitBuilderTest {
  private static final String LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  PublishCommitBuilderTest() throws IOException {}

  private CommitPlan createCommitPlan() throws Exception {
    return CommitPlan.of(fixture.getWorkspaceService(), "");
  }

  private void commitPublishedChanges() throws Exception {
    createCommitPlan().createCommit("main", "x", false);
  }

  private void saveEdit(String path, String old, String replacement) throws IOException {
    fixture.writeFile(path, fixture.readFile(path).replace(old, replacement));
  }

  private String showLastCommit() throws Exception {
    return fixture.runGit("show", "--name-status", "--no-renames", "--format=");
  }

  @Test
  void savesBetweenAndAfterPublishesDropNothingThatWasPublished() throws Exception {
    fixture.initRepository("", "a", LINES).runTask(ALLOW_ALL, callEditFile("a", "1", "one"));
    saveEdit("a", "3", "mine");
    fixture.runTask(ALLOW_ALL, callEditFile("a", "5", "five"), callWriteFile("new", "new\n"));
    saveEdit("a", "9", "mine");
    saveEdit("new", "new", "newer");
    assertThat(createCommitPlan().mixedPaths()).containsExactly("new");
    commitPublishedChanges();
    assertThat(fixture.runGit("show", "HEAD:a", "HEAD:new"))
        .isEqualTo(LINES.replace("1", "one").replace("5", "five") + "newer\n");
    assertThat(createCommitPlan().paths()).isEmpty();
  }

  @Test
  void commitsAPublishThatRevertsACommittedOne() throws Exception {
    fixture.initRepository("", "a", LINES).writeFile("a", LINES.replace("9", "mine"));
    fixture.runTask(ALLOW_ALL, callEditFile("a", "1", "one"));
    commitPublishedChanges();
    fixture.runTask(ALLOW_ALL, callEditFile("a", "one", "1"), callEditFile("a", "5", "five"));
    commitPublishedChanges();
    assertThat(fixture.runGit("show", "HEAD:a")).isEqualTo(LINES.replace("5", "five"));
  }

  @Test
  void excludesAPublishThatTheUserRevertedOrRewrote() throws Exception {
    fixture.initRepository("", "a", LINES, "b", LINES);
    fixture.runTask(ALLOW_ALL, callEditFile("a", "1", "one"), callEditFile("b", "1", "one"));
    fixture.runGit("checkout", "a");
    saveEdit("b", "one", "uno");
    fixture.runGit("commit", "-qam", "mine");
    saveEdit("a", "9", "mine");
    saveEdit("b", "uno", "eins");
    assertThat(createCommitPlan().paths()).isEmpty();
  }

  @Test
  void commitsModeAndTypeChangesWithoutSiblingFiles() throws Exception {
    fixture.initRepository("", "tool", "x\n", "f", "f\n", "d/x", "x\n", "e/y", "y\n");
    fixture.runTask(
        ALLOW_ALL,
        callRunCommand("chmod +x tool; rm -r f d e"),
        callRunCommand("mkdir f; touch f/g d; ln -s f e"));
    fixture.writeFile("f/.env", "mine\n");
    assertThat(createCommitPlan().mixedPaths()).isEmpty();
    commitPublishedChanges();
    assertThat(showLastCommit()).isEqualTo("A\td\nD\td/x\nA\te\nD\te/y\nD\tf\nA\tf/g\nM\ttool\n");
    assertThat(fixture.runGit("status", "--short")).isEmpty();
    assertThat(createCommitPlan().paths()).isEmpty();
  }

  @Test
  void convertedLineEndingsAreNotUserEdits() throws Exception {
    fixture.initRepository("", ".gitattributes", "a eol=crlf\n", "a", LINES.replace("\n", "\r\n"));
    saveEdit("a", "9", "mine");
    fixture.runTask(ALLOW_ALL, callEditFile("a", "1", "one"));
    commitPublishedChanges();
    assertThat(fixture.runGit("show", "HEAD:a")).isEqualTo(LINES.replace("1", "one"));
    assertThat(createCommitPlan().paths()).isEmpty();
  }

  @Test
  void preservesIndexedUserEditsOfTheSameFile() throws Exception {
    fixture.initRepository("", "a", LINES).writeFile("a", LINES.replace("9", "added"));
    fixture.runGit("add", "a");
    saveEdit("a", "added", "later");
    fixture.runTask(
        ALLOW_ALL, callEditFile("a", "1", "one"), callRunCommand("git commit --dry-run"));
    assertThat(fixture.runGit("show", ":a")).isEqualTo(LINES.replace("9", "added"));
    commitPublishedChanges();
    assertThat(fixture.runGit("show", ":a"))
        .isEqualTo(LINES.replace("1", "one").replace("9", "added"));
  }

  @Test
  void skipsFilesInSubmodules() throws Exception {
    fixture.initRepository("", "a", LINES).writeFile("lib/x", "x\n");
    fixture.runGit("-C", "lib", "init", "-q");
    fixture.runGit("-C", "lib", "add", "x");
    fixture.runGit(
        "-C", "lib", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-mx");
    fixture.runGit("add", "lib");
    fixture.runGit("commit", "-qm", "lib");
    fixture.runTask(ALLOW_ALL, callEditFile("a", "1", "one"), callEditFile("lib/x", "x", "y"));
    commitPublishedChanges();
    assertThat(showLastCommit()).isEqualTo("M\ta\n");
  }

  @Test
  void preservesAMergeInProgress() throws Exception {
    fixture.initRepository("", "a", LINES).runGit("checkout", "-qb", "side");
    fixture.runGit("commit", "-q", "--allow-empty", "-m", "side");
    fixture.runGit("checkout", "-q", "main");
    fixture.runGit("merge", "-q", "--no-ff", "--no-commit", "side");
    fixture.runTask(ALLOW_ALL, callEditFile("a", "1", "one"));
    assertThatThrownBy(() -> createCommitPlan().createCommit("new", "x", false))
        .hasMessageContaining("under way");
    assertThat(fixture.workspaceRoot.resolve(".git/MERGE_HEAD")).exists();
  }

  @Test
  void theFirstCommitAndOneOnADetachedHeadWork() throws Exception {
    fixture.initRepository("").runGit("update-ref", "-d", "HEAD");
    fixture.runTask(ALLOW_ALL, callWriteFile("-é *", "x\n"));
    commitPublishedChanges();
    assertThat(fixture.runGit("ls-tree", "-z", "--name-only", "HEAD")).isEqualTo("-é *\0");
    fixture.runGit("checkout", "-q", "--detach");
    fixture.runTask(ALLOW_ALL, callWriteFile("b", "b\n"));
    createCommitPlan().createCommit(createCommitPlan().branch(), "x", false);
    assertThat(fixture.runGit("ls-tree", "-z", "--name-only", "HEAD")).isEqualTo("-é *\0b\0");
  }

  @Test
  void subdirectoryWorkspaceCommitsItsChangesAndPreservesSiblings() throws Exception {
    fixture.initRepository("", "sub/a", LINES, "beside", "old\n").writeFile("beside", "mine\n");
    saveEdit("sub/a", "9", "mine");
    WorkspaceService subdirectoryService =
        fixture.getApp().openWorkspace(fixture.workspaceRoot.resolve("sub"));
    subdirectoryService.trustRules(subdirectoryService.loadPolicy());
    var model =
        new FakeModel(
            callEditFile("a", "1", "one"),
            callRunCommand("git commit -am x"),
            callRunCommand("git reset --hard"));
    try (AgentSession session =
        fixture
            .getApp()
            .createSessionService(subdirectoryService)
            .startSession(AgentFactory.of(model), "Go.")) {
      new TaskRunRecorder(model, ALLOW_ALL).runTask(session, Optional.of("Go."));
    }
    assertThat(fixture.runGit("log", "--format=%s")).isEqualTo("start\n");
    CommitPlan.of(subdirectoryService, "").createCommit("main", "x", false);
    assertThat(fixture.runGit("show", "HEAD:sub/a")).isEqualTo(LINES.replace("1", "one"));
    assertThat(fixture.readFile("beside")).isEqualTo("mine\n");
  }
}
