package dev.countersign.app;

import dev.countersign.app.workspace.WorkspaceRegistry;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.UpstreamProxy;
import dev.countersign.sandbox.ResourceMonitor;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.sandbox.bubblewrap.BubblewrapInstallation;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The availability of the sandbox.
 *
 * @param unavailableReason the reason that it is unavailable, or empty
 * @param usesOverlays true if commands run on an overlay of the stage instead of a copy
 */
public record SandboxState(Optional<String> unavailableReason, boolean usesOverlays) {
  /**
   * Returns the state that a task would detect at its start. Much cheaper than {@link
   * #runSelfTest}.
   */
  public static SandboxState detectState(HostEnvironment host) throws IOException {
    Optional<String> unavailableReason =
        BubblewrapInstallation.findUnavailableReason(host, host.data());
    return new SandboxState(
        unavailableReason,
        unavailableReason.isEmpty()
            && BubblewrapInstallation.detect(host, host.data()).supportsOverlays());
  }

  /** Returns the keys under {@code limits} that this system enforces on commands. */
  public static List<String> listEnforcedLimits() {
    return ResourceMonitor.listEnforcedLimits();
  }

  /** Describes the upstream proxy for HTTPS, or the error in its variable. */
  public static String describeProxy(HostEnvironment host) {
    try {
      return UpstreamProxy.findProxy(host.environment(), true, "example.com", 443)
          .map(proxy -> "allowed connections go through " + proxy)
          .orElse("none");
    } catch (IOException e) {
      return String.valueOf(e.getMessage());
    }
  }

  /** Runs a sandboxed command in an empty temporary workspace. */
  public static SandboxState runSelfTest(HostEnvironment host, WorkspaceRegistry workspaces)
      throws IOException, InterruptedException {

    Path directory = Files.createTempDirectory("countersign-");
    var workspace = new Workspace(directory, host);
    StageStore stageStore =
        workspaces.getWorkspace(workspace.getRoot()).createStageStore(workspace);
    StageStore.LockedStage lockedStage = stageStore.createStage("");
    try (var sandbox = new BubblewrapBackend(host, lockedStage.stage())) {
      Optional<String> unavailableReason = sandbox.runSelfTest();
      return new SandboxState(
          unavailableReason, unavailableReason.isEmpty() && sandbox.findCopyReason().isEmpty());
    } finally {
      stageStore.closeStage(lockedStage);
      for (Path temporaryPath :
          List.of(
              directory,
              lockedStage.stage().getDirectory().resolve("..").normalize(),
              host.getDataDirectory()
                  .getSandboxCacheDirectory(Workspace.computeId(workspace.getRoot()), 0))) {
        FileTrees.deleteRecursively(temporaryPath);
      }
    }
  }
}
