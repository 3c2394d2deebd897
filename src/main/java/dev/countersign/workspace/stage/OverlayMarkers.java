package dev.countersign.workspace.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.List;
import org.apache.commons.lang3.SystemUtils;

/**
 * Whiteout and opaque-directory markers: those of overlayfs on Linux, and the "system" attribute on
 * Windows.
 */
final class OverlayMarkers {
  private static final String OPAQUE_ATTRIBUTE = "overlay.opaque";
  private static final String SYSTEM_ATTRIBUTE = "dos:system";

  private OverlayMarkers() {}

  static boolean isOpaque(Path directory) throws IOException {
    return SystemUtils.IS_OS_WINDOWS
        ? (boolean) Files.getAttribute(directory, SYSTEM_ATTRIBUTE)
        : getAttributeView(directory).list().contains(OPAQUE_ATTRIBUTE);
  }

  static void setOpaque(Path directory, boolean opaque) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      Files.setAttribute(directory, SYSTEM_ATTRIBUTE, opaque);
    } else if (opaque) {
      getAttributeView(directory).write(OPAQUE_ATTRIBUTE, UTF_8.encode("y"));
    } else if (isOpaque(directory)) {
      getAttributeView(directory).delete(OPAQUE_ATTRIBUTE);
    }
  }

  private static UserDefinedFileAttributeView getAttributeView(Path directory) {
    return Files.getFileAttributeView(
        directory, UserDefinedFileAttributeView.class, NOFOLLOW_LINKS);
  }

  /** Java cannot create a device node, so each whiteout is a hard link to {@code device}. */
  static void createWhiteout(Path target, Path device) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      Files.setAttribute(Files.createFile(target), SYSTEM_ATTRIBUTE, true);
      return;
    }
    if (!Files.exists(device)) {
      // Other systems have no overlayfs, and only root may create a device node there.
      // A file system that refuses the device cannot hold an upper layer either, so a pipe serves.
      List<String> command =
          SystemUtils.IS_OS_LINUX
              ? List.of(
                  "/bin/sh",
                  "-c",
                  "/bin/mknod \"$0\" c 0 0 || /bin/mknod \"$0\" p",
                  device.toString())
              : List.of("/usr/bin/mkfifo", device.toString());
      Process mknod = new ProcessBuilder(command).redirectErrorStream(true).start();
      String errorOutput = new String(mknod.getInputStream().readAllBytes(), UTF_8);
      if (!Files.exists(device)) {
        throw new IOException("cannot stage a deletion on this disk: " + errorOutput.strip());
      }
    }
    Files.createLink(target, device);
  }
}
