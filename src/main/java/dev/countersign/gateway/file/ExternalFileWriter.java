package dev.countersign.gateway.file;

import static java.util.Objects.requireNonNull;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.PublishFileOperations;
import dev.countersign.workspace.publish.PublishJournal;
import dev.countersign.workspace.publish.Publisher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Writes a file outside the workspace directly, without staging, and journals its old content. */
public record ExternalFileWriter(BlobStore blobs, HostEnvironment host) {
  void writeFile(Path path, PathChange change) throws IOException {
    Path directory = requireNonNull(path.getParent());
    while (!Files.isDirectory(directory)) {
      directory = requireNonNull(directory.getParent());
    }
    new Publisher(
            host.getDataDirectory().getJournalsDirectory(), directory, new PublishFileOperations())
        .publish(
            List.of(
                new PathChange(
                    PortablePaths.of(directory.relativize(path)), change.before(), change.after())),
            List.of(),
            blobs,
            PublishJournal.Purpose.DIRECT);
  }
}
