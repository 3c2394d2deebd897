package dev.countersign.workspace.publish;

import java.io.IOException;
import java.util.List;

/** Real files differ from the versions that a publish or undo expected. Nothing was written. */
public final class PublishConflictException extends IOException {
  private static final long serialVersionUID = 1L;

  public PublishConflictException(List<String> paths) {
    super(String.join(", ", paths) + " changed in the workspace meanwhile, so nothing was written");
  }
}
