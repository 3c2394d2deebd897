package dev.countersign.gateway.file;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileChange;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.NetChangeAnalyzer;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.Policy;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.diff.ElisionDetector;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Plans an edit, a write or a deletion of one file. Each method computes the new content, and
 * throws {@link InvalidProposalException} if the change is invalid.
 */
public record FileEditPlanner(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Policy policy,
    SecretRedactor redactor,
    StageFileReader reader,
    WriteValidator validator,
    ExternalFileWriter externalWriter) {
  public ExecutionPlan planEdit(Proposal.EditFile edit, FileEffect file) throws IOException {
    validateTarget(file);
    reader.readBytes(file);
    FileVersion before = captureVersion(file);
    byte[] oldContent = stage.getBlobStore().read(before);
    return planContent(
        file,
        before,
        /* wholeFile= */ false,
        TextEditApplier.replaceUniqueMatch(
            oldContent,
            restoreSecrets(edit.old(), oldContent),
            restoreSecrets(edit.replacement(), oldContent),
            redactor::redactText));
  }

  public ExecutionPlan planWrite(Proposal.WriteFile write, FileEffect file) throws IOException {
    validateTarget(file);
    if (fileExists(file)) {
      reader.readBytes(file);
    }
    FileVersion before = captureVersion(file);
    byte[] oldContent = stage.getBlobStore().read(before);
    if (file.isInWorkspace() && stage.isModifiedSinceRead(file.path())) {
      throw new InvalidProposalException(
          "The developer saved " + file.path() + " after you read it. Read it again first.");
    }
    if (oldContent.length > 0 && reader.countUnreadLines(file.path()) > 0) {
      throw new InvalidProposalException(
          "That would replace "
              + reader.countUnreadLines(file.path())
              + " lines that you have not read. Use edit_file, or read them first.");
    }
    return planContent(
        file,
        before,
        /* wholeFile= */ true,
        TextEditApplier.replaceContent(oldContent, restoreSecrets(write.content(), oldContent)));
  }

  public ExecutionPlan planDeletion(FileEffect file) throws IOException {
    validateTarget(file);
    if (!fileExists(file)) {
      throw new InvalidProposalException(file.path() + " does not exist.");
    }
    return new FileEditPlan(
        file, new PathChange(file.path(), captureVersion(file), FileVersion.ABSENT));
  }

  private String restoreSecrets(String text, byte[] oldContent) {
    return text.contains(SecretRedactor.MARKER)
        ? redactor.restorePlaceholders(text, DecodedText.decode(oldContent).text())
        : text;
  }

  private void validateTarget(FileEffect file) throws IOException {
    Path path = fileAnalyzer.getAbsolutePath(file);
    if (stage.getView().isDirectory(path) || path.startsWith("/dev") || path.startsWith("/proc")) {
      throw new InvalidProposalException(
          file.path() + " is a directory or a device. This tool takes one file.");
    }
    for (Path parent = path.getParent();
        parent != null && !stage.getView().isDirectory(parent);
        parent = parent.getParent()) {
      if (stage.getView().stat(parent).isPresent()) {
        throw new InvalidProposalException(
            parent.getFileName()
                + " is a file, so it cannot be a parent directory of "
                + file.path()
                + ".");
      }
    }
  }

  private boolean fileExists(FileEffect file) throws IOException {
    return stage.getView().stat(fileAnalyzer.getAbsolutePath(file)).isPresent();
  }

  private FileVersion captureVersion(FileEffect file) throws IOException {
    return file.isInWorkspace()
        ? stage.captureCurrentVersion(file.path())
        : stage
            .getBlobStore()
            .capture(
                stage.getView().findBackingPath(fileAnalyzer.getAbsolutePath(file)).orElseThrow());
  }

  private ExecutionPlan planContent(
      FileEffect file, FileVersion before, boolean wholeFile, byte[] content) throws IOException {
    if (content.length > policy.getLimits().maxFileBytes()) {
      throw new InvalidProposalException(
          file.path()
              + " would be larger than limits.max_file_kb ("
              + policy.getLimits().maxFileBytes() / 1024
              + ").");
    }
    if (policy.getZones().isSecret(file)) {
      redactor.registerText(DecodedText.decode(content).text());
    }
    requireNoElision(file, stage.getBlobStore().read(before), content);
    var change =
        new PathChange(
            file.path(),
            before,
            stage.getBlobStore().put(content, stage.getBlobStore().selectFileMode(before)));
    validator.validateChanges(List.of(change), file.location() == PathLocation.WORKSPACE);
    if (wholeFile && file.isInWorkspace()) {
      stage.getUnreadLines().recordOverwrite(change, stage.getBlobStore());
    }
    return new FileEditPlan(file, change);
  }

  private static void requireNoElision(FileEffect file, byte[] oldContent, byte[] content) {
    Optional<String> placeholder =
        content.length < oldContent.length
            ? ElisionDetector.findElision(oldContent, content)
            : Optional.empty();
    if (placeholder.isPresent()) {
      throw new InvalidProposalException(
          "Nothing was written: the line \""
              + placeholder.get()
              + "\" would replace real content of "
              + file.path()
              + ". Write every line, or use edit_file for the part that changes.");
    }
  }

  private final class FileEditPlan implements ExecutionPlan {
    private final FileEffect file;
    private final PathChange change;

    FileEditPlan(FileEffect file, PathChange change) {
      this.file = file;
      this.change = change;
    }

    @Override
    public List<Effect> refineEffects(List<Effect> effects) throws IOException {
      return file.location() == PathLocation.WORKSPACE
          ? new NetChangeAnalyzer(stage, fileAnalyzer).refineEffects(effects, change)
          : effects;
    }

    @Override
    public AuthorizationResult.Refused handleRefusal(AuthorizationResult.Refused refusal)
        throws IOException {
      return RenameRollback.restoreRefusedSources(stage, refusal);
    }

    @Override
    public List<FileChange> previewChanges() throws IOException {
      return List.of(new FileChangeFactory(stage).of(change));
    }

    @Override
    public ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
        throws IOException {
      Path path = fileAnalyzer.getAbsolutePath(file);
      if (!captureVersion(file).equals(change.before())) {
        throw new InvalidProposalException(
            file.path() + " changed while the card waited, so nothing was written. Read it again.");
      }
      String lineCounts = FileChange.formatLineCounts(previewChanges());
      switch (file.location()) {
        case WORKSPACE -> stage.applyStep(change);
        case SCRATCH -> stage.applyAsScratch(change);
        case PRIVATE -> {
          Path backingFile = stage.getView().findBackingPath(path).orElseThrow();
          FileTrees.deleteRecursively(backingFile);
          if (change.after().exists()) {
            Files.createDirectories(backingFile.getParent());
            stage.getBlobStore().restore(change.after(), backingFile);
          }
        }
        default -> externalWriter.writeFile(path, change);
      }
      return ToolResult.ofSuccess(
          (change.after().exists() ? "Wrote " : "Deleted ")
              + file.path()
              + " ("
              + lineCounts
              + ").",
          lineCounts);
    }
  }
}
