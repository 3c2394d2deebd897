package dev.countersign.workspace.file;

import java.io.IOException;
import java.nio.file.Path;

/** A stored file is invalid in every format version, unlike one that a newer release wrote. */
public final class DamagedFileException extends IOException {
  private static final long serialVersionUID = 1L;

  DamagedFileException(Path file, String reason) {
    super(file + " is damaged: " + reason);
  }
}
