package dev.countersign.sandbox;

import static java.util.stream.Collectors.joining;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.platform.ToolLocations;
import dev.countersign.platform.ToolchainPaths;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;

/** Builds the environment of a sandboxed command from an allowlist. */
public final class CommandEnvironment {
  private static final Pattern INHERITED_NAMES =
      Pattern.compile(
          "LANG|LANGUAGE|LC_\\w+|TZ|(COLOR)?TERM|(NO|FORCE)_COLOR|CC|CXX|CGO_ENABLED|USER|LOGNAME|(PYENV|RBENV)_VERSION|RUSTUP_TOOLCHAIN|GO(TOOLCHAIN|PRIVATE|NOPROXY|NOSUMDB|INSECURE)"
              + "|UV_(NATIVE_TLS|SYSTEM_CERTS)|NODE_USE_SYSTEM_CA|PIP_TRUSTED_HOST|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)");

  /** Variables that name package mirrors. They are inherited without their credentials. */
  private static final Pattern MIRROR_NAMES =
      Pattern.compile(
          "(?i:p?npm_config_registry)|(COREPACK_NPM|YARN|BUN_CONFIG)_REGISTRY|YARN_NPM_REGISTRY_SERVER|GO(PROXY|SUMDB)|MVNW_REPOURL"
              + "|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX|UV_PYTHON_INSTALL_MIRROR|RUSTUP_DIST_SERVER|CARGO_REGISTRIES_\\w+_INDEX"
              + "|PLAYWRIGHT_DOWNLOAD_HOST");

  /** Variables that Windows programs require to start. */
  private static final Pattern INHERITED_WINDOWS_NAMES =
      Pattern.compile(
          "(?i)SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|OS|USER(PROFILE|NAME)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*|W6432)|PROCESSOR_\\w+|NUMBER_OF_PROCESSORS");

  /**
   * Disables pagers, editors and prompts, and stops {@code git status} from rewriting the index.
   */
  static final Map<String, String> NON_INTERACTIVE_VARIABLES =
      Map.of(
          "PAGER",
          "cat",
          "GIT_PAGER",
          "cat",
          "GIT_EDITOR",
          "true",
          "GIT_TERMINAL_PROMPT",
          "0",
          "GIT_OPTIONAL_LOCKS",
          "0");

  /** Commits are signed when they are published, and a stage is never repacked. */
  private static final List<Map.Entry<String, String>> GIT_OVERRIDES =
      List.of(
          Map.entry("core.attributesFile", GitConfigSanitizer.ATTRIBUTES_PATH),
          Map.entry("commit.gpgSign", "false"),
          Map.entry("tag.gpgSign", "false"),
          Map.entry("gc.auto", "0"),
          Map.entry("maintenance.auto", "false"),
          Map.entry("core.fsmonitor", "false"));

  private CommandEnvironment() {}

  /** Tests whether commands get the host's variable {@code name} without a card. */
  public static boolean isInherited(String name) {
    return INHERITED_NAMES.matcher(name).matches()
        || MIRROR_NAMES.matcher(name).matches()
        || ToolLocations.isLocationVariable(name)
        || NetworkSettings.AUTHORITY_VARIABLES.contains(name)
        || (SystemUtils.IS_OS_WINDOWS && INHERITED_WINDOWS_NAMES.matcher(name).matches());
  }

  static boolean isMirrorVariable(String name) {
    return MIRROR_NAMES.matcher(name).matches();
  }

  public static Map<String, String> of(
      HostEnvironment host, SandboxRequest request, Map<String, String> backendVariables) {
    Map<String, String> variables = new HashMap<>(host.environment());
    variables.keySet().removeIf(name -> !isInherited(name));
    variables.replaceAll((name, value) ->
        MIRROR_NAMES.matcher(name).matches() ? ToolSettings.removeUrlCredentials(value) : value);
    variables.putAll(NON_INTERACTIVE_VARIABLES);
    // A start from the desktop has no TERM. With "dumb", tests of terminal programs fail.
    variables.putIfAbsent("TERM", "xterm-256color");
    variables.put("GIT_CONFIG_COUNT", Integer.toString(GIT_OVERRIDES.size()));
    for (int index = 0; index < GIT_OVERRIDES.size(); index++) {
      variables.put("GIT_CONFIG_KEY_" + index, GIT_OVERRIDES.get(index).getKey());
      variables.put("GIT_CONFIG_VALUE_" + index, GIT_OVERRIDES.get(index).getValue());
    }
    variables.put("GIT_CONFIG_SYSTEM", SandboxGitConfig.CONFIG_PATH.toString());
    variables.put("HOME", host.home().toString());
    variables.put(
        "PATH",
        Stream.concat(
                host.getSearchPath().stream(),
                Stream.of(ToolchainPaths.getRuntimeJdk().resolve("bin")))
            .map(Path::toString)
            .collect(joining(File.pathSeparator)));
    variables.putAll(backendVariables);
    if (request.mounts().stream()
        .anyMatch(mount -> mount.target().equals(ShimChannel.MOUNT_POINT))) {
      variables.put("PATH", ShimChannel.MOUNT_POINT.resolve("bin") + ":" + variables.get("PATH"));
    }
    request
        .environment()
        .forEach((name, value) ->
            variables.merge(
                name,
                value,
                (defaultValue, requestedValue) ->
                    name.equals("JAVA_TOOL_OPTIONS")
                        ? requestedValue + " " + defaultValue
                        : requestedValue));
    return variables;
  }
}
