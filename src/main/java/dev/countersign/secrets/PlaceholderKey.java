package dev.countersign.secrets;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * The random key of the placeholders, without which a guessed value cannot be checked against one.
 */
public final class PlaceholderKey {
  private PlaceholderKey() {}

  static String generateKey() {
    return UUID.randomUUID().toString();
  }

  /** Reads {@code file}, creating it first if needed, so that placeholders survive a restart. */
  public static String loadKey(Path file) {
    try {
      if (Files.notExists(file)) {
        // A temporary file is readable only by its owner.
        Path temporary =
            Files.writeString(Files.createTempFile(file.getParent(), "key", ".tmp"), generateKey());
        try {
          Files.move(temporary, file);
        } catch (FileAlreadyExistsException _) {
          Files.delete(temporary);
        }
      }
      String key = Files.readString(file);
      return key.isBlank() ? generateKey() : key;
    } catch (IOException e) {
      LoggerFactory.getLogger(PlaceholderKey.class)
          .debug("Placeholders will not survive a restart: cannot use file={}", file, e);
      return generateKey();
    }
  }
}
