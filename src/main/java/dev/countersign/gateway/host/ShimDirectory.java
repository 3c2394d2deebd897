package dev.countersign.gateway.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.analysis.ShimPrograms;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Writes a shim for each of the table's programs that is installed on the host. */
final class ShimDirectory {
  /** The script, as the sandbox sees it, that saves the shell's state between two segments. */
  static final Path SAVE_STATE_SCRIPT = ShimChannel.MOUNT_POINT.resolve("save-state");

  private ShimDirectory() {}

  static SandboxRequest.BindMount createMount(Stage stage, HostEnvironment host)
      throws IOException {
    Path directory = stage.getDirectory().resolve("shims");
    FileTrees.deleteRecursively(directory);
    Path binDirectory = Files.createDirectories(directory.resolve("bin"));
    Files.writeString(
        directory.resolve(SAVE_STATE_SCRIPT.getFileName()), readScript("save-state.bash"));
    String shim = readScript("shim.bash").replace("@PORT@", Integer.toString(ShimChannel.PORT));
    FileTrees.setMode(Files.writeString(directory.resolve("shim"), shim), 0755);
    for (String name : ShimPrograms.listNames()) {
      if (host.findProgram(name, stage.getWorkspace().getRoot()).isPresent()) {
        Files.createSymbolicLink(binDirectory.resolve(name), Path.of("../shim"));
      }
    }
    return new SandboxRequest.BindMount(directory, ShimChannel.MOUNT_POINT, false);
  }

  private static String readScript(String name) throws IOException {
    try (InputStream script =
        Objects.requireNonNull(ShimDirectory.class.getResourceAsStream(name))) {
      return new String(script.readAllBytes(), UTF_8);
    }
  }
}
