package dev.countersign.gateway.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.ImageAttachment;
import dev.countersign.action.LiteralSet;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.platform.PortablePaths;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.ParallelTreeWalker;
import dev.countersign.workspace.WorkspaceSnapshot;
import dev.countersign.workspace.diff.ByteStrings;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Reads workspace text for a model's context: through the stage, redacted, and only if the read
 * needs no approval. Text that is sent to a model is authorized and recorded like any read.
 */
public final class ContextFileReader {
  private static final int MAX_FILE_BYTES = 200_000;

  /** A file's text, with a lazily computed hash of its bytes. */
  public record SourceFile(String path, Supplier<String> hashSupplier, String text) {
    public String computeHash() {
      return hashSupplier.get();
    }
  }

  /**
   * The candidate files.
   *
   * @param snapshot identifies the real workspace's content
   * @param uncommitted the paths with the developer's uncommitted changes
   */
  public record FileListing(String snapshot, List<String> paths, List<String> uncommitted) {}

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final SecretRedactor redactor;

  public ContextFileReader(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      SecretRedactor redactor) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.redactor = redactor;
  }

  /**
   * Lists the files that existed at the task's start or were staged since, except secret and
   * ignored ones.
   */
  public FileListing listFiles() throws IOException {
    if (authorizer.getEvaluator().getPolicy().getLevel(Permission.READ) != Verdict.ALLOW) {
      return new FileListing("", List.of(), List.of());
    }
    // The scan already omits the paths that are hidden by their own name.
    Set<String> hiddenPaths = Set.copyOf(fileAnalyzer.listHiddenLinkTargets());
    WorkspaceSnapshot snapshot =
        WorkspaceSnapshot.of(
            stage.getWorkspace(),
            fileAnalyzer.getScanner(),
            path ->
                hiddenPaths.contains(path)
                    || (!hiddenPaths.isEmpty()
                        && RelativePaths.getAncestors(path).stream()
                            .anyMatch(hiddenPaths::contains)));
    List<String> paths = new ArrayList<>();
    Set<String> staged = new HashSet<>();
    for (PathChange change : stage.getChanges()) {
      staged.add(change.path());
      if (change.after().exists() && !fileAnalyzer.isHidden(change.path())) {
        paths.add(change.path());
      }
    }
    snapshot.paths().stream().filter(path -> !staged.contains(path)).forEach(paths::add);
    return new FileListing(snapshot.id(), paths, snapshot.uncommitted());
  }

  /** The case-insensitive count of each search term in a file of {@code size} bytes. */
  public record TermCounts(int size, List<Integer> counts) {}

  /**
   * Counts {@code terms} in each of {@code paths}. It returns no text, so it is much faster than
   * reading.
   */
  public List<TermCounts> countTerms(List<String> paths, List<String> terms) throws IOException {
    List<String> encodedTerms = terms.stream().map(ByteStrings::of).toList();
    var literals = new LiteralSet(encodedTerms, true);
    return ParallelTreeWalker.mapInParallel(
        paths,
        path -> {
          byte[] content =
              readContent(stage.getView(), stage.getWorkspace().getRoot().resolve(path))
                  .orElse(new byte[0]);
          Map<String, Integer> counts = literals.countMatches(new String(content, ISO_8859_1));
          return new TermCounts(
              content.length,
              encodedTerms.stream().map(term -> counts.getOrDefault(term, 0)).toList());
        });
  }

  /** Reads {@code paths} in order, omitting those that cannot be read as context. */
  public List<SourceFile> readSource(List<String> paths) throws IOException {
    return ParallelTreeWalker.mapInParallel(paths, this::readSource).stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /** Returns empty unless {@code path} is a small text file that may be read without approval. */
  public Optional<SourceFile> readSource(String path) throws IOException {
    return readFromView(stage.getView(), path);
  }

  /** Reads the real workspace's content of {@code path}, without staged edits. */
  public Optional<SourceFile> readUnstaged(String path) throws IOException {
    WorkspaceView realView = WorkspaceView.ofRealFileSystem(stage.getWorkspace());
    Path unresolvedPath = fileAnalyzer.resolveToolPath(path);
    // The read rules are applied to the staged link target, so the real target must be the same.
    return realView
            .resolvePath(unresolvedPath, true)
            .equals(stage.getView().resolvePath(unresolvedPath, true))
        ? readFromView(realView, path)
        : Optional.empty();
  }

  /**
   * Returns empty unless {@code path} is a regular file within the rules' size limit that may be
   * read without approval.
   */
  public Optional<ImageAttachment> readImage(String path) throws IOException {
    Optional<Path> file = findReadableFile(path);
    WorkspaceView.ViewEntry entry =
        file.isEmpty() ? null : stage.getView().findEntry(file.get()).orElse(null);
    return entry == null
            || !entry.attributes().isRegularFile()
            || entry.attributes().size()
                > authorizer.getEvaluator().getPolicy().getLimits().maxFileBytes()
        ? Optional.empty()
        : Optional.of(ImageAttachment.fromFile(entry.backingPath()));
  }

  private Optional<SourceFile> readFromView(WorkspaceView view, String path) throws IOException {
    Optional<Path> file = findReadableFile(path);
    return file.isEmpty()
        ? Optional.empty()
        : readContent(view, file.get())
            .map(bytes ->
                new SourceFile(
                    path,
                    () -> DigestUtils.sha256Hex(bytes).substring(0, 8),
                    redactor.redactText(DecodedText.decode(bytes).text())));
  }

  /** Returns the absolute path of a workspace file that may be read without approval. */
  private Optional<Path> findReadableFile(String path) throws IOException {
    if (PortablePaths.isAmbiguous(path)) {
      return Optional.empty();
    }
    FileEffect file =
        fileAnalyzer.analyzeAccess(FileAccess.READ, fileAnalyzer.resolveToolPath(path));
    return !file.isInWorkspace()
            || authorizer.getEvaluator().isHidden(file)
            || authorizer.getEvaluator().decide(List.of(file), Set.of()).computeVerdict()
                != Verdict.ALLOW
        ? Optional.empty()
        : Optional.of(fileAnalyzer.getAbsolutePath(file));
  }

  private Optional<byte[]> readContent(WorkspaceView view, Path file) throws IOException {
    long limit =
        Math.min(MAX_FILE_BYTES, authorizer.getEvaluator().getPolicy().getLimits().maxFileBytes());
    WorkspaceView.ViewEntry entry = view.findEntry(file).orElse(null);
    try {
      return entry == null
              || !entry.attributes().isRegularFile()
              || entry.attributes().size() > limit
          ? Optional.empty()
          : Optional.of(StageFileReader.readSanitizedContent(file, entry.backingPath()))
              .filter(bytes -> !DecodedText.isBinary(bytes));
    } catch (IOException e) {
      // The file is unreadable, locked or was just deleted.
      return Optional.empty();
    }
  }

  /**
   * Whether the entry {@code path}, whose directory is free of links, exists. It is not resolved.
   */
  public boolean entryExists(String path) throws IOException {
    return stage.getView().stat(stage.getWorkspace().getRoot().resolve(path)).isPresent();
  }

  public boolean pathExists(String path) throws IOException {
    FileEffect file =
        fileAnalyzer.analyzeAccess(FileAccess.READ, fileAnalyzer.resolveToolPath(path));
    return file.isInWorkspace()
        && stage.getView().stat(fileAnalyzer.getAbsolutePath(file)).isPresent();
  }

  /**
   * Resolves {@code path} through the stage and its symbolic links.
   *
   * @return the workspace-relative path; empty if it is invalid or outside the workspace
   */
  public Optional<String> resolvePath(String path) {
    try {
      FileEffect file =
          fileAnalyzer.analyzeAccess(FileAccess.READ, fileAnalyzer.resolveToolPath(path));
      return file.isInWorkspace() ? Optional.of(file.path()) : Optional.empty();
    } catch (InvalidPathException | IOException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the existing directories from below the workspace root down to {@code path}. The list
   * ends before an ignored or hidden directory, so it has no downloaded dependency.
   */
  public List<String> listProjectDirectories(String path) throws IOException {
    List<String> directories = new ArrayList<>();
    for (String directory : RelativePaths.getAncestors(resolvePath(path).orElse("") + "/")) {
      if (!stage.getView().isDirectory(stage.getWorkspace().getRoot().resolve(directory))
          || stage.getWorkspace().isScratch(directory, true)
          || fileAnalyzer.isHidden(directory)) {
        break;
      }
      directories.add(directory);
    }
    return directories;
  }

  public List<String> listStagedPaths() throws IOException {
    return stage.getChanges().stream().map(PathChange::path).toList();
  }

  /** Records {@code text} as sent to the model. */
  public void recordSentText(String text) {
    stage.getUnreadLines().recordSentText(text);
  }

  public String redactSecrets(String text) {
    return redactor.redactText(text);
  }

  /** Authorizes and records the reads of {@code paths}. Call it before sending their text. */
  public boolean authorizeReads(Collection<String> paths) throws IOException, InterruptedException {
    List<FileEffect> reads = new ArrayList<>();
    for (String path : paths) {
      reads.add(fileAnalyzer.analyzeAccess(FileAccess.READ, fileAnalyzer.resolveToolPath(path)));
      stage.recordRead(reads.getLast().path());
    }
    return reads.isEmpty()
        || authorizer
            .authorizeRequest(
                new AuthorizationRequest(reads, null, "Context for the model.", List.of(), ""))
            .isAllowed();
  }
}
