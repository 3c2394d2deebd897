package dev.countersign.gateway.command;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.ShellQuoting;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.Authorizer;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.secrets.SettingsFiles;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.GitOptions;
import dev.countersign.workspace.git.GitRepository;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.HiddenFileSubstitutes;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Determines which secret files, and files under a read rule, are hidden from a command. */
public record HiddenPathResolver(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Authorizer authorizer,
    Policy policy,
    SandboxBackend sandbox) {
  private static final String GIT_WITHOUT_HOOKS =
      "git --literal-pathspecs " + String.join(" ", GitOptions.DISABLE_HOOKS);

  /** Lists the restricted paths of the workspace and the stage. */
  List<String> listRestrictedPaths() throws IOException {
    Stream<String> staged =
        stage.getChanges().stream()
            .map(PathChange::path)
            .filter(path -> fileAnalyzer.isHidden(path));
    Stream<String> installed =
        fileAnalyzer.getScanner().listHiddenDependencyFiles().stream()
            .filter(path -> fileAnalyzer.isHidden(path));
    return Stream.of(fileAnalyzer.listHiddenPaths().stream(), staged, installed)
        .flatMap(paths -> paths)
        .distinct()
        .toList();
  }

  /**
   * Returns the paths to mask with a substitute.
   *
   * @param approvedFiles the effects that the command's own authorization covers
   * @param visibleSecrets the secret paths that were granted
   */
  List<String> resolveHiddenPaths(
      CommandLayer layer, List<FileEffect> approvedFiles, List<String> visibleSecrets)
      throws IOException, InterruptedException {
    Workspace workspace = stage.getWorkspace();
    WorkspaceView view = layer.getView();
    layer.setInitialFileFilter(fileAnalyzer.getScanner().createScannedFileFilter());
    List<String> restrictedPaths = listRestrictedPaths();

    List<String> approvedPaths = new ArrayList<>();
    for (FileEffect file : approvedFiles) {
      if (grantsReadAccess(layer, file)) {
        approvedPaths.add(file.path());
      }
    }
    Set<String> hidden = new LinkedHashSet<>();
    Deque<String> pending = new ArrayDeque<>(restrictedPaths);
    while (!pending.isEmpty()) {
      String path = pending.pop();
      Path absolute = workspace.getRoot().resolve(path);
      boolean isDirectory = view.isDirectory(absolute);
      if (visibleSecrets.contains(path)
          || (approvedPaths.contains(path) && (!isDirectory || fileAnalyzer.isHidden(absolute)))
          || !view.resolvePath(absolute, true).equals(absolute)
          || view.stat(absolute).isEmpty()) {
        continue;
      }
      if (isDirectory
          && approvedPaths.stream()
              .anyMatch(inner -> !inner.equals(path) && RelativePaths.isWithin(inner, path))) {
        view.listDirectory(absolute)
            .forEach(entry -> pending.add(workspace.relativize(entry).orElseThrow()));
      } else if (workspace.getIgnoreRules().isInOutputDirectory(path)
          && workspace.isScratch(path, isDirectory)
          && !stage.containsPath(path)) {
        // A mount point would prevent the build from deleting its output directory.
        layer.hideScratch(path);
      } else {
        hidden.add(path);
      }
    }
    List<String> outermost =
        hidden.stream()
            .filter(path -> RelativePaths.getAncestors(path).stream().noneMatch(hidden::contains))
            .toList();
    for (String path : outermost) {
      substituteSettings(layer, path);
    }
    for (Path file : fileAnalyzer.getScanner().listUndecodableHiddenFiles()) {
      layer.maskFile(file);
    }
    markSkipWorktree(layer, restrictedPaths, outermost);
    return outermost;
  }

  /**
   * Gives the command a tool's settings file without its credentials, so that the settings still
   * apply.
   */
  private void substituteSettings(CommandLayer layer, String path) throws IOException {
    Path file = stage.getWorkspace().getRoot().resolve(path);
    boolean isGitConfig = GitConfigSanitizer.isConfigFile(file);
    if (!(isGitConfig || SettingsFiles.isToolSettings(path)) || isHiddenByRule(file)) {
      return;
    }
    Optional<Path> backingFile =
        layer
            .getView()
            .findBackingPath(file)
            .filter(Files::isRegularFile)
            .filter(Files::isReadable);
    if (backingFile.isPresent()) {
      byte[] content = Files.readAllBytes(backingFile.get());
      new HiddenFileSubstitutes(layer)
          .writeSubstitute(
              file,
              isGitConfig
                  ? GitConfigSanitizer.removeCredentials(content)
                  : SettingsFiles.removeCredentials(path, content));
    }
  }

  /** Tests whether the rule files hide {@code file}, apart from its built-in classification. */
  boolean isHiddenByRule(Path file) throws IOException {
    FileEffect read = fileAnalyzer.analyzeAccess(FileAccess.READ, file);
    return authorizer
        .getEvaluator()
        .isHidden(
            new FileEffect(
                read.access(),
                read.path(),
                read.aliases(),
                read.location(),
                Set.of(),
                read.flags()));
  }

  /** Otherwise git reports a masked file as modified, prints it in diffs and fails to stash it. */
  private void markSkipWorktree(
      CommandLayer layer, List<String> restrictedPaths, List<String> hidden)
      throws IOException, InterruptedException {
    GitRepository git = stage.getWorkspace().getRepository();
    String tracked =
        restrictedPaths.stream()
            .filter(path -> git.isWorkTreeRoot() && git.isTracked(path))
            .map(ShellQuoting::quoteWord)
            .collect(joining(" "));
    if (!tracked.isEmpty() && layer.usesRealIndex()) {
      String command =
          "%1$s ls-files -z -- %2$s | %1$s update-index --skip-worktree -z --stdin"
              .formatted(GIT_WITHOUT_HOOKS, tracked);
      sandbox.run(
          SandboxRequest.createInternal(
              command,
              layer,
              hidden.stream().map(stage.getWorkspace().getRoot()::resolve).toList(),
              Optional.empty()),
          new CommandWatchdog(policy.getLimits().commandTimeout(), _ -> {}));
    }
  }

  /**
   * Tests whether approving {@code file} also approves reading it; write permission alone does not.
   */
  private boolean grantsReadAccess(CommandLayer layer, FileEffect file) throws IOException {
    if (!file.isInWorkspace() || file.path().isEmpty()) {
      return false;
    }
    Path path = fileAnalyzer.getAbsolutePath(file);
    if (!file.isModification()) {
      return authorizer.getEvaluator().isHidden(file);
    }
    return layer.getView().stat(path).isEmpty()
        || (policy.getZones().isSecret(file) && !isReadDenied(path));
  }

  /** Tests whether the policy denies reading {@code file}, without recording a decision. */
  boolean isReadDenied(Path file) throws IOException {
    return authorizer
            .evaluateEffects(List.of(fileAnalyzer.analyzeAccess(FileAccess.READ, file)))
            .computeVerdict()
        == Verdict.DENY;
  }
}
