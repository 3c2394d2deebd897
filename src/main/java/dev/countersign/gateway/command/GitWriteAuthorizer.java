package dev.countersign.gateway.command;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.FileChange;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.GitStepAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.GitStep;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Authorizes the commits, index entries and refs that a process wrote, like its files. */
public record GitWriteAuthorizer(
    Stage stage, FileEffectAnalyzer fileAnalyzer, Authorizer authorizer, SecretRedactor redactor) {
  private static final int MAX_SCANNED_BYTES = 16 << 20;

  /**
   * Decides {@code gitSteps}, and shows a card if a rule asks.
   *
   * @param fileSteps the file changes of the same process, which are authorized separately
   * @param mayAsk if false, what needs a card is refused
   */
  public AuthorizationResult authorizeSteps(
      List<GitStep> gitSteps,
      List<PathChange> fileSteps,
      @Nullable String command,
      String reason,
      boolean mayAsk)
      throws IOException, InterruptedException {
    if (gitSteps.isEmpty()) {
      return AuthorizationResult.Allowed.WITHOUT_DECISION;
    }
    var analyzer = new GitStepAnalyzer(stage, fileAnalyzer, gitSteps);
    Map<String, FileVersion> writtenVersions = new HashMap<>();
    fileSteps.forEach(step -> writtenVersions.put(step.path(), step.after()));
    Set<Effect> effects = new LinkedHashSet<>();
    Set<PathChange> previewedChanges = new LinkedHashSet<>();
    // Moving a ref needs no card, because the review lists it.
    analyzer.analyzeRefs().stream()
        .filter(effect -> getVerdict(effect) == Verdict.DENY)
        .forEach(effects::add);
    for (var entry : analyzer.analyzeRecordedChanges().entrySet()) {
      PathChange change = entry.getKey();
      FileVersion current = stage.captureCurrentVersion(change.path());
      Optional<String> incompleteCopy =
          WriteValidator.findIncompleteCopy(change, fileAnalyzer, stage.getBlobStore());
      if (incompleteCopy.isPresent()) {
        return new AuthorizationResult.Refused("Git cannot record it: " + incompleteCopy.get());
      }
      Verdict verdict = getVerdict(entry.getValue());
      boolean decidedAsFile =
          analyzer.isSameContent(change.after(), current)
              || analyzer.isSameContent(
                  change.after(), writtenVersions.getOrDefault(change.path(), current));
      if (verdict == Verdict.DENY || (verdict == Verdict.ASK && !decidedAsFile)) {
        effects.add(entry.getValue());
        previewedChanges.add(change);
      }
    }
    for (PathChange change : analyzer.listCommittedChanges()) {
      if (addsSecret(change)) {
        effects.add(
            new FileEffect(
                FileAccess.WRITE,
                change.path(),
                List.of(),
                PathLocation.WORKSPACE,
                Set.of(Permission.SECRETS),
                Set.of()));
        previewedChanges.add(change);
      }
    }
    if (gitSteps.stream()
        .flatMap(step -> step.commits().stream())
        .anyMatch(commit -> containsSecret(commit.message()))) {
      return new AuthorizationResult.Refused(
          "A commit message contains a secret. Leave the value out.");
    }
    if (effects.isEmpty()) {
      return AuthorizationResult.Allowed.WITHOUT_DECISION;
    }
    if (!mayAsk
        && authorizer.evaluateEffects(List.copyOf(effects)).computeVerdict() == Verdict.ASK) {
      return new AuthorizationResult.Refused("A commit needs an approval, and the task has ended.");
    }
    List<FileChange> files = new ArrayList<>();
    for (PathChange change : previewedChanges) {
      files.add(FileChangeFactory.describeUnstaged(change, stage.getBlobStore()));
    }
    return authorizer.authorizeRequest(
        new AuthorizationRequest(
            List.copyOf(effects),
            command,
            reason,
            files,
            "The command has run on the stage; this is what it recorded in git."));
  }

  private Verdict getVerdict(Effect effect) {
    return authorizer.evaluateEffects(List.of(effect)).computeVerdict();
  }

  private boolean isEmpty(FileVersion version) throws IOException {
    return version.hash().isEmpty() || Files.size(stage.getBlobStore().getBlobPath(version)) == 0;
  }

  private boolean addsSecret(PathChange change) throws IOException {
    if (isEmpty(change.after())) {
      return false;
    }
    if (authorizer
        .getEvaluator()
        .getPolicy()
        .getZones()
        .isSecret(fileAnalyzer.analyzeObservedChange(change))) {
      return true;
    }
    String text = readPrefix(change.after());
    Set<String> previousLines = readPrefix(change.before()).lines().collect(toSet());
    String addedText =
        text.lines().filter(line -> !previousLines.contains(line)).collect(joining("\n"));
    return text.contains("\0") ? redactor.containsKnownValue(addedText) : containsSecret(addedText);
  }

  private boolean containsSecret(String text) {
    return !redactor.redactText(text).equals(text);
  }

  private String readPrefix(FileVersion version) throws IOException {
    if (isEmpty(version)) {
      return "";
    }
    try (InputStream bytes = Files.newInputStream(stage.getBlobStore().getBlobPath(version))) {
      return DecodedText.decode(bytes.readNBytes(MAX_SCANNED_BYTES)).text();
    }
  }
}
