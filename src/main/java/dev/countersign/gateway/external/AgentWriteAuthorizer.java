package dev.countersign.gateway.external;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.GitStepAnalyzer;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.command.CommandWriteAuthorizer;
import dev.countersign.gateway.command.MaskedContentRestorer;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.policy.Policy;
import dev.countersign.policy.TaskLimits;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.GitStep;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Authorizes the writes of an external agent's turn, whether or not it requested them. Only the
 * refused paths are dropped.
 */
final class AgentWriteAuthorizer {
  private static final int MAX_LISTED = 10;

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final WriteValidator validator;
  private final CommandWriteAuthorizer.Factory writeAuthorizerFactory;

  private final AgentLaunchSpec spec;
  private final Set<String> explicitPaths = new HashSet<>();
  private final List<AuthorizationResult> authorizations = new ArrayList<>();

  /** The version of each file after the approved edits. */
  private final Map<String, FileVersion> expectedVersions = new HashMap<>();

  private final Map<String, String> dropReasons = new LinkedHashMap<>();
  private final MaskedContentRestorer restorer;

  AgentWriteAuthorizer(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      WriteValidator validator,
      CommandWriteAuthorizer.Factory writeAuthorizerFactory,
      AgentLaunchSpec spec,
      MaskedContentRestorer restorer) {
    this.restorer = restorer;
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.validator = validator;
    this.writeAuthorizerFactory = writeAuthorizerFactory;

    this.spec = spec;
  }

  /**
   * Returns the changes that {@code proposals} would make, or an empty list unless all are known.
   */
  List<PathChange> predictEdits(List<Proposal> proposals) throws IOException {
    return new EditPredictor(stage, fileAnalyzer, policy).predictEdits(proposals, expectedVersions);
  }

  /** Records an allowed action. The approval of an edit covers only the previewed bytes. */
  void registerAllowedAction(
      EffectAnalysis analysis, AuthorizationResult authorization, List<PathChange> edits) {
    explicitPaths.addAll(CommandWriteAuthorizer.getExplicitWritePaths(analysis));

    edits.forEach(edit -> expectedVersions.put(edit.path(), edit.after()));
    authorizations.add(
        edits.isEmpty()
            ? authorization
            : new AuthorizationResult.Allowed(
                new Decision(
                    authorization.decision().effectDecisions().stream()
                        .filter(decision ->
                            decision.effect() instanceof FileEffect file
                                && file.access() == FileAccess.DELETE)
                        .toList())));
  }

  private boolean isCovered(PathChange step, FileEffect file) {
    return matchesApprovedEdit(step)
        || authorizations.stream().anyMatch(authorization -> authorization.coversEffect(file));
  }

  private boolean matchesApprovedEdit(PathChange step) {
    FileVersion expectedVersion = expectedVersions.get(step.path());
    return expectedVersion != null
        && step.after().kind() == FileVersion.Kind.FILE
        && expectedVersion.hash().equals(step.after().hash())
        && expectedVersion.isExecutable() == step.after().isExecutable();
  }

  /**
   * If the task halts meanwhile, the writes that need no card are staged first.
   *
   * @param repeatsInstalls if true, the writes to dependency directories are discarded
   */
  void authorizeAndStage(
      CommandLayer layer, boolean mayAsk, boolean repeatsInstalls, Consumer<String> dropListener)
      throws IOException, InterruptedException {
    TaskLimits limits = policy.getLimits();
    List<PathChange> steps;
    List<GitStep> gitSteps;
    try {
      steps =
          layer.collectStageableChanges(
              explicitPaths, limits.maxFileBytes(), limits.maxFilesChanged());
      layer
          .getUnstageablePaths()
          .forEach((path, reason) -> dropReasons.put(path, "It cannot be staged: " + reason + "."));
      steps = restoreContent(steps);
      gitSteps = layer.collectGitSteps(steps);
      if (repeatsInstalls) {
        layer.revertDependencyWrites();
      }
      validateChanges(steps);
      writeAuthorizerFactory
          .createAuthorizer(null, "", false, this::isCovered)
          .validateDirectoryModes(layer);
    } catch (CommandLayer.UnstageableWriteException | InvalidProposalException e) {
      dropListener.accept(
          "Everything that the agent wrote in this turn was dropped: " + e.getMessage());
      return;
    }
    try {
      authorizeChanges(
          new GitStepAnalyzer(stage, fileAnalyzer, gitSteps).removeCheckoutChanges(steps), mayAsk);
      authorizeGitSteps(layer, gitSteps, steps, mayAsk, dropListener);
    } catch (TaskHaltedException | InterruptedException e) {
      authorizeChanges(
          new GitStepAnalyzer(stage, fileAnalyzer, gitSteps).removeCheckoutChanges(steps), false);
      authorizeGitSteps(layer, gitSteps, steps, false, dropListener);
      stageChanges(layer, steps, dropListener);
      throw e;
    }
    stageChanges(layer, steps, dropListener);
  }

  /** The approval of an edit that has placeholders also covers the restored content. */
  private List<PathChange> restoreContent(List<PathChange> steps) throws IOException {
    List<PathChange> restoredSteps = restorer.restoreContent(steps);
    for (int index = 0; index < steps.size(); index++) {
      PathChange step = steps.get(index);
      if (matchesApprovedEdit(step)) {
        expectedVersions.put(step.path(), restoredSteps.get(index).after());
      }
    }
    return restoredSteps;
  }

  private void authorizeGitSteps(
      CommandLayer layer,
      List<GitStep> gitSteps,
      List<PathChange> steps,
      boolean mayAsk,
      Consumer<String> dropListener)
      throws IOException, InterruptedException {
    List<PathChange> retainedSteps =
        steps.stream().filter(step -> !isDropped(step.path())).toList();
    if (writeAuthorizerFactory
            .gitAuthorizer()
            .authorizeSteps(gitSteps, retainedSteps, null, "", mayAsk)
        instanceof AuthorizationResult.Refused refusal) {
      layer.revertGitWrites();
      dropListener.accept(
          "Dropped this turn's commits and other changes to git. " + refusal.reason());
    }
  }

  private void validateChanges(List<PathChange> steps) throws IOException {
    for (PathChange step : filterPendingChanges(steps)) {
      try {
        validator.validateChanges(List.of(step), false);
        if (step.after().exists()
            && !findSecretValues(step.before()).containsAll(findSecretValues(step.after()))) {
          dropReasons.put(step.path(), "It would hold the agent's own key.");
        }
      } catch (InvalidProposalException e) {
        dropReasons.put(step.path(), e.getMessage());
      }
    }
    validator.validateChanges(filterPendingChanges(steps), true);
  }

  private List<String> findSecretValues(FileVersion version) throws IOException {
    String text =
        spec.secretValues().isEmpty()
            ? ""
            : new String(stage.getBlobStore().read(version), ISO_8859_1);
    return spec.secretValues().stream().filter(text::contains).toList();
  }

  /**
   * Repeats until no path is dropped, because dropping a rename's target turns it into a deletion.
   */
  private void authorizeChanges(List<PathChange> steps, boolean mayAsk)
      throws IOException, InterruptedException {
    var writeAuthorizer = writeAuthorizerFactory.createAuthorizer(null, "", false, this::isCovered);
    AuthorizationResult result =
        mayAsk
            ? AuthorizationResult.Allowed.WITHOUT_DECISION
            : new AuthorizationResult.Refused(
                "It needs the developer's approval, and the turn ended without it.");
    Map<String, String> renames = stage.computeNetChange(List.of()).renames();
    for (int before = -1; before < dropReasons.size(); ) {
      before = dropReasons.size();
      List<PathChange> pending = filterPendingChanges(steps);
      Map<PathChange, FileEffect> effects = writeAuthorizer.findUnapprovedEffects(pending);
      Map<PathChange, FileEffect> refused = filterByVerdict(Verdict.DENY, effects);
      if (!refused.isEmpty()) {
        refused.forEach((step, file) -> {
          EffectDecision decision =
              authorizer.evaluateEffects(List.of(file)).effectDecisions().getFirst();
          dropCause(
              step,
              pending,
              renames,
              "Refused by " + decision.rule() + ". " + decision.explanation());
        });
        writeAuthorizer.authorizeEffects(refused, "");
        continue;
      }
      Map<PathChange, FileEffect> needingApproval = filterByVerdict(Verdict.ASK, effects);
      if (result.isAllowed() || needingApproval.isEmpty()) {
        result =
            writeAuthorizer.authorizeEffects(
                effects, spec.title() + " has ended its turn; this is what it wrote.");
      }
      if (result instanceof AuthorizationResult.Refused refusal) {
        needingApproval
            .keySet()
            .forEach(step -> dropCause(step, pending, renames, refusal.reason()));
      }
    }
  }

  /**
   * Drops the step that causes {@code change}. The deletion of a staged rename's source is caused
   * by the step on its target or, if there is none, by the {@code steps} as a whole.
   */
  private void dropCause(
      PathChange change, List<PathChange> steps, Map<String, String> renames, String reason) {
    List<String> paths = steps.stream().map(PathChange::path).toList();
    String cause =
        paths.contains(change.path())
            ? change.path()
            : renames.getOrDefault(change.path(), change.path());
    (paths.contains(cause) ? List.of(cause) : paths).forEach(path -> dropReasons.put(path, reason));
  }

  private Map<PathChange, FileEffect> filterByVerdict(
      Verdict verdict, Map<PathChange, FileEffect> effects) {
    Map<PathChange, FileEffect> matches = new LinkedHashMap<>(effects);
    matches
        .values()
        .removeIf(file -> authorizer.evaluateEffects(List.of(file)).computeVerdict() != verdict);
    return matches;
  }

  private List<PathChange> filterPendingChanges(List<PathChange> steps) {
    return steps.stream().filter(step -> !step.isNoOp() && !isDropped(step.path())).toList();
  }

  /** An ancestor or descendant of a dropped path is dropped too. */
  private boolean isDropped(String path) {
    return dropReasons.keySet().stream()
        .anyMatch(
            other -> RelativePaths.isWithin(path, other) || RelativePaths.isWithin(other, path));
  }

  private void stageChanges(
      CommandLayer layer, List<PathChange> steps, Consumer<String> dropListener)
      throws IOException {
    layer.revertPaths(
        Stream.concat(
                dropReasons.keySet().stream(),
                steps.stream().map(PathChange::path).filter(this::isDropped))
            .distinct()
            .toList());
    layer.mergeIntoStage(steps.stream().filter(step -> !isDropped(step.path())).toList());
    Map<String, List<String>> byReason = new LinkedHashMap<>();
    dropReasons.forEach(
        (path, reason) -> byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(path));
    byReason.forEach((reason, paths) ->
        dropListener.accept(
            "Dropped the change to "
                + TextSanitizer.abbreviateList(paths.stream().sorted().toList(), MAX_LISTED)
                + ". "
                + reason));
  }
}
