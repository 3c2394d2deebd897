package dev.countersign.app.hook;

import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookConfigGuard;
import dev.countersign.hook.HookHttpServer;
import dev.countersign.hook.HookSettings;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.StoredJson;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records of installed hooks in the data directory, and the files that those hooks depend on.
 */
public record HookRegistry(HostEnvironment host) {
  static final int FORMAT = 1;

  /**
   * The stored record of an installed hook.
   *
   * @param depth the number of JSON containers that existed before installation; 0 if the file did
   *     not exist
   */
  record HookInstallation(
      int format, String file, String launcher, int depth, HookHttpServer.@Nullable Address http) {}

  /**
   * Creates the guard for the files that an agent must not access, resolving their real paths now.
   */
  HookConfigGuard createGuard(WorkspaceView view) throws IOException {
    List<Path> settings =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home")),
                Path.of("/etc/claude-code"),
                Path.of("/etc/codex"),
                Path.of("/etc/gemini-cli")));
    List<Path> hidden = new ArrayList<>(List.of(host.data()));
    List<Path> plans = new ArrayList<>();
    Set<String> launchers =
        new HashSet<>(Stream.ofNullable(System.getProperty(HookInstaller.LAUNCHER)).toList());
    for (HookAgentType agent : HookAgentType.values()) {
      Optional<HookInstallation> installed = findInstallation(agent);
      installed.map(HookInstallation::launcher).ifPresent(launchers::add);
      for (Path file :
          Stream.concat(
                  Stream.of(HookSettings.getSettingsFile(agent, host)),
                  installed.map(installation -> Path.of(installation.file())).stream())
              .distinct()
              .toList()) {
        settings.add(file);
        switch (agent) {
          case CLAUDE -> plans.add(view.resolvePath(file.resolveSibling("plans"), false));
          case CODEX -> settings.add(file.resolveSibling("config.toml"));
          case GEMINI -> plans.add(view.resolvePath(file.resolveSibling("tmp"), false));
        }
      }
      if (installed.isPresent() && installed.get().http() != null) {
        hidden.add(view.resolvePath(Path.of(installed.get().file()), true));
      }
    }
    for (String launcher : launchers) {
      // The files that the launcher runs, in a packaged installation and in a checkout.
      Stream.of(
              Path.of(launcher).getFileName().toString(),
              "../lib/app",
              "../lib/runtime",
              "target/app",
              ".mvn/jdk.sh",
              "src/main/sh")
          .map(Path.of(launcher)::resolveSibling)
          .filter(Files::exists)
          .forEach(settings::add);
    }
    List<Path> realPaths = new ArrayList<>();
    for (Path path : settings) {
      realPaths.add(view.resolvePath(path, true));
      realPaths.add(view.resolvePath(path, false));
    }
    return new HookConfigGuard(host.home(), realPaths, hidden, plans);
  }

  public Optional<HookHttpServer.Address> findHttpAddress() throws IOException {
    return findInstallation(HookAgentType.CLAUDE).map(HookInstallation::http);
  }

  Path createPrivateDirectory() throws IOException {
    Path directory = Files.createDirectories(host.getDataDirectory().getHooksDirectory());
    FileTrees.restrictToOwner(directory);
    return directory;
  }

  Optional<HookInstallation> findInstallation(HookAgentType agent) throws IOException {
    return Files.exists(getInstallationFile(agent))
        ? Optional.of(StoredJson.read(getInstallationFile(agent), HookInstallation.class, FORMAT))
        : Optional.empty();
  }

  Path getInstallationFile(HookAgentType agent) {
    return host.getDataDirectory().getHookRegistrationFile(agent.getKey());
  }
}
