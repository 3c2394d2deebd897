package dev.countersign.app.hook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import dev.countersign.action.EnumNames;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.hook.HookRegistry.HookInstallation;
import dev.countersign.hook.AgentVersion;
import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookHttpServer;
import dev.countersign.hook.HookSettings;
import dev.countersign.hook.HookSocket;
import dev.countersign.platform.DataDirectory;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Adds Countersign's hook to an agent's settings file, and removes it. */
public final class HookInstaller {
  /** The system property in which the launcher passes its own path. */
  public static final String LAUNCHER = "countersign.launcher";

  private static final AgentVersion MIN_CLAUDE_VERSION_FOR_HTTP = new AgentVersion(2, 1, 295);
  private static final int MAX_SETTINGS_BYTES = 4 * 1024 * 1024;

  private final HistoryStore history;
  private final HostEnvironment host;
  private final HookRegistry registry;

  public HookInstaller(HostEnvironment host, HistoryStore history) {
    this.history = history;
    this.host = host;
    registry = new HookRegistry(host);
  }

  /** Returns the keys of the agents that have a configuration directory on this host. */
  public List<String> listConfiguredAgents() {
    return Stream.of(HookAgentType.values())
        .filter(agent -> Files.isDirectory(HookSettings.getConfigDirectory(agent, host)))
        .map(HookAgentType::getKey)
        .toList();
  }

  /** Computes the edit that installs the hook, without writing it. */
  public SettingsEdit planInstall(String name, boolean usesHttp, Path launcher) throws IOException {
    UsageException.throwIfWindows("Hooks do");
    HookAgentType agent = parseAgentType(name);
    if (usesHttp && agent != HookAgentType.CLAUDE) {
      throw new UsageException(
          agent.getTitle() + " has no HTTP hooks. Use --http with claude alone.");
    }
    Path file = HookSettings.getSettingsFile(agent, host);
    Optional<byte[]> before = readSettingsFile(file);
    HookSettings settings = parseSettings(agent, file, before);
    Optional<String> disablingKey = settings.findDisablingKey();
    if (disablingKey.isPresent()) {
      throw new UsageException(
          file + ": \"" + disablingKey.get() + "\" disables all hooks. Remove that setting first.");
    }
    if (agent == HookAgentType.CODEX) {
      queryVersion("codex")
          .flatMap(AgentVersion::findCodexIncompatibility)
          .ifPresent(reason -> {
            throw new UsageException(reason);
          });
    }
    if (usesHttp
        && queryVersion("claude")
            .filter(version -> version.isAtLeast(MIN_CLAUDE_VERSION_FOR_HTTP))
            .isEmpty()) {
      throw new UsageException(
          "The HTTP hook needs Claude Code 2.1.295 or later on the PATH: older ones run every tool while no console answers. Upgrade, or install without --http.");
    }
    if (usesHttp
        && Stream.iterate(resolveRealPath(file), Objects::nonNull, Path::getParent)
            .anyMatch(ancestor -> Files.exists(ancestor.resolve(".git")))) {
      throw new UsageException(
          resolveRealPath(file)
              + " is in a git repository, where the HTTP hook's token could be committed. Install without --http.");
    }
    HookHttpServer.Address address = usesHttp ? selectHttpAddress() : null;
    Optional<Path> dataDirectory =
        Optional.of(host.data())
            .filter(_ -> !host.environment().getOrDefault(DataDirectory.VARIABLE, "").isEmpty());
    byte[] after =
        settings.addHook(
            address == null
                ? HookSettings.createCommandHook(agent, launcher, dataDirectory)
                : HookSettings.createHttpHook(address));
    int depth =
        settings.containsHook()
            ? registry.findInstallation(agent).map(HookInstallation::depth).orElse(1)
            : before.isEmpty() ? 0 : settings.getContainerDepth();
    return new SettingsEdit(
        agent,
        file,
        before,
        Optional.of(after),
        new HookInstallation(
            HookRegistry.FORMAT, file.toString(), launcher.toString(), depth, address));
  }

  /** Computes the edit that removes the hook, without writing it. */
  public SettingsEdit planUninstall(String name) throws IOException {
    HookAgentType agent = parseAgentType(name);
    Path file = HookSettings.getSettingsFile(agent, host);
    Optional<byte[]> before = readSettingsFile(file);
    HookSettings settings = parseSettings(agent, file, before);
    Optional<HookInstallation> installed = registry.findInstallation(agent);
    int depth = installed.map(HookInstallation::depth).orElse(1);
    Optional<byte[]> after =
        settings.containsHook()
            ? Optional.of(settings.removeHooks(depth))
                .filter(bytes ->
                    depth > 0
                        || Files.isSymbolicLink(file)
                        || !new String(bytes, UTF_8).equals("{}\n"))
            : before;
    // The stored installation may refer to another configuration directory of the same agent.
    return new SettingsEdit(
        agent,
        file,
        before,
        after,
        installed.filter(other -> !other.file().equals(file.toString())).orElse(null));
  }

  /** A pending change to one settings file. */
  public final class SettingsEdit {
    private final HookAgentType agent;
    private final Path file;
    private final Optional<byte[]> before;
    private final Optional<byte[]> after;
    private final @Nullable HookInstallation installation;

    private SettingsEdit(
        HookAgentType agent,
        Path file,
        Optional<byte[]> before,
        Optional<byte[]> after,
        @Nullable HookInstallation installation) {
      this.agent = agent;
      this.file = file;
      this.before = before;
      this.after = after;
      this.installation = installation;
    }

    public Path getFile() {
      return file;
    }

    public boolean hasChanges() {
      return !hasSameContent(before, after);
    }

    /** Returns the change as a unified diff, with tokens and keys redacted. */
    public String formatPatch() throws IOException {
      var redactor = new SecretRedactor();
      redactor.registerText(new String(before.orElse(new byte[0]), UTF_8));
      return redactor
          .redactText(
              new LineDiff(before.orElse(new byte[0]), after.orElse(new byte[0])).formatPatch())
          .replaceAll("Bearer cshook_\\w+", "Bearer (a secret token)");
    }

    /**
     * Writes the file atomically, following symbolic links, unless it has changed since this edit
     * was computed.
     */
    public void applyEdit() throws IOException {
      if (!hasSameContent(readSettingsFile(file), before)) {
        throw new UsageException(
            file + " was modified after the preview and was not written. Run the command again.");
      }
      Path hookDirectory = registry.createPrivateDirectory();
      if (installation != null) {
        writeAtomically(
            registry.getInstallationFile(agent), StoredJson.serialize(installation), 0600);
      }
      Path realFile = resolveRealPath(file);
      boolean containsToken = installation != null && installation.http() != null;
      if (after.isEmpty()) {
        Files.deleteIfExists(realFile);
      } else if (hasChanges()) {
        writeAtomically(
            realFile,
            after.get(),
            before.isEmpty() || containsToken ? 0600 : FileTrees.getMode(realFile));
      }
      if (installation == null) {
        Files.deleteIfExists(registry.getInstallationFile(agent));
      }
      if (hasChanges()) {
        history
            .createWriter(host.home())
            .recordDurably(
                new WorkspaceEvent.HookConfigured(
                    (installation == null ? "Removed the hook from " : "Set the hook in ") + file,
                    agent.getKey()));
      }
      HookSocket.sendRequest(hookDirectory, HookSocket.RELOAD, new byte[0]);
    }
  }

  private Optional<AgentVersion> queryVersion(String programName) throws IOException {
    Optional<Path> program = host.findProgram(programName, host.data());
    try {
      String versionOutput =
          program.isEmpty()
              ? ""
              : new HostProcessRunner(host, host.data())
                  .runProgram(
                      program.get(),
                      List.of("--version"),
                      Map.of(),
                      new CommandWatchdog(Duration.ofSeconds(30), _ -> {}))
                  .output();
      return AgentVersion.parse(versionOutput);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("stopped while asking " + programName + " for its version");
    }
  }

  /** Reuses the installed address unless another program is bound to its port. */
  private HookHttpServer.Address selectHttpAddress() throws IOException {
    Optional<HookHttpServer.Address> installedAddress = registry.findHttpAddress();
    return installedAddress.isPresent()
            && (installedAddress.get().isFree()
                || Arrays.equals(
                    HookSocket.sendRequest(
                        registry.createPrivateDirectory(), HookSocket.RELOAD, new byte[0]),
                    new byte[0]))
        ? installedAddress.get()
        : HookHttpServer.Address.generateAddress();
  }

  private static HookAgentType parseAgentType(String name) {
    return Optional.ofNullable(HookAgentType.findByKey(name))
        .orElseThrow(() ->
            new UsageException(
                "There is no hook for \""
                    + name
                    + "\". The agents are: "
                    + String.join(", ", EnumNames.listNames(HookAgentType.class))
                    + "."));
  }

  private static Optional<byte[]> readSettingsFile(Path file) throws IOException {
    if (Files.notExists(file, NOFOLLOW_LINKS)) {
      return Optional.empty();
    }
    if (!Files.isRegularFile(file) || Files.size(file) > MAX_SETTINGS_BYTES) {
      throw new UsageException(
          file + " is not a regular file of at most 4 MiB, and was not modified.");
    }
    return Optional.of(Files.readAllBytes(file));
  }

  private static HookSettings parseSettings(HookAgentType agent, Path file, Optional<byte[]> bytes)
      throws IOException {
    try {
      return new HookSettings(agent, bytes.orElse(new byte[0]));
    } catch (JacksonException e) {
      throw new UsageException(
          file
              + (e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr())
              + ": "
              + e.getOriginalMessage()
              + ". The file was not modified.");
    }
  }

  private static boolean hasSameContent(Optional<byte[]> first, Optional<byte[]> other) {
    return Arrays.equals(first.orElse(null), other.orElse(null));
  }

  private static Path resolveRealPath(Path path) throws IOException {
    return Files.exists(path)
        ? path.toRealPath()
        : resolveRealPath(requireNonNull(path.getParent())).resolve(path.getFileName());
  }

  private static void writeAtomically(Path file, byte[] bytes, int mode) throws IOException {
    Path temporaryFile =
        Files.createTempFile(
            Files.createDirectories(requireNonNull(file.getParent())), ".countersign-", "");
    try {
      FileTrees.sync(Files.write(temporaryFile, bytes));
      FileTrees.setMode(temporaryFile, mode);
      Files.move(temporaryFile, file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporaryFile);
    }
  }
}
