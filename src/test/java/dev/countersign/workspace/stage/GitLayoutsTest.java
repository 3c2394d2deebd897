package dev.countersign.workspace.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.countersign.testing.GitWorkspace;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Commits are published in every layout and configuration of a repository. */
class GitLayoutsTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final GitWorkspace git = new GitWorkspace(environment);

  GitLayoutsTest() throws Exception {
    environment.writeFile(
        "../home/.gitconfig",
        "[user]\nname = Global\nemail = global@example.com\n[protocol \"file\"]\nallow = always\n");
    environment.initRepository("", "a", "a\n", "src/b", "b\n", "other/c", "c\n");
  }

  @Test
  void aNewRepositoryGetsTheDefaultConfigurationAndAnUndoRemovesIt() throws Exception {
    environment.writeFile(
        "generate.sh",
        "git init -q -b trunk app; cd app; git config alias.x y; echo 1 > main.py; git add .; git commit -qm generated");

    git.publishCommands("sh generate.sh");

    assertThat(
            git.runScript(
                "cd app; git log --format=%s; git status -sb; git fsck; ! git config alias.x"))
        .isEqualTo("generated\n## trunk\n");
    git.undoLastPublish();
    assertThat(environment.workspaceRoot.resolve("app")).doesNotExist();
  }

  @Test
  void aSubmoduleAndANestedRepositoryHaveTheirOwnCommits() throws Exception {
    git.runScript(
        "git clone -q . ../library; git submodule -q add ../library module; git commit -qm module; git init -q --object-format=sha256 nested; cd nested; git config user.name Nested; git commit -q --allow-empty -m start");

    git.publishCommands(
        "cd module && echo A > a && git commit -qam inner && cd .. && git commit -qam outer",
        "cd nested && echo n > n && git add n && git commit -qm added");

    assertThat(
            git.runScript(
                "git -C module log -1 --format=%s; git log -1 --format=%s; git -C nested log -1 --format='%s %an'; git status -s; git -C nested status -s"))
        .isEqualTo("inner\nouter\nadded Nested\n?? nested/\n");
  }

  @Test
  void aLinkedWorkTreePublishesToItsMainRepository() throws Exception {
    git.runScript("mv ../shop ../main; git -C ../main worktree add -q -b topic ../shop");
    String initialState = git.runScript(GitWorkspace.DESCRIBE_SCRIPT);

    git.publishCommands(
        "echo A > a; git commit -qam first",
        "git switch -qc next; git commit -q --allow-empty -m second");

    assertThat(git.runScript("git log --format=%s; git status -sb; git -C ../main status -sb"))
        .isEqualTo("second\nfirst\nstart\n## next\n## main\n");
    git.undoLastPublish();
    assertThat(git.runScript(GitWorkspace.DESCRIBE_SCRIPT)).isEqualTo(initialState);
  }

  @Test
  void aSparseCheckoutStaysSparseAndADirectoryCanBeMoved() throws Exception {
    git.runScript("git sparse-checkout set --sparse-index src");

    TaskRunRecorder run =
        git.publishCommands(
            "git mv src/b src/B; mkdir src/old; echo d > src/old/d; git add src; git commit -qm one");
    git.publishCommands("git mv src/old src/new && git commit -qm two");

    assertThat(run.getModelInput()).doesNotContain("uncommitted changes");
    assertThat(git.runScript("git status -s; git ls-files -t other src"))
        .isEqualTo("S other/c\nH src/B\nH src/new/d\n");
  }

  @Test
  void globalIgnoreRulesAndLineEndingsApply() throws Exception {
    environment.writeFile("../home/.config/git/ignore", "*.mine\n");
    git.runScript("git config --global core.autocrlf input; touch notes.mine");

    git.publishCommands("printf 'A\\r\\n' > a; git add -A && git commit -qm crlf");

    assertThat(git.runScript("git show --format= --name-only; git show HEAD:a; cat a"))
        .isEqualTo("a\nA\nA\r\n");
  }

  @Test
  void largeFileStorageObjectsArePublished() throws Exception {
    assumeTrue(Files.exists(Path.of("/usr/bin/git-lfs")), "git-lfs is not installed");
    git.runScript("git lfs install; git lfs track '*.png'; git add -A; git commit -qm lfs");

    git.publishCommands("echo picture > logo.png; git add -A && git commit -qm logo");

    assertThat(
            git.runScript("git show HEAD:logo.png; rm logo.png; git checkout -q .; cat logo.png"))
        .startsWith("version https://git-lfs")
        .endsWith("picture\n");
  }

  @Test
  void commitsAndTagsAreSignedOutsideTheSandbox() throws Exception {
    assumeTrue(Files.exists(Path.of("/usr/bin/ssh-keygen")), "ssh-keygen is not installed");
    git.runScript(
        "ssh-keygen -q -t ed25519 -N '' -f ~/key; echo \"test@example.com $(cat ~/key.pub)\" > ~/signers; git config gpg.format ssh; git config gpg.ssh.allowedSignersFile ~/signers; git config user.signingKey ~/key; git config commit.gpgSign true; git config tag.gpgSign true");

    git.publishCommands(
        "echo A > a; git commit -qam first; git commit -q --allow-empty -m second; git tag -am release v1");

    assertThat(
            git.runScript(
                "git verify-tag v1 2>/dev/null && git log --format='%s %G? %an' v1 && git status -s && git describe"))
        .isEqualTo("second G Test\nfirst G Test\nstart N Test\nv1\n");
  }

  @Test
  void globalHooksRun() throws Exception {
    FileTrees.setMode(
        environment.writeFile("../home/hooks/commit-msg", "#!/bin/sh\necho hooked > \"$1\"\n"),
        0755);
    git.runScript("git config --global core.hooksPath '~/hooks'");

    git.publishCommands("git commit -q --allow-empty -m x");

    assertThat(git.runScript("git log -1 --format=%s")).isEqualTo("hooked\n");
  }
}
