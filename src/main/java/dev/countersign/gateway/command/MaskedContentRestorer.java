package dev.countersign.gateway.command;

import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Restores the content that was masked from a process in the files that it wrote. */
public record MaskedContentRestorer(
    BlobStore blobs, SecretRedactor redactor, HiddenFileCopies copies) {
  /**
   * Returns {@code steps} with complete copies of hidden files, and with each placeholder that is
   * in its own file replaced by its value.
   */
  public List<PathChange> restoreContent(List<PathChange> steps) throws IOException {
    List<PathChange> restoredSteps = new ArrayList<>();
    for (PathChange step : steps) {
      boolean writesFile = !step.isNoOp() && step.after().kind() == FileVersion.Kind.FILE;
      restoredSteps.add(writesFile ? copies.completeCopy(restorePlaceholders(step)) : step);
    }
    return restoredSteps;
  }

  private PathChange restorePlaceholders(PathChange step) throws IOException {
    if (step.before().kind() != FileVersion.Kind.FILE) {
      return step;
    }
    byte[] content = blobs.read(step.after());
    if (SecretRedactor.countMarkers(content) == 0) {
      return step;
    }
    DecodedText decoded = DecodedText.decode(content);
    String restoredText =
        redactor.restorePlaceholders(
            decoded.text(), DecodedText.decode(blobs.read(step.before())).text());
    if (!decoded.roundTrips(content) || !decoded.charset().newEncoder().canEncode(restoredText)) {
      return step;
    }
    byte[] restoredContent = decoded.prependByteOrderMark(restoredText).getBytes(decoded.charset());
    return copies.layer().replaceContent(step, blobs.put(restoredContent, step.after().mode()));
  }
}
