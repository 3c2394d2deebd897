package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.git.GitProgram;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The developer's global git settings as commands get them: identity, ignore rules, attributes,
 * line endings, filters and hooks, but no credential, remote, editor or signing setting.
 */
public final class SandboxGitConfig {
  public static final Path MOUNT_POINT = Path.of("/run/git");

  /** Commands read it as the system configuration, so a repository's own settings override it. */
  public static final Path CONFIG_PATH = MOUNT_POINT.resolve("config");

  private static final Path EXCLUDES_PATH = MOUNT_POINT.resolve("ignore");
  private static final Pattern SHARED_KEYS =
      Pattern.compile(
          "(user|author|committer)\\.(name|email)|init\\.defaultbranch|core\\.(autocrlf|eol|safecrlf|whitespace|quotepath|commentchar|abbrev|hookspath|checkroundtripencoding)|(filter|merge|rebase|rerere|i18n|alias|diff|apply|status|log|stash)\\..+|commit\\.cleanup|(branch|tag)\\.sort");

  private final Path workspaceRoot;
  private final HostEnvironment host;
  private final Set<Path> writtenDirectories = new HashSet<>();
  private final List<GitProgram.Setting> settings;

  public SandboxGitConfig(Workspace workspace, HostEnvironment host) throws IOException {
    this.workspaceRoot = workspace.getRoot();
    this.host = host;
    this.settings = readSettings(workspace);
  }

  private static List<GitProgram.Setting> readSettings(Workspace workspace) throws IOException {
    try {
      return workspace.getGitProgram().readSettings(workspace.getRoot());
    } catch (GitProgram.GitFailedException invalidConfiguration) {
      // Commands other than git must still run.
      return List.of();
    }
  }

  /**
   * Returns the directory for {@link #MOUNT_POINT}, below {@code parent}. It is named by the hash
   * of its content, so commands share it and none sees it change.
   */
  public synchronized Path writeFiles(Path parent, List<Path> hiddenPaths) throws IOException {
    Map<Path, byte[]> files = new TreeMap<>(buildFiles(hiddenPaths));
    Path directory =
        parent.resolve(
            DigestUtils.sha256Hex(
                files.values().stream().map(DigestUtils::sha256Hex).collect(joining())));
    if (!writtenDirectories.contains(directory)) {
      Files.createDirectories(directory);
      for (Map.Entry<Path, byte[]> file : files.entrySet()) {
        Files.write(directory.resolve(file.getKey().getFileName()), file.getValue());
      }
      writtenDirectories.add(directory);
    }
    return directory;
  }

  /** Returns the content of each generated file, by its path in the sandbox. */
  private Map<Path, byte[]> buildFiles(List<Path> hiddenPaths) throws IOException {
    List<GitProgram.Setting> shared =
        new ArrayList<>(
            List.of(
                new GitProgram.Setting("system", "include.path", "/etc/gitconfig"),
                new GitProgram.Setting("system", "core.excludesfile", EXCLUDES_PATH.toString())));
    settings.stream()
        .filter(setting ->
            setting.scope().matches("global|system")
                && SHARED_KEYS.matcher(setting.key()).matches())
        .forEach(shared::add);
    // A hidden file lacks its content, so "git add -A" must skip it.
    String excludes =
        readSettingFile("core.excludesfile", "ignore")
            + "\n"
            + GitConfigSanitizer.listPatterns(workspaceRoot, hiddenPaths).stream()
                .map(pattern -> pattern + "\n")
                .collect(joining());
    String attributes =
        readSettingFile("core.attributesfile", "attributes")
            + "\n"
            + GitConfigSanitizer.buildHidingAttributes(workspaceRoot, hiddenPaths);
    return Map.of(
        CONFIG_PATH,
        GitConfigSanitizer.removeCredentials(
            GitProgram.Setting.formatConfig(shared).getBytes(UTF_8)),
        EXCLUDES_PATH,
        excludes.getBytes(UTF_8),
        Path.of(GitConfigSanitizer.ATTRIBUTES_PATH),
        attributes.getBytes(UTF_8));
  }

  /** Returns the directory of the developer's global hooks, if it is outside the workspace. */
  public Optional<Path> findGlobalHooksDirectory() {
    return GitProgram.Setting.findValue(settings, "core.hookspath")
        .filter(path -> path.startsWith("/") || path.startsWith("~/"))
        .map(this::resolvePath)
        .filter(path ->
            Files.isDirectory(path)
                && !path.startsWith(workspaceRoot)
                && !workspaceRoot.startsWith(path)
                && !host.home().startsWith(path));
  }

  private String readSettingFile(String key, String defaultName) throws IOException {
    Path file =
        resolvePath(
            GitProgram.Setting.findValue(settings, key)
                .orElse(
                    host.environment().getOrDefault("XDG_CONFIG_HOME", "~/.config")
                        + "/git/"
                        + defaultName));
    return Files.isRegularFile(file) && Files.isReadable(file)
        ? new String(Files.readAllBytes(file), UTF_8)
        : "";
  }

  private Path resolvePath(String path) {
    return (path.startsWith("~/")
            ? host.home().resolve(path.substring(2))
            : workspaceRoot.resolve(path))
        .normalize();
  }
}
