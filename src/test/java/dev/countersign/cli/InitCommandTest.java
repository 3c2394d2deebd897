package dev.countersign.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.CliResult;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InitCommandTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  InitCommandTest() throws IOException {}

  /** The workspace is {@code tools/packages/app} in a repository. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          requirements.txt | pytest                  | .venv/bin/python     | .venv/bin/python -m pytest
          pyproject.toml   | [project.scripts]       | venv/bin/python      | PATH="$PWD/venv/bin:$PATH" venv/bin/python -m pytest
          pyproject.toml   | [project]               | poetry.lock          | poetry run pytest
          pyproject.toml   | [project]               | ../../../uv.lock     | uv run pytest
          package.json     | {"test": "vitest"}      | ../../pnpm-lock.yaml | pnpm test
          package.json     | {"test": "vitest"}      | ../../../../yarn.lock | npm test
          package.json     | {"build": "vite"}       | pnpm-lock.yaml       |
          package.json     | {"test": "echo no test specified && exit 1"} | package-lock.json |
          """)
  void theCheckUsesTheProjectsOwnEnvironment(
      String manifest, String content, String otherFile, String expectedCheck) throws Exception {
    environment.runGit("init", "-q");
    Path workspace = environment.writeFile("tools/packages/app/" + manifest, content).getParent();
    environment.writeFile("tools/packages/app/" + otherFile, "");

    assertThat(CliResult.runCli(environment, "", "init", "-C", workspace.toString()).exitCode())
        .isZero();

    assertThat(
            environment
                .getApp()
                .openWorkspace(workspace)
                .loadPolicy()
                .policy()
                .getCheckCommand()
                .orElse(null))
        .isEqualTo(expectedCheck);
  }
}
