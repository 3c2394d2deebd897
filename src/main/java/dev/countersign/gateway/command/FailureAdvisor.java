package dev.countersign.gateway.command;

import dev.countersign.action.Effect.SandboxResourceType;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.platform.ResolvedPath;
import dev.countersign.platform.ToolLocations;
import dev.countersign.sandbox.CommandEnvironment;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.SandboxRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Derives from a failed command's output which {@code sandbox} setting it lacked. */
record FailureAdvisor(FileEffectAnalyzer fileAnalyzer, HostEnvironment host, boolean confined) {
  private static final int MAX_SETTINGS_PER_KEY = 3;
  private static final int MAX_LINE_LENGTH = 2_000;
  private static final int MAX_LINES = 200;

  private static final Pattern VARIABLE_NAME = Pattern.compile("\\b[A-Z][A-Z0-9_]{3,}\\b");

  /** Variables of the shell, the sandbox or Countersign, which no setting should pass. */
  private static final Pattern OWN_VARIABLE =
      Pattern.compile(
          "HOME|PATH|TERM|SHELL|SHLVL|OLDPWD|TMPDIR|PAGER|MAIL|NO_COLOR|\\w+_PROXY|COUNTERSIGN_\\w+");

  private static final Pattern CONNECTION_ERROR =
      Pattern.compile("(?i)refused|(failed|unable|could ?n[o']t|can ?not|can't) (to )?connect");
  private static final Pattern LOCAL_PORT =
      Pattern.compile("(?:localhost|127\\.0\\.0\\.1|::1)[]\"')]*(?::|,? port[ =]|, )(\\d{4,5})\\b");
  private static final Pattern MISSING_FILE_ERROR =
      Pattern.compile(
          "(?i)no such ?file|not ?found|ENOENT|(does|did) ?n[o']t exist|(can ?not|can't|could ?n[o']t|unable to) (find|open|read|access|cd)");
  private static final Pattern OUTSIDE_PATH =
      Pattern.compile("(?<![\\w.:/])(?:\\.\\.)?/[\\w.@+/-]*\\w");
  private static final Pattern READ_ONLY_ERROR =
      Pattern.compile("(?i)read-only file ?system|\\bEROFS\\b|can't be written to");

  private static final Pattern DOCKER_ERROR =
      Pattern.compile("docker\\.sock|valid Docker environment");
  private static final Pattern REGISTRY_ERROR =
      Pattern.compile("E401|ENEEDAUTH|FETCH_401|status code: 401|401 (Unauthorized|Error)");
  private static final Pattern NESTED_SANDBOX_ERROR =
      Pattern.compile("No usable sandbox|Failed to move to new namespace|SUID sandbox helper");

  /** Returns notes for the agent; none if {@code result} is a success or was killed. */
  List<String> listNotes(ProcessResult result, SandboxRequest request) throws IOException {
    if (result.isSuccessful() || result.killed()) {
      return List.of();
    }
    List<String> lines =
        result.output().lines().filter(line -> line.length() <= MAX_LINE_LENGTH).toList();
    List<MissingSetting> settings = new ArrayList<>();
    addSettings(settings, SandboxResourceType.ENV, findVariables(lines, request));
    if (confined) {
      addSettings(settings, SandboxResourceType.SERVICES, findServices(lines, request));
      findPaths(lines, request, settings);
      if (DOCKER_ERROR.matcher(result.output()).find()) {
        settings.add(new MissingSetting("docker", "true"));
      }
      if (REGISTRY_ERROR.matcher(result.output()).find()) {
        addSettings(
            settings, SandboxResourceType.SECRETS, findRegistryFiles(result.output(), request));
      }
    }
    List<String> notes =
        new ArrayList<>(settings.stream().distinct().map(MissingSetting::formatNote).toList());
    if (confined && NESTED_SANDBOX_ERROR.matcher(result.output()).find()) {
      notes.add(
          MissingSetting.ADVICE_PREFIX
              + "A browser cannot start its own sandbox inside this one. Start it with --no-sandbox.");
    }
    findReadOnlyRepository(lines, request)
        .ifPresent(repository ->
            notes.add(
                MissingSetting.ADVICE_PREFIX
                    + "Outside the workspace, "
                    + repository
                    + " is read-only. If the build must write there, the developer can open that directory as the workspace."));
    return List.copyOf(notes);
  }

  /**
   * Returns the mounted directory around the workspace, if {@code lines} report a failed write to
   * it.
   */
  private Optional<Path> findReadOnlyRepository(List<String> lines, SandboxRequest request) {
    Path root = fileAnalyzer.getView().getWorkspace().getRoot();
    return request.mounts().stream()
        .map(SandboxRequest.BindMount::target)
        .filter(root::startsWith)
        .findFirst()
        .filter(_ -> lines.stream().anyMatch(READ_ONLY_ERROR.asPredicate()));
  }

  private static void addSettings(
      List<MissingSetting> settings, SandboxResourceType type, Stream<String> values) {
    values
        .distinct()
        .limit(MAX_SETTINGS_PER_KEY)
        .forEach(value -> settings.add(new MissingSetting(EnumNames.of(type), value)));
  }

  private static Stream<MatchResult> findMatches(
      List<String> lines, Pattern error, Pattern subject) {
    return lines.stream()
        .filter(error.asPredicate())
        .limit(MAX_LINES)
        .flatMap(line -> subject.matcher(line).results());
  }

  private Stream<String> findVariables(List<String> lines, SandboxRequest request) {
    return findMatches(lines, SecretRetryHandler.ERROR_LINE, VARIABLE_NAME)
        .map(MatchResult::group)
        .filter(name ->
            host.environment().containsKey(name)
                && !request.environment().containsKey(name)
                && !CommandEnvironment.isInherited(name)
                && !OWN_VARIABLE.matcher(name).matches());
  }

  private static Stream<String> findServices(List<String> lines, SandboxRequest request) {
    return findMatches(lines, CONNECTION_ERROR, LOCAL_PORT)
        .map(match -> Integer.parseInt(match.group(1)))
        .filter(port -> port >= 1024 && port <= 65_535 && !request.hostPorts().contains(port))
        .map(port -> "localhost:" + port);
  }

  /**
   * Adds the paths that the output reports missing, that exist on the host and were not mounted.
   */
  private void findPaths(List<String> lines, SandboxRequest request, List<MissingSetting> settings)
      throws IOException {
    Path root = fileAnalyzer.getView().getWorkspace().getRoot();
    List<String> readable = new ArrayList<>();
    List<String> secrets = new ArrayList<>();
    for (String name :
        findMatches(lines, MISSING_FILE_ERROR, OUTSIDE_PATH)
            .map(MatchResult::group)
            .distinct()
            .limit(MAX_LINES)
            .toList()) {
      Path path = root.resolve(name).normalize();
      Path realPath =
          ResolvedPath.of(path).map(ResolvedPath::realPath).filter(Files::exists).orElse(null);
      if (realPath == null
          || realPath.toString().matches("/(etc|proc|dev|run)(/.*)?")
          || host.home().startsWith(realPath)
          || isMounted(realPath, request)
          || fileAnalyzer.analyzeAccess(FileAccess.READ, realPath).location()
              != PathLocation.OUTSIDE) {
        continue;
      }
      if (!fileAnalyzer.isHidden(realPath)) {
        Path directory = realPath.resolve("..").normalize();
        readable.add(
            formatPath(
                Files.isDirectory(realPath) || host.home().startsWith(directory)
                    ? realPath
                    : directory));
      } else if (realPath.startsWith(host.home())) {
        secrets.add(formatPath(realPath));
      }
    }
    addSettings(settings, SandboxResourceType.READ, readable.stream());
    addSettings(settings, SandboxResourceType.SECRETS, secrets.stream());
  }

  private Stream<String> findRegistryFiles(String output, SandboxRequest request) {
    String fileName =
        output.contains("status code: 401")
            ? "settings.xml"
            : output.contains("401 Error") ? "pip.conf" : ".npmrc";
    return new ToolLocations(host)
        .listSettingsFiles().stream()
            .filter(
                file -> file.endsWith(fileName) && Files.exists(file) && !isMounted(file, request))
            .map(this::formatPath);
  }

  private static boolean isMounted(Path path, SandboxRequest request) {
    return request.mounts().stream().anyMatch(mount -> path.startsWith(mount.target()));
  }

  private String formatPath(Path path) {
    return path.startsWith(host.home())
        ? "~/" + PortablePaths.of(host.home().relativize(path))
        : path.toString();
  }
}
