package dev.countersign.workspace.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.testing.GitWorkspace;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.FileSource;
import dev.countersign.workspace.git.RepositoryFormat;
import dev.countersign.workspace.git.RepositoryLocation;
import dev.countersign.workspace.git.RepositoryState;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import dev.countersign.workspace.publish.FaultInjectingFileOperations.Fault;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Files, refs and the index change together or not at all, whichever step fails. */
class GitPublishFaultTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final GitWorkspace git = new GitWorkspace(environment);
  private final Path root = environment.workspaceRoot;
  private final BlobStore blobs = new BlobStore(environment.tempDirectory.resolve("blobs"));
  private final List<PathChange> changes = new ArrayList<>();
  private GitPublication publication = GitPublication.NONE;

  GitPublishFaultTest() throws IOException {}

  private RepositoryState readState(Path workTree) throws IOException {
    try (var shadow =
        new ShadowRepository(
            new Workspace(workTree, root).getGitProgram(),
            RepositoryLocation.of(""),
            new RepositoryFormat(false, false),
            FileSource.REAL,
            environment.tempDirectory.resolve("objects"))) {
      return shadow.readState(true);
    }
  }

  private void planPublish() throws Exception {
    environment.initRepository("", "a", "a\n");
    git.runScript(
        "git branch old; git pack-refs --all; cp -a . ../next; cd ../next; git branch -qD old; git switch -qc topic; echo A > a; git commit -qam A");
    Path next = root.resolveSibling("next");
    changes.add(
        new PathChange("a", blobs.capture(root.resolve("a")), blobs.capture(next.resolve("a"))));
    var update =
        RepositoryUpdate.of(
            RepositoryLocation.of(""),
            new RepositoryFormat(false, false),
            false,
            readState(root),
            readState(next));
    publication =
        new GitPublishPlanner(
                new Workspace(root, root).getGitProgram(), next.resolve(".git/objects"), blobs)
            .planPublish(List.of(update), List.of(), List.of());
  }

  private Publisher createPublisher(int round, PublishFileOperations disk) {
    return new Publisher(environment.tempDirectory.resolve("journals-" + round), root, disk);
  }

  private void publish(Publisher publisher) throws IOException {
    publisher.publish(
        changes,
        List.of(),
        blobs,
        PublishJournal.Purpose.REVIEWED,
        NewPathAttributes.NONE,
        publication);
  }

  /** Objects are omitted, because a rollback retains them. */
  private Map<String, FileVersion> readFiles() throws IOException {
    Map<String, FileVersion> versions = new TreeMap<>();
    for (var file : FileSource.REAL.listFiles(root, _ -> true).entrySet()) {
      if (!file.getKey().matches("\\.git/objects/[^.]*(\\.\\w+)?")) {
        versions.put(file.getKey(), FileVersion.of(file.getValue()));
      }
    }
    return versions;
  }

  @ParameterizedTest
  @EnumSource(names = {"ONCE", "CRASH"})
  void aFailureAtAnyStepLeavesTheOldOrTheNewRepository(Fault fault) throws Exception {
    planPublish();
    Map<String, FileVersion> oldFiles = readFiles();
    int step = 0;
    for (; ; step++) {
      Publisher recovery =
          createPublisher(step, new FaultInjectingFileOperations(Integer.MAX_VALUE, fault));
      try {
        publish(createPublisher(step, new FaultInjectingFileOperations(step, fault)));
      } catch (IOException | FaultInjectingFileOperations.SimulatedCrash injected) {
        assertThat(recovery.recoverInterruptedPublish().orElse(List.of())).isEmpty();
      }
      if (recovery.findLastPublish().isPresent()) {
        break;
      }
      assertThat(readFiles()).as("after step %d", step).isEqualTo(oldFiles);
      FileTrees.listEntriesOrEmpty(root.resolve(".git/objects/pack"))
          .forEach(pack -> assertThat(pack.toFile().delete()).isTrue());
    }
    assertThat(step).isGreaterThan(30);
    assertThat(git.runScript(GitWorkspace.DESCRIBE_SCRIPT))
        .isEqualTo(git.runScript("cd ../next; " + GitWorkspace.DESCRIBE_SCRIPT));
  }

  @Test
  void aLockOfTheDevelopersGitBlocksThePublishAndIsRetained() throws Exception {
    planPublish();
    environment.writeFile(".git/index.lock", "");
    Map<String, FileVersion> oldFiles = readFiles();

    assertThatThrownBy(() -> publish(createPublisher(0, new PublishFileOperations())))
        .hasMessageContaining("another git process holds .git/index.lock");

    assertThat(readFiles()).isEqualTo(oldFiles);
  }
}
