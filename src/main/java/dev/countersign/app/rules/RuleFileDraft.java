package dev.countersign.app.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.platform.PortablePaths;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.PublishJournal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** One rule file, opened for editing by the user. */
public final class RuleFileDraft {
  /** The complete effect of a save. */
  public static final class Preview {
    private final byte[] bytes;
    private final RuleFiles before;
    private final RuleFiles after;
    private final String patch;
    private final PolicyReports.ReplayResult replay;
    private final boolean trusted;

    private Preview(
        byte[] bytes,
        RuleFiles before,
        RuleFiles after,
        String patch,
        PolicyReports.ReplayResult replay,
        boolean trusted) {
      this.bytes = bytes;
      this.before = before;
      this.after = after;
      this.patch = patch;
      this.replay = replay;
      this.trusted = trusted;
    }

    public String getPatch() {
      return patch;
    }

    public PolicyReports.ReplayResult getReplayResult() {
      return replay;
    }

    /**
     * Returns true if the current rules are trusted, so that the patch is the only unreviewed
     * change.
     */
    public boolean staysTrusted() {
      return trusted;
    }
  }

  private final HistoryStore history;
  private final WorkspaceService workspaceService;
  private final String name;
  private final Path file;
  private final byte[] originalBytes;
  private final boolean existed;
  private final EditorBuffer buffer;

  /**
   * Opens the file {@code name}, one of {@link #listRuleFileNames}. It may be missing or invalid.
   */
  public RuleFileDraft(HistoryStore history, WorkspaceService workspaceService, String name)
      throws IOException {
    this.history = history;
    this.workspaceService = workspaceService;
    this.name = name;
    existed = RuleFiles.readText(getUnresolvedPath(), name).isPresent();
    file = existed ? getUnresolvedPath().toRealPath() : getUnresolvedPath();
    originalBytes = existed ? Files.readAllBytes(file) : new byte[0];
    buffer = new EditorBuffer(originalBytes);
  }

  /** Returns the workspace's rule files, followed by the user-level file. */
  public static List<String> listRuleFileNames(WorkspaceService workspaceService)
      throws IOException {
    Path overrides = workspaceService.getRoot().resolve(RuleFiles.OVERRIDES);
    Stream<String> overrideNames =
        (Files.isDirectory(overrides) ? FileTrees.listEntries(overrides) : List.<Path>of())
            .stream()
                .map(override -> RuleFiles.OVERRIDES + "/" + override.getFileName())
                .filter(RuleFiles::isOverride)
                .sorted();
    return Stream.concat(
            Stream.concat(Stream.of(RuleFiles.CONSTRAINTS), overrideNames),
            Stream.of(RuleFiles.BASE))
        .toList();
  }

  public String getName() {
    return name;
  }

  /** Returns the path that a save writes, with symbolic links resolved. */
  public Path getFile() {
    return file;
  }

  public String getText() {
    return buffer.getEditorText();
  }

  /**
   * Returns the rules that would apply if the text were saved and trusted.
   *
   * @throws PolicyException if they are invalid
   */
  public PolicySnapshot parsePolicy(String editedText) throws IOException {
    PolicySnapshot rules =
        workspaceService.loadPolicy(
            replaceContent(workspaceService.readRuleFiles(), buffer.encodeEditedText(editedText)));
    return new PolicySnapshot(
        rules.files(), rules.policy(), WorkspaceTrustStore.State.TRUSTED, rules.commit());
  }

  public Preview previewSave(String editedText, ProgressListener progress) throws IOException {
    requireUnchanged();
    RuleFiles before = workspaceService.readRuleFiles();
    byte[] bytes = buffer.encodeEditedText(editedText);
    RuleFiles after = replaceContent(before, bytes);
    String patch =
        name
            + "\n"
            + new LineDiff(getContent(before).getBytes(UTF_8), getContent(after).getBytes(UTF_8))
                .formatPatch();
    return new Preview(
        bytes,
        before,
        after,
        patch,
        new PolicyReports(history, workspaceService, workspaceService.loadPolicy(after))
            .replayDecisions(progress),
        isTrusted(before));
  }

  /**
   * Writes the file atomically. The result is trusted only if the previous rules were trusted at
   * the preview and still are.
   */
  public void saveFile(Preview preview) throws IOException {
    requireUnchanged();
    var blobs = new BlobStore(Files.createTempDirectory("countersign-"));
    try {
      int mode =
          existed ? FileTrees.getMode(file) : isBaseRuleFile() ? 0600 : FileVersion.DEFAULT_MODE;
      Path directory =
          file.startsWith(workspaceService.getRoot())
              ? workspaceService.getRoot()
              : requireNonNull(file.getParent());
      var change =
          new PathChange(
              PortablePaths.of(directory.relativize(file)),
              existed ? blobs.put(originalBytes, mode) : FileVersion.ABSENT,
              blobs.put(preview.bytes, mode));
      HistoryWriter recorder = history.createWriter(workspaceService.getRoot());
      try (var _ = ActionId.create().openScope()) {
        recorder.recordDurably(new WriteEvent.RuleFileEdit(preview.patch, List.of(name)));
        try {
          workspaceService
              .createPublisher(directory)
              .publish(List.of(change), List.of(), blobs, PublishJournal.Purpose.DIRECT);
        } catch (IOException e) {
          recorder.record(ActionEvent.Completed.ofFailure("edit", e));
          throw e;
        }
      }
    } finally {
      FileTrees.deleteRecursively(blobs.directory());
    }
    if (preview.trusted && isTrusted(preview.before)) {
      workspaceService.trustRules(workspaceService.loadPolicy(preview.after));
    }
  }

  private void requireUnchanged() throws IOException {
    boolean isUnchanged =
        existed
            ? Files.isRegularFile(getUnresolvedPath())
                && getUnresolvedPath().toRealPath().equals(file)
                && Files.size(file) == originalBytes.length
                && Arrays.equals(Files.readAllBytes(file), originalBytes)
            : Files.notExists(getUnresolvedPath(), NOFOLLOW_LINKS);
    if (!isUnchanged) {
      throw new UsageException(
          name
              + " changed on disk after you began editing, and was left as it is. Copy what you need, then reload it.");
    }
  }

  private boolean isTrusted(RuleFiles files) {
    return workspaceService.getTrustState(files) == WorkspaceTrustStore.State.TRUSTED;
  }

  /**
   * Parses {@code bytes} with the production reader, so that validation sees what a task will load.
   */
  private RuleFiles replaceContent(RuleFiles files, byte[] bytes) throws IOException {
    Path temporaryFile = Files.createTempFile("countersign-", ".yaml");
    try {
      String text = RuleFiles.readText(Files.write(temporaryFile, bytes), name).orElseThrow();
      return isBaseRuleFile()
          ? new RuleFiles(text, files.workspace(), files.root(), files.mcpText())
          : files.withFile(name, text);
    } finally {
      Files.delete(temporaryFile);
    }
  }

  private String getContent(RuleFiles files) {
    return isBaseRuleFile() ? files.base() : files.workspace().getOrDefault(name, "");
  }

  private Path getUnresolvedPath() {
    return isBaseRuleFile()
        ? workspaceService.getBaseRuleFile()
        : workspaceService.getRoot().resolve(name);
  }

  private boolean isBaseRuleFile() {
    return name.equals(RuleFiles.BASE);
  }
}
