package dev.countersign.gateway.file;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.TaskLimits;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.PublishConflictException;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Mounts the paths outside the workspace that were approved for one command, and writes its changes
 * back.
 */
public final class ExternalFileAccess {
  private static final int MAX_ENTRIES = 100_000;
  private static final FileTime UNMODIFIED_TIME = FileTime.fromMillis(0);

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final TaskLimits limits;
  private final SecretRedactor redactor;
  private final HostEnvironment host;
  private final WriteValidator validator;

  private final List<SandboxRequest.BindMount> mounts = new ArrayList<>();
  private final List<Path> hiddenPaths = new ArrayList<>();
  private final Map<SandboxRequest.BindMount, FileVersion> copies = new LinkedHashMap<>();

  public ExternalFileAccess(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      TaskLimits limits,
      SecretRedactor redactor,
      HostEnvironment host,
      WriteValidator validator,
      List<FileEffect> approved)
      throws IOException {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.limits = limits;
    this.redactor = redactor;
    this.host = host;
    this.validator = validator;

    for (FileEffect file :
        approved.stream()
            .filter(file -> file.location() == PathLocation.OUTSIDE)
            .sorted(Comparator.comparing(FileEffect::path).thenComparing(FileEffect::access))
            .toList()) {
      Path path = Path.of(file.path());
      if (path.startsWith("/proc") || path.startsWith("/dev")) {
        continue;
      }
      if (file.isModification()) {
        mountWritableCopy(path);
      } else if (Files.isDirectory(path) || Files.isRegularFile(path)) {
        mountReadOnly(path, approved);
      }
    }
  }

  /** Rejects, before a card is shown, writes that a command could not perform even if approved. */
  public static void validateWrites(Stage stage, List<FileEffect> files) throws IOException {
    for (FileEffect file : files) {
      Path path = Path.of(file.path());
      if (file.location() == PathLocation.OUTSIDE
          && file.isModification()
          && (file.access() == FileAccess.DELETE || stage.getView().isDirectory(path))) {
        throw new InvalidProposalException(
            "Outside the workspace a command can only write single files. Use write_file or delete_file for "
                + path
                + ".");
      }
    }
  }

  public List<SandboxRequest.BindMount> getMounts() {
    return mounts;
  }

  public List<Path> getHiddenPaths() {
    return hiddenPaths;
  }

  /** A directory is mounted with its secrets, sockets and Countersign's data hidden. */
  private void mountReadOnly(Path path, List<FileEffect> approved) throws IOException {
    if (path.getNameCount() == 0) {
      throw new InvalidProposalException(
          "The root directory cannot be mounted. Name a subdirectory.");
    }
    mounts.add(new SandboxRequest.BindMount(path, path, false));
    if (fileAnalyzer.isHidden(path)) {
      redactor.registerFile(path);
    }
    boolean secretsApproved = fileAnalyzer.isHidden(path);
    Deque<Path> pending =
        new ArrayDeque<>(
            Files.isDirectory(path) && Files.isReadable(path)
                ? FileTrees.listEntries(path)
                : List.of());
    for (int entryCount = 0; !pending.isEmpty(); entryCount++) {
      Path entry = pending.pop();
      BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
      if (entryCount > MAX_ENTRIES) {
        throw new InvalidProposalException(
            path
                + " is too large to check for secrets: more than "
                + MAX_ENTRIES
                + " entries. Name a smaller directory.");
      }
      if (attributes == null
          || attributes.isSymbolicLink()
          || entry.equals(stage.getWorkspace().getRoot())) {
        continue;
      }
      boolean isApproved =
          approved.stream().anyMatch(file -> Path.of(file.path()).startsWith(entry))
              || stage.getWorkspace().getRoot().startsWith(entry);
      boolean unlistable =
          attributes.isDirectory() && !(Files.isReadable(entry) && Files.isExecutable(entry));
      if (attributes.isOther()
          || unlistable
          || entry.equals(host.data())
          || (!isApproved && !secretsApproved && isSecret(entry))) {
        hiddenPaths.add(entry);
      } else if (attributes.isDirectory() && !entry.endsWith(".git/objects")) {
        pending.addAll(FileTrees.listEntries(entry));
      }
    }
  }

  /** In a git directory only the configuration is secret; a branch may have any name. */
  private boolean isSecret(Path entry) {
    return (entry + "/").contains("/.git/")
        ? GitConfigSanitizer.isConfigFile(entry) && !entry.toString().contains("/refs/")
        : fileAnalyzer.isHidden(entry);
  }

  /**
   * The command writes to a copy, which replaces the real file only if its other writes are
   * accepted.
   */
  private void mountWritableCopy(Path path) throws IOException {
    FileVersion before = stage.getBlobStore().capture(path);
    Path copy = stage.getDirectory().resolve("outside-" + copies.size());
    FileTrees.deleteRecursively(copy);
    stage
        .getBlobStore()
        .restore(
            before.kind() == FileVersion.Kind.FILE
                ? before
                : stage.getBlobStore().put(new byte[0], FileVersion.DEFAULT_MODE),
            copy);
    Files.setLastModifiedTime(copy, UNMODIFIED_TIME);
    var mount = new SandboxRequest.BindMount(copy, path, true);
    mounts.add(mount);
    copies.put(mount, before);
  }

  /**
   * Writes back the files that the command changed. Returns an error message if one was not
   * written.
   */
  public Optional<String> writeBackChanges() throws IOException {
    try {
      for (Map.Entry<SandboxRequest.BindMount, FileVersion> copy : copies.entrySet()) {
        Path source = copy.getKey().source();
        Path target = copy.getKey().target();
        if (Files.size(source) > limits.maxFileBytes()) {
          throw new InvalidProposalException(target + " would be larger than limits.max_file_kb.");
        }
        var change =
            new PathChange(
                target.toString(), copy.getValue(), stage.getBlobStore().capture(source));
        boolean isNeverCreated =
            !change.before().exists()
                && Files.size(source) == 0
                && Files.getLastModifiedTime(source).equals(UNMODIFIED_TIME);
        if (!change.isNoOp() && !isNeverCreated) {
          validator.validateChanges(List.of(change), false);
          new ExternalFileWriter(stage.getBlobStore(), host).writeFile(target, change);
        }
      }
      return Optional.empty();
    } catch (InvalidProposalException e) {
      return Optional.of("Not written: " + e.getMessage());
    } catch (PublishConflictException e) {
      return Optional.of(e.getMessage() + " there.");
    }
  }
}
