package dev.countersign.gateway.host;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.countersign.action.Card;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Transfers through the git shim, with a sibling bare repository that the sandbox cannot see. */
class GitShimTest {
  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  GitShimTest() throws IOException {}

  @BeforeEach
  void createRemote() throws Exception {
    fixture.initRepository("", "a", "a\n");
    fixture.runGit("init", "-q", "--bare", "-b", "main", "../remote.git");
    fixture.runGit(
        "remote", "add", "origin", "file://" + fixture.tempDirectory.resolve("remote.git"));
    fixture.runGit("push", "-qu", "origin", "main");
  }

  private void commitOnRemote() throws Exception {
    fixture.runGit("clone", "-q", "../remote.git", "../other");
    fixture.writeFile("../other/a", "upstream\n");
    fixture.runGit(
        "-C",
        "../other",
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "commit",
        "-qam",
        "upstream");
    fixture.runGit("-C", "../other", "push", "-q");
  }

  @Test
  void fetchedRefsAreVisibleInTheSameCommandAndTheNext() throws Exception {
    commitOnRemote();
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand(
                "git show origin/main:a && git fetch -q --all && git show origin/main:a FETCH_HEAD:a"),
            callRunCommand("git show origin/main:a; git ls-remote --heads origin | wc -l"));
    assertThat(run.getToolResults())
        .containsExactly("a\nupstream\nupstream\n[exit code 0]", "upstream\n1\n[exit code 0]");
    assertThat(run.cards).isEmpty();
  }

  @Test
  void aChainCommitsPullsAndPushesWithOneCardAndOneReview() throws Exception {
    commitOnRemote();
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand(
                "git switch -qc topic && echo n > n && git add n && git commit -qm mine && git pull -q --rebase origin main && git push -qu origin HEAD && git status -sb"));
    assertThat(run.getToolResults()).containsExactly("## topic...origin/topic\n[exit code 0]");
    assertThat(run.cards)
        .extracting(Card::kind)
        .containsExactly(Card.Kind.ACTION, Card.Kind.PUBLISH);
    assertThat(fixture.runGit("-C", "../remote.git", "log", "--format=%s", "topic"))
        .isEqualTo("mine\nupstream\nstart\n");
  }

  @Test
  void aPushInAPipelineUploadsLfsContent() throws Exception {
    assumeTrue(Files.exists(Path.of("/usr/bin/git-lfs")), "git-lfs is not installed");
    fixture.runGit("lfs", "install");
    fixture.runGit("lfs", "track", "*.png");
    fixture.writeFile("logo.png", "picture\n");
    fixture.runGit("add", "-A");
    fixture.runGit("commit", "-qm", "logo");
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL, callRunCommand("git push --no-verify origin main 2>&1 | tail -1"));
    assertThat(run.cards).hasSize(1);
    fixture.runGit(
        "clone", "-q", "file://" + fixture.tempDirectory.resolve("remote.git"), "../copy");
    assertThat(fixture.readFile("../copy/logo.png"))
        .as("%s", run.getToolResults())
        .isEqualTo("picture\n");
  }

  @Test
  void aScriptCannotPushCommitsThatAreNotPublished() throws Exception {
    fixture.writeFile("job.sh", "git commit -q --allow-empty -m inner && git push origin main");
    TaskRunRecorder run = fixture.runTask(ALLOW_ALL, callRunCommand("sh job.sh"));
    assertThat(run.getToolResults().getFirst()).contains("git did not run", "[exit code 1]");
    assertThat(fixture.runGit("-C", "../remote.git", "log", "--format=%s")).isEqualTo("start\n");
  }

  @Test
  void aPrivateRepositoryPushesInsideTheSandbox() throws Exception {
    fixture.writeFile(
        "job.sh",
        "cd /tmp && git init -q --bare r && git clone -q r c 2>/dev/null && cd c"
            + " && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m x && git push -q origin HEAD && git -C ../r log --format=%s");
    TaskRunRecorder run = fixture.runTask(ALLOW_ALL, callRunCommand("sh job.sh"));
    assertThat(run.getToolResults()).containsExactly("x\n[exit code 0]");
    assertThat(run.cards).isEmpty();
  }
}
