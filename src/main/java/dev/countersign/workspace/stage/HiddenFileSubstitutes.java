package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.HiddenFileMarker;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The content that one process sees in place of its hidden files: the settings that were written
 * here, if any, and a {@link HiddenFileMarker}. The required check gets no marker, because its
 * writes are never published.
 */
public record HiddenFileSubstitutes(CommandLayer layer) {
  public void writeSubstitute(Path hiddenFile, byte[] settings) throws IOException {
    try (OutputStream substitute = Files.newOutputStream(getLocation(hiddenFile))) {
      substitute.write(settings);
      if (!layer.isCheck()) {
        substitute.write('\n');
        substitute.write(HiddenFileMarker.formatMarker(hiddenFile));
        substitute.write('\n');
      }
    }
  }

  public byte[] readSubstitute(Path hiddenPath) throws IOException {
    Path location = getLocation(hiddenPath);
    if (Files.isRegularFile(location)) {
      return Files.readAllBytes(location);
    }
    return layer.isCheck() ? new byte[0] : HiddenFileMarker.formatMarker(hiddenPath);
  }

  /**
   * Returns the file or directory to mount over {@code hiddenPath}. Commands share a plain marker.
   */
  public Path prepareMountSource(Path hiddenPath) throws IOException {
    Path location = getLocation(hiddenPath);
    if (Files.exists(location)) {
      return location;
    }
    Path sharedLocation =
        layer
            .getSharedSupportDirectory()
            .resolve(
                location.getFileName()
                    + (layer.isCheck() ? "-check" : "")
                    + (layer.getView().isDirectory(hiddenPath) ? "-directory" : ""));
    if (Files.notExists(sharedLocation)) {
      createSubstitute(hiddenPath, location);
      Files.createDirectories(sharedLocation.getParent());
      Files.move(location, sharedLocation, StandardCopyOption.ATOMIC_MOVE);
    }
    return sharedLocation;
  }

  /** Creates the substitute of {@code hiddenPath} at {@code target}, which must not exist. */
  void createSubstitute(Path hiddenPath, Path target) throws IOException {
    byte[] content = readSubstitute(hiddenPath);
    if (!layer.getView().isDirectory(hiddenPath)) {
      Files.write(target, content);
      return;
    }
    Files.createDirectory(target);
    if (content.length > 0) {
      Files.write(target.resolve(HiddenFileMarker.DIRECTORY_ENTRY), content);
    }
  }

  private Path getLocation(Path hiddenPath) {
    return layer
        .getSupportDirectory()
        .resolve("substitute-" + DigestUtils.sha256Hex(hiddenPath.toString()));
  }
}
