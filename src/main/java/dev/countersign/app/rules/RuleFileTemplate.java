package dev.countersign.app.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.Profile;
import dev.countersign.policy.RuleFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The initial {@code constraints.yaml} of a workspace.
 *
 * @param buildSystem the detected build system, or empty
 * @param checkCommand the command that must pass before a publish, or empty for none
 */
public record RuleFileTemplate(Profile profile, String buildSystem, String checkCommand) {
  /**
   * Matches if a file with the glob {@code file} contains {@code text}. The first match applies.
   */
  private record BuildSystemMarker(
      String file, String text, String buildSystem, String checkCommand) {}

  private static final List<BuildSystemMarker> BUILD_SYSTEM_MARKERS =
      List.of(
          new BuildSystemMarker("mvnw", "", "Maven", "./mvnw -B verify"),
          new BuildSystemMarker("pom.xml", "", "Maven", "mvn -B verify"),
          new BuildSystemMarker("gradlew", "", "Gradle", "./gradlew check"),
          new BuildSystemMarker("build.gradle*", "", "Gradle", "gradle check"),
          new BuildSystemMarker("Cargo.toml", "", "Cargo", "cargo test"),
          new BuildSystemMarker("go.mod", "", "Go", "go test ./..."),
          new BuildSystemMarker("pnpm-lock.yaml", "", "pnpm", "pnpm test"),
          new BuildSystemMarker("bun.lock*", "", "Bun", "bun run test"),
          new BuildSystemMarker("yarn.lock", "", "Yarn", "yarn test"),
          new BuildSystemMarker("package.json", "\"test\"", "npm", "npm test"),
          new BuildSystemMarker("uv.lock", "", "uv", "uv run pytest"),
          new BuildSystemMarker("poetry.lock", "", "Poetry", "poetry run pytest"),
          new BuildSystemMarker("pdm.lock", "", "PDM", "pdm run pytest"),
          new BuildSystemMarker("Pipfile", "", "Pipenv", "pipenv run pytest"),
          new BuildSystemMarker(
              "{pyproject.toml,setup.py,pytest.ini,requirements.txt}",
              "",
              "Python",
              "python3 -m pytest"),
          new BuildSystemMarker(".rspec", "", "Bundler", "bundle exec rspec"),
          new BuildSystemMarker("Gemfile", "", "Bundler", "bundle exec rake test"),
          new BuildSystemMarker("*.{sln,slnx,csproj,fsproj}", "", ".NET", "dotnet test"),
          new BuildSystemMarker("Makefile", "test:", "Make", "make test"));

  public static RuleFileTemplate detectTemplate(WorkspaceService workspaceService)
      throws IOException {
    for (BuildSystemMarker marker : BUILD_SYSTEM_MARKERS) {
      if (marker.buildSystem().matches("p?npm|Bun|Yarn")
          && lacksTestScript(workspaceService.getRoot())) {
        continue;
      }
      if (containsText(workspaceService.getRoot(), marker.file(), marker.text())) {
        String command = adaptCommand(marker, workspaceService);
        String buildSystem =
            BUILD_SYSTEM_MARKERS.stream()
                .filter(other -> other.checkCommand().equals(command))
                .findFirst()
                .orElse(marker)
                .buildSystem();
        return new RuleFileTemplate(Profile.BALANCED, buildSystem, command);
      }
    }
    return new RuleFileTemplate(Profile.BALANCED, "", "");
  }

  /**
   * Uses the project's own virtual environment, and the package manager of an enclosing repository.
   */
  private static String adaptCommand(BuildSystemMarker marker, WorkspaceService workspaceService)
      throws IOException {
    if (marker.buildSystem().equals("Python")) {
      for (String environment : List.of(".venv", "venv", "env", ".env")) {
        for (String interpreter : List.of("/bin/python", "/Scripts/python.exe")) {
          if (Files.exists(workspaceService.getRoot().resolve(environment + interpreter))) {
            // Tests that run the project's own programs need the environment's PATH.
            String searchPath =
                interpreter.startsWith("/bin")
                        && containsText(
                            workspaceService.getRoot(),
                            "{pyproject.toml,setup.py,setup.cfg}",
                            "\\[project\\.scripts]|console_scripts")
                    ? "PATH=\"$PWD/" + environment + "/bin:$PATH\" "
                    : "";
            return searchPath + environment + interpreter + " -m pytest";
          }
        }
      }
      if (isEnclosedBy(workspaceService, "uv.lock")) {
        return "uv run pytest";
      }
    } else if (marker.buildSystem().equals("npm")) {
      for (BuildSystemMarker lockFile : BUILD_SYSTEM_MARKERS) {
        if (lockFile.buildSystem().matches("pnpm|Bun|Yarn")
            && isEnclosedBy(workspaceService, lockFile.file())) {
          return lockFile.checkCommand();
        }
      }
    }
    return marker.checkCommand();
  }

  /** The script that {@code npm init} writes always fails, so it would prevent every publish. */
  private static boolean lacksTestScript(Path root) throws IOException {
    return Files.isRegularFile(root.resolve("package.json"))
        && !containsText(root, "package.json", "\"test\"\\s*:(?!.*no test specified)");
  }

  private static boolean containsText(Path directory, String fileGlob, String regex)
      throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, fileGlob)) {
      for (Path file : files) {
        if (Files.isRegularFile(file)
            && (regex.isEmpty()
                || Pattern.compile(regex).matcher(Files.readString(file, ISO_8859_1)).find())) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Tests whether a directory between the workspace and its repository's root has the file {@code
   * fileGlob}.
   */
  private static boolean isEnclosedBy(WorkspaceService workspaceService, String fileGlob)
      throws IOException {
    List<Path> repository =
        workspaceService.loadWorkspace().getRepository().listEnclosingDirectories();
    for (Path directory = workspaceService.getRoot().getParent();
        directory != null && !repository.isEmpty() && directory.startsWith(repository.getFirst());
        directory = directory.getParent()) {
      if (containsText(directory, fileGlob, "")) {
        return true;
      }
    }
    return false;
  }

  public String renderYaml() {
    // Every JSON string is a valid YAML string.
    String checkSection =
        checkCommand.isBlank()
            ? ""
            : "\n# Must pass on the staged change before it can be published.\nacceptance:\n  required_check: tests\nchecks:\n  tests: "
                + Json.toTree(checkCommand.strip())
                + "\n";
    return """
    # What coding agents may do in this directory. No agent can change this file.
    version: 1
    profile: %s  # balanced, careful or offline

    # scope:
    #   allow: ["src/**"]   # a write anywhere else asks
    #   deny: ["infra/**"]  # never written
    """
            .formatted(EnumNames.of(profile))
        + checkSection;
  }

  /** Writes the file, which must not exist yet. */
  public Path writeRuleFile(WorkspaceService workspaceService) throws IOException {
    Path file = workspaceService.getRoot().resolve(RuleFiles.CONSTRAINTS);
    try {
      return Files.writeString(file, renderYaml(), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new UsageException(file + " exists already and was left as it is.");
    }
  }
}
