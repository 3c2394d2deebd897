package dev.countersign.sandbox;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.CliResult;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuildCacheTest {
  private static final String STORE = ".local/share/pnpm/store";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  BuildCacheTest() throws IOException {}

  private long countCopies(String fileName) throws IOException {
    try (Stream<Path> copies =
        Files.find(
            environment.getApp().getHost().getDataDirectory().getCachesDirectory(),
            9,
            (path, _) -> path.endsWith(fileName))) {
      return copies.count();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void pnpmGetsAPrivateLayerOverTheDevelopersStore(boolean usesCopy) throws Exception {
    if (usesCopy) {
      environment.useOldBubblewrap();
    }
    environment.writeFile("../home/.npmrc", "store-dir=~/packages\n");
    Path entry = environment.writeFile("../home/packages/kit", "stored\n");
    TaskRunRecorder run =
        environment
            .initRepository(
                "", "job.sh", "cd $pnpm_config_store_dir && echo added >> kit && cat kit && pwd")
            .runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getToolResults().getFirst()).startsWith("stored\nadded\n" + entry.getParent());
    assertThat(entry).hasContent("stored\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"uv run mypy", "uv run mypy 2>&1 | tail"})
  void uvRunIsOfflineUntilItsCacheLacksAPackage(String failingCommand) throws Exception {
    Path program =
        environment.writeFile(
            "../home/bin/uv",
"""
#!/bin/sh
echo "offline=$UV_OFFLINE"
if [ "$UV_OFFLINE$2" = 1mypy ]; then echo 'Network connectivity is disabled'; exit 1; fi
""");
    FileTrees.setMode(program, 0755);
    environment.variables.merge("PATH", ":" + program.getParent(), String::concat);
    TaskRunRecorder run =
        environment
            .initRepository("", "pyproject.toml", "")
            .runTask(
                ALLOW_ALL,
                callRunCommand("uv run pytest"),
                callRunCommand("uv run --upgrade pytest"),
                callRunCommand(failingCommand));
    assertThat(run.getToolResults())
        .map(result -> result.lines().findFirst().orElseThrow())
        .containsExactly("offline=1", "offline=", "offline=");
    assertThat(run.getToolResults().getLast()).contains("This is the second run", "[exit code 0]");
  }

  @Test
  void aLargeStoreIsCopiedOnlyWhenACommandWritesToIt() throws Exception {
    environment.useOldBubblewrap();
    environment.writeFile("../home/" + STORE + "/large", "x".repeat(5_000_000));
    environment.initRepository(
        "",
        "pnpm-lock.yaml",
        "",
        "read.sh",
        "wc -c < ~/" + STORE + "/large",
        "write.sh",
        "touch ~/" + STORE + "/new");

    assertThat(
            environment
                .runTask(ALLOW_ALL, callRunCommand("bash read.sh"))
                .getToolResults()
                .getFirst())
        .startsWith("5000000\n");
    assertThat(countCopies("large")).isZero();

    assertThat(
            environment
                .runTask(ALLOW_ALL, callRunCommand("bash write.sh"))
                .getToolResults()
                .getFirst())
        .contains("[exit code 0]");
    assertThat(countCopies("large")).isOne();
    assertThat(environment.homeDirectory.resolve(STORE + "/new")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPackageBuildsInTheEnclosingOutputDirectoryButCannotWriteItsSiblings(boolean usesCopy)
      throws Exception {
    if (usesCopy) {
      environment.useOldBubblewrap();
    }
    environment.writeFile(
        "app/constraints.yaml",
        "acceptance: {required_check: t}\nchecks: {t: echo rebuilt >> ../target/log; cat ../target/log; touch ../Cargo.toml}\n");
    environment.initRepository("", "Cargo.toml", "[workspace]\n", "target/log", "built\n");
    String workspace = environment.workspaceRoot.resolve("app").toString();
    CliResult.runCli(environment, "", "trust", "-C", workspace, "--yes");

    assertThat(CliResult.runCli(environment, "o\n", "doctor", "-C", workspace).stdout())
        .contains(
            "| built\n",
            "| rebuilt\n",
            "Cargo.toml': Read-only file system",
            "open that directory as the workspace");
    assertThat(environment.readFile("target/log")).isEqualTo("built\n");
  }
}
