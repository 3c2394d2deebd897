package dev.countersign.app.publish;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.workspace.diff.GitPatch;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.FileTrees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Exports staged changes as a file for {@code git apply}. */
public final class PatchExporter {
  private PatchExporter() {}

  /** Writes the changes that are not rejected to {@code target}, which must not exist. */
  public static void exportPatch(
      WorkspaceService workspaceService,
      Path target,
      List<FileChange> files,
      List<ReviewAction.RejectChange> rejections)
      throws IOException {
    // Git resolves paths against the top of the work tree, and silently skips those outside the
    // working directory.
    String prefix = workspaceService.loadWorkspace().getRepository().toRepositoryPath("");
    var bytes = new ByteArrayOutputStream();
    var patch = new GitPatch(bytes);
    for (FileChange file : files) {
      Optional<ReviewAction.RejectChange> reject =
          rejections.stream()
              .filter(rejection -> rejection.file().path().equals(file.path()))
              .findFirst();
      if (reject.isEmpty() || !reject.get().coversWholeFile()) {
        byte[] after =
            reject.isEmpty()
                ? readBytes(file.after())
                : LineDiff.of(reject.get().file().before(), file.after())
                    .revertHunks(reject.get().hunks());
        patch.writeChange(
            prefix + file.path(),
            new GitPatch.FileContent(ByteBuffer.wrap(readBytes(file.before())), file.modeBefore()),
            new GitPatch.FileContent(ByteBuffer.wrap(after), file.modeAfter()));
      }
    }
    workspaceService
        .createHistoryWriter()
        .recordDurably(
            new WorkspaceEvent.PatchExported(
                target.toString(),
                ApprovalEvent.Responder.PERSON,
                files.stream().map(FileChange::path).toList()));
    try {
      // The patch may contain a secret file, so it is owner-only.
      Files.write(
          FileTrees.restrictToOwner(FileTrees.createOwnerOnlyFile(target)), bytes.toByteArray());
    } catch (FileAlreadyExistsException e) {
      throw new UsageException(target + " exists already. Choose another name.");
    } catch (NoSuchFileException e) {
      throw new UsageException("There is no directory " + target.getParent() + ".");
    }
  }

  private static byte[] readBytes(@Nullable Path file) throws IOException {
    return file == null ? new byte[0] : Files.readAllBytes(file);
  }
}
