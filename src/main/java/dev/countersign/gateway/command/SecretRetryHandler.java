package dev.countersign.gateway.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Proposal;
import dev.countersign.action.TextSanitizer;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.SecretLoader;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Offers to rerun a failed command with the hidden secret files that its errors refer to. */
public final class SecretRetryHandler {
  private static final int MAX_FILE_BYTES = 64 * 1024;
  private static final int MAX_FILES = 50;

  /** Only names with an underscore match, because others cause false positives. */
  private static final Pattern VARIABLE_ASSIGNMENT =
      Pattern.compile("(?m)^\\W*(?:export +)?([A-Z][A-Z0-9]*_[A-Z0-9_]+) *=");

  static final Pattern ERROR_LINE =
      Pattern.compile(
          "(?i)error|exception|fail|fatal|missing|empty|invalid|required|undefined|unbound|unset|not (be )?(set|found|defined)|no such|can ?not|can't|could ?n[o']t|unable|must be");

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final SecretRedactor redactor;
  private final HiddenPathResolver hiddenPathResolver;

  public SecretRetryHandler(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      SecretRedactor redactor,
      HiddenPathResolver hiddenPathResolver) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.redactor = redactor;
    this.hiddenPathResolver = hiddenPathResolver;
  }

  /** Returns the {@code hiddenPaths} whose file name or variables occur in an error line. */
  List<String> findMissingSecrets(ProcessResult processResult, List<String> hiddenPaths)
      throws IOException {
    if (processResult.isSuccessful() || processResult.killed() || hiddenPaths.isEmpty()) {
      return List.of();
    }
    String errorLines =
        processResult.output().lines().filter(ERROR_LINE.asPredicate()).collect(joining("\n"));
    List<String> matches = new ArrayList<>();
    for (String path : hiddenPaths.stream().limit(MAX_FILES).toList()) {
      if (Pattern.compile(
              listSearchTerms(path)
                  .map(Pattern::quote)
                  .collect(joining("|", "(?<![\\w.-])(", ")(?![\\w-]|\\.\\w)")))
          .matcher(errorLines)
          .find()) {
        matches.add(path);
      }
    }
    return List.copyOf(matches);
  }

  private Stream<String> listSearchTerms(String path) throws IOException {
    Path file =
        stage.getView().findBackingPath(stage.getWorkspace().getRoot().resolve(path)).orElse(null);
    String text =
        file != null
                && Files.isRegularFile(file, NOFOLLOW_LINKS)
                && Files.isReadable(file)
                && Files.size(file) <= MAX_FILE_BYTES
            ? Files.readString(file, ISO_8859_1)
            : "";
    return Stream.concat(
        Stream.of(RelativePaths.getFileName(path)),
        VARIABLE_ASSIGNMENT.matcher(text).results().map(match -> match.group(1)));
  }

  /**
   * Returns the paths to reveal on a retry, or none for no retry. A denial lasts for the task and
   * does not halt it.
   */
  List<String> offerRetry(
      String command,
      EffectAnalysis analysis,
      ProcessResult processResult,
      List<String> hiddenPaths)
      throws IOException, InterruptedException {
    List<FileEffect> reads = new ArrayList<>();
    for (String path : findMissingSecrets(processResult, hiddenPaths)) {
      Path file = stage.getWorkspace().getRoot().resolve(path);
      // The command's own authorization already covers a file that it names.
      boolean named =
          analysis.getEffects(FileEffect.class).stream()
              .anyMatch(effect -> RelativePaths.isWithin(effect.path(), path));
      // A decision on a directory does not cover its files.
      if (!named
          && !stage.getView().isDirectory(file)
          && !getDeclinedPaths().contains(path)
          && !hiddenPathResolver.isReadDenied(file)) {
        reads.add(fileAnalyzer.analyzeAccess(FileAccess.READ, file));
      }
    }
    List<String> paths = reads.stream().map(FileEffect::path).toList();
    if (paths.isEmpty() || !authorizeRetry(command, reads, paths)) {

      return List.of();
    }
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    return EffectAnalysis.of(new Proposal.RunCommand(command), fileAnalyzer).equals(analysis)
        ? paths
        : List.of();
  }

  /**
   * Loads the secrets that the developer saved while a command ran, before its output is masked.
   */
  void reloadSecrets() throws IOException {
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
  }

  private boolean authorizeRetry(String command, List<FileEffect> reads, List<String> paths)
      throws InterruptedException {
    return authorizer
        .authorizeOptional(
            AuthorizationRequest.createInternal(
                "Run it again with a secret",
                reads,
                command,
                "The command failed, and its output points to "
                    + String.join(", ", paths)
                    + ", which was hidden from it. Allow runs it again with that shown. Deny lets the task go on without."))
        .isAllowed();
  }

  private List<String> getDeclinedPaths() {
    return authorizer.getTaskScope().getRefusedEffects().stream()
        .filter(FileEffect.class::isInstance)
        .map(effect -> ((FileEffect) effect).path())
        .toList();
  }

  String formatHiddenFilesHint(List<String> hiddenPaths) {
    return "These were hidden from the command: "
        + TextSanitizer.abbreviateList(hiddenPaths, 10)
        + (getDeclinedPaths().containsAll(hiddenPaths)
            ? ". The developer chose not to show them."
            : ". If it needs one, name it in the command, as in: test -r FILE && COMMAND");
  }
}
