package dev.countersign.sandbox.bubblewrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Determines which directories can be the lower layer of an overlay on this machine. */
final class OverlaySupport {
  /** These need no probe, which would cost a process and a file system sync. */
  private static final Set<String> SUPPORTED_FILE_SYSTEMS = Set.of("ext4", "xfs", "btrfs");

  /** Overlays in a user namespace need Linux 5.11. */
  private static final Pattern OLD_KERNEL = Pattern.compile("([0-4]|5\\.(\\d|10))\\..*");

  private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  private final BubblewrapInstallation bubblewrap;
  private final Path stageDirectory;
  private final Map<Path, String> fileSystemsByMountPoint = new LinkedHashMap<>();
  private final Map<String, Optional<String>> probeResults = new HashMap<>();

  /** {@code stageDirectory} is on the file system that holds the upper layers. */
  OverlaySupport(BubblewrapInstallation bubblewrap, Path stageDirectory) throws IOException {
    this.bubblewrap = bubblewrap;
    this.stageDirectory = stageDirectory;
    for (String line :
        new String(Files.readAllBytes(Path.of("/proc/self/mounts")), UTF_8).split("\n")) {
      String[] fields = line.split(" ");
      PortablePaths.parseVariable(
              OCTAL_ESCAPE
                  .matcher(fields[1])
                  .replaceAll(escape ->
                      Matcher.quoteReplacement(
                          Character.toString(Integer.parseInt(escape.group(1), 8)))))
          .ifPresent(mountPoint -> fileSystemsByMountPoint.put(mountPoint, fields[2]));
    }
  }

  /** Returns the reason why the real path {@code directory} must be copied instead. */
  synchronized Optional<String> findCopyReason(Path directory) throws IOException {
    if (!bubblewrap.supportsOverlays()) {
      return Optional.of("bubblewrap is older than 0.11");
    }
    for (Path mountPoint : fileSystemsByMountPoint.keySet()) {
      if (mountPoint.startsWith(directory) && !mountPoint.equals(directory)) {
        return Optional.of(mountPoint + " is a mount point");
      }
    }
    // An overlay cannot write to a file whose owner or group is not mapped into the user namespace.
    if (!Files.readAttributes(directory, "unix:uid,gid")
        .equals(Files.readAttributes(stageDirectory, "unix:uid,gid"))) {
      return Optional.of(directory + " has another owner or group");
    }
    String fileSystem = getFileSystem(directory);
    if (SUPPORTED_FILE_SYSTEMS.contains(fileSystem)
        && SUPPORTED_FILE_SYSTEMS.contains(getFileSystem(stageDirectory))
        && !OLD_KERNEL.matcher(System.getProperty("os.version")).matches()) {
      return Optional.empty();
    }
    Optional<String> result = probeResults.get(fileSystem);
    if (result == null) {
      result =
          canMountOverlay(directory)
              ? Optional.empty()
              : Optional.of(
                  "an overlay of %s does not work with the data directory on %s"
                      .formatted(fileSystem, getFileSystem(stageDirectory)));
      probeResults.put(fileSystem, result);
    }
    return result;
  }

  private String getFileSystem(Path path) {
    for (Path ancestor = path; ancestor != null; ancestor = ancestor.getParent()) {
      String fileSystem = fileSystemsByMountPoint.get(ancestor);
      if (fileSystem != null) {
        return fileSystem;
      }
    }
    return "an unknown file system";
  }

  /** The kernel may mount an overlay read-only instead of failing, so the probe writes to it. */
  private boolean canMountOverlay(Path directory) throws IOException {
    Path probe = Files.createTempDirectory(stageDirectory, "probe-");
    try {
      var arguments = new MountArguments();
      arguments.add(bubblewrap.bubblewrap(), "--unshare-user", "--ro-bind", "/", "/");
      arguments.addOverlay(directory, probe, false, directory);
      arguments.add("--", "/bin/mkdir", directory.resolve(probe.getFileName()));
      return new ProcessBuilder(arguments.toList())
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start()
              .onExit()
              .join()
              .exitValue()
          == 0;
    } finally {
      FileTrees.deleteRecursively(probe);
    }
  }
}
