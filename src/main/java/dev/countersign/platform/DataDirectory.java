package dev.countersign.platform;

import dev.dirs.ProjectDirectories;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.SystemUtils;

/** The layout of Countersign's data directory. No method accesses the file system. */
public record DataDirectory(Path root) {
  /** The environment variable that overrides the default location. */
  public static final String VARIABLE = "COUNTERSIGN_HOME";

  /** The file name of the policy that applies to every workspace. */
  public static final String BASE_POLICY_NAME = "policy.yaml";

  /** Uses {@link #VARIABLE} from {@code environment}, or else the operating system's default. */
  public static DataDirectory of(Map<String, String> environment) {
    String configuredPath = environment.getOrDefault(VARIABLE, "");
    if (!configuredPath.isEmpty()) {
      return new DataDirectory(Path.of(configuredPath).toAbsolutePath());
    }
    // On Windows, ProjectDirectories would start PowerShell.
    return new DataDirectory(
        SystemUtils.IS_OS_WINDOWS
            ? Path.of(
                environment.getOrDefault("LOCALAPPDATA", System.getProperty("user.home")),
                "Countersign")
            : Path.of(ProjectDirectories.from("dev", "", "Countersign").dataDir).toAbsolutePath());
  }

  /** Returns the subdirectories that are created at startup with owner-only permissions. */
  public List<Path> getPrivateDirectories() {
    return List.of(
        getStagesDirectory(),
        getJournalsDirectory(),
        getConversationsDirectory(),
        getCachesDirectory(),
        getBackupsDirectory(),
        getDatabaseDirectory());
  }

  public Path getBasePolicyFile() {
    return root.resolve(BASE_POLICY_NAME);
  }

  private Path getDatabaseDirectory() {
    return root.resolve("database");
  }

  public Path getDatabaseFile() {
    return getDatabaseDirectory().resolve("countersign.db");
  }

  public Path getStagesDirectory() {
    return root.resolve("stages");
  }

  public Path getConversationsDirectory() {
    return root.resolve("conversations");
  }

  /** Returns the directory of the images that the user has pasted into messages. */
  public Path getPastedImagesDirectory() {
    return getConversationsDirectory().resolve("images");
  }

  public Path getJournalsDirectory() {
    return root.resolve("journals");
  }

  public Path getBackupsDirectory() {
    return root.resolve("backups");
  }

  public Path getCachesDirectory() {
    return root.resolve("caches");
  }

  /** Returns the directory of the keys with which the proxy ends TLS connections to mirrors. */
  public Path getMirrorKeyDirectory() {
    return getCachesDirectory().resolve("mirror-keys");
  }

  /** Returns the cache directory {@code name} of one workspace. It is safe to delete. */
  public Path getWorkspaceCacheDirectory(String workspaceId, String name) {
    return getCachesDirectory().resolve(workspaceId + "-" + name);
  }

  /** Returns the directory for the package caches and stage copies of one sandboxed process. */
  public Path getSandboxCacheDirectory(String workspaceId, int slotIndex) {
    return getWorkspaceCacheDirectory(workspaceId, Integer.toString(slotIndex));
  }

  /** Tests whether {@code directory} is a cache directory of any workspace. */
  public boolean isWorkspaceCache(Path directory) {
    return getCachesDirectory().relativize(directory).toString().matches("\\p{XDigit}{16}-.+");
  }

  /** Tests whether {@code directory} is a cache directory of the workspace {@code workspaceId}. */
  public boolean isWorkspaceCache(Path directory, String workspaceId) {
    return getCachesDirectory().relativize(directory).toString().startsWith(workspaceId + "-");
  }

  /** Returns the parent of the external agents' private home directories. */
  public Path getAgentHomesDirectory() {
    return getCachesDirectory().resolve("agents");
  }

  /** Returns the directory of the hook server's socket. */
  public Path getHooksDirectory() {
    return root.resolve("hooks");
  }

  public Path getHookScratchDirectory() {
    return getHooksDirectory().resolve("scratch");
  }

  public Path getHookRegistrationFile(String agentKey) {
    return getHooksDirectory().resolve(agentKey + ".json");
  }

  public Path getPlaceholderKeyFile() {
    return getDatabaseDirectory().resolve("placeholder.key");
  }

  public Path getLogFile() {
    return root.resolve("logs/countersign.log");
  }
}
