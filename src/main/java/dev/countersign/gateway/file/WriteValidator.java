package dev.countersign.gateway.file;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.RuleExampleValidator;
import dev.countersign.policy.Policy;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.RuleFiles;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.HiddenFileMarker;
import dev.countersign.workspace.file.HiddenFileMarkerScanner;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.PatternScanningStream;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Enforces the invariants of every write, by a file tool or a command, regardless of the rules. */
public record WriteValidator(
    Stage stage, FileEffectAnalyzer fileAnalyzer, Policy policy, RuleFiles ruleFiles) {
  private static final Pattern MARKER_PREFIX = Pattern.compile("[masked", Pattern.LITERAL);

  /**
   * Validates {@code changes}.
   *
   * @param staged whether they go to the stage, where {@code limits.max_files_changed} applies
   * @throws InvalidProposalException at the first violation
   */
  public void validateChanges(List<PathChange> changes, boolean staged) throws IOException {
    BlobStore blobs = stage.getBlobStore();
    for (PathChange change : changes) {
      if (change.after().kind() == FileVersion.Kind.FILE
          && mayContainMarker(blobs.getBlobPath(change.after()))
          && SecretRedactor.countMarkers(blobs.read(change.after()))
              > SecretRedactor.countMarkers(blobs.read(change.before()))) {
        throw new InvalidProposalException(
            change.path()
                + " would contain a secret's placeholder in place of a real value. A placeholder is restored only in the file that it came from.");
      }
      findIncompleteCopy(change, fileAnalyzer, blobs)
          .ifPresent(message -> {
            throw new InvalidProposalException(message);
          });
      if (RuleFiles.isOverride(change.path()) && change.after().exists()) {
        validateOverride(change);
      }
    }
    if (staged
        && stage.getChanges().size() + changes.size() > policy.getLimits().maxFilesChanged()) {
      Set<String> paths =
          stage.getChanges().stream()
              .map(PathChange::path)
              .collect(Collectors.toCollection(HashSet::new));
      int previousCount = paths.size();
      changes.stream()
          .filter(change -> change.after().exists() || !stage.containsPath(change.path()))
          .forEach(change -> paths.add(change.path()));
      if (paths.size() > Math.max(previousCount, policy.getLimits().maxFilesChanged())) {
        throw new InvalidProposalException(
            "The task would change "
                + paths.size()
                + " files, and limits.max_files_changed is "
                + policy.getLimits().maxFilesChanged()
                + ".");
      }
    }
  }

  /** Returns an error message if {@code change} adds the substitute of a hidden file. */
  public static Optional<String> findIncompleteCopy(
      PathChange change, FileEffectAnalyzer fileAnalyzer, BlobStore blobs) throws IOException {
    Set<String> markerIds = HiddenFileMarkerScanner.findAddedMarkers(change, blobs);
    if (markerIds.isEmpty()) {
      return Optional.empty();
    }
    Path root = fileAnalyzer.getView().getWorkspace().getRoot();
    Optional<String> source =
        fileAnalyzer.listHiddenPaths().stream()
            .filter(path -> markerIds.contains(HiddenFileMarker.computeId(root.resolve(path))))
            .findFirst();
    return Optional.of(
        "%s would contain an incomplete copy of %s, which is hidden from commands. Leave that out, or name it, as in: test -r %s && COMMAND"
            .formatted(change.path(), source.orElse("a file"), source.orElse("FILE")));
  }

  /** Searches {@code file} in constant memory. UTF-16 and UTF-32 are left to the exact count. */
  private static boolean mayContainMarker(Path file) throws IOException {
    Set<String> matches = new HashSet<>();
    try (InputStream content = Files.newInputStream(file)) {
      var scanned = new PatternScanningStream(content, MARKER_PREFIX, matches::add);
      if (DecodedText.isUtf16Or32(scanned.readNBytes(Integer.BYTES))) {
        return true;
      }
      scanned.scanRemainder();
    }
    return !matches.isEmpty();
  }

  /** An invalid override would prevent every later task from starting. */
  private void validateOverride(PathChange change) throws IOException {
    if (change.after().kind() != FileVersion.Kind.FILE) {
      throw new InvalidProposalException(
          "An override must be a regular file: path=" + change.path());
    }
    try {
      String text =
          RuleFiles.readText(stage.getBlobStore().getBlobPath(change.after()), change.path())
              .orElseThrow();
      RuleExampleValidator.validateExamples(
          ruleFiles.withFile(change.path(), text).parsePolicy(), fileAnalyzer);
    } catch (PolicyException e) {
      throw new InvalidProposalException(String.valueOf(e.getMessage()));
    }
  }
}
