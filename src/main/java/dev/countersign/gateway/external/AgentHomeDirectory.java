package dev.countersign.gateway.external;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An agent's private home directory for one conversation. Its content is never copied back, so
 * nothing that the agent writes there runs outside the sandbox.
 */
public final class AgentHomeDirectory implements Closeable {
  private final HostEnvironment host;
  private final List<Path> copiedFiles = new ArrayList<>();
  private @Nullable DirectoryLock lock;

  public AgentHomeDirectory(HostEnvironment host) {
    this.host = host;
  }

  Path getDirectory() throws IOException {
    if (lock == null) {
      Path homesDirectory =
          Files.createDirectories(host.getDataDirectory().getAgentHomesDirectory());
      // Deletes the credential copies that a crash left behind.
      for (Path slotDirectory : FileTrees.listEntries(homesDirectory)) {
        try (DirectoryLock staleLock = DirectoryLock.tryAcquire(slotDirectory).orElse(null)) {
          if (staleLock != null) {
            FileTrees.deleteRecursively(slotDirectory.resolve("home"));
          }
        }
      }
      lock =
          DirectoryLock.acquireFirstAvailable(
              index -> homesDirectory.resolve(Integer.toString(index)));
      FileTrees.deleteRecursively(lock.getDirectory().resolve("home"));
    }
    return Files.createDirectories(lock.getDirectory().resolve("home"));
  }

  /**
   * Overwrites the agent's configuration files with the user's current ones, and returns the
   * mounts.
   */
  List<SandboxRequest.BindMount> prepareMounts(AgentLaunchSpec spec) throws IOException {
    List<SandboxRequest.BindMount> binds = new ArrayList<>();
    for (String name : spec.stateDirectories()) {
      Path privateDirectory = Files.createDirectories(getDirectory().resolve(name));
      FileTrees.grantOwnerAccess(privateDirectory);
      binds.add(new SandboxRequest.BindMount(privateDirectory, host.home().resolve(name), true));
    }
    // An earlier turn may have had another sign-in.
    for (Path copy : copiedFiles) {
      FileTrees.deleteRecursively(copy);
    }
    copiedFiles.clear();
    for (AgentLaunchSpec.ConfigFile file : spec.configFiles()) {
      Path target = getDirectory().resolve(file.target());
      copiedFiles.add(target);
      FileTrees.deleteRecursively(target);
      FileTrees.setMode(Files.writeString(target, file.text()), 0600);
    }
    return binds;
  }

  @Override
  public void close() throws IOException {
    try (DirectoryLock currentLock = lock) {
      lock = null;
      copiedFiles.clear();
      if (currentLock != null) {
        FileTrees.deleteRecursively(currentLock.getDirectory().resolve("home"));
      }
    }
  }
}
