package dev.countersign.gateway.command;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.GitStepAnalyzer;
import dev.countersign.analysis.NetChangeAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.file.RenameRollback;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.policy.Policy;
import dev.countersign.policy.TaskLimits;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.GitStep;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Authorizes a command's observed writes under the same rules as an edit.
 *
 * @param installApproved true if the command was approved to install dependencies
 * @param alreadyApproved tests whether an earlier card approved a change
 */
public record CommandWriteAuthorizer(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Authorizer authorizer,
    Policy policy,
    WriteValidator validator,
    GitWriteAuthorizer gitAuthorizer,
    @Nullable String command,
    String reason,
    boolean installApproved,
    BiPredicate<PathChange, FileEffect> alreadyApproved) {
  /** Creates the write authorizers of one task. */
  public record Factory(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      WriteValidator validator,
      GitWriteAuthorizer gitAuthorizer) {
    public CommandWriteAuthorizer createAuthorizer(
        @Nullable String command,
        String reason,
        boolean installApproved,
        BiPredicate<PathChange, FileEffect> alreadyApproved) {
      return new CommandWriteAuthorizer(
          stage,
          fileAnalyzer,
          authorizer,
          policy,
          validator,
          gitAuthorizer,
          command,
          reason,
          installApproved,
          alreadyApproved);
    }
  }

  /** Returns the paths that {@code analysis} writes by name, which are never scratch. */
  public static Set<String> getExplicitWritePaths(EffectAnalysis analysis) {
    return analysis.getEffects(FileEffect.class).stream()
        .filter(file ->
            file.access() == FileAccess.WRITE
                && file.location() == PathLocation.WORKSPACE
                && !file.flags().contains(EffectFlag.DISPOSABLE))
        .map(FileEffect::path)
        .collect(Collectors.toSet());
  }

  /** Stages the layer's writes, or none if the result is a refusal. */
  AuthorizationResult authorizeAndStage(
      CommandLayer layer, Set<String> explicitPaths, MaskedContentRestorer restorer)
      throws IOException, InterruptedException {
    try {
      TaskLimits limits = policy.getLimits();
      List<PathChange> steps =
          restorer.restoreContent(
              layer.collectChanges(explicitPaths, limits.maxFileBytes(), limits.maxFilesChanged()));
      List<PathChange> changed = steps.stream().filter(step -> !step.isNoOp()).toList();
      for (PathChange step : changed) {
        if (stage.isModifiedSinceRead(step.path())) {
          return new AuthorizationResult.Refused(
              "The developer saved " + step.path() + " after you read it. Read it again first.");
        }
      }
      List<GitStep> gitSteps = layer.collectGitSteps(changed);
      List<PathChange> ownChanges =
          new GitStepAnalyzer(stage, fileAnalyzer, gitSteps).removeCheckoutChanges(changed);
      Map<PathChange, FileEffect> effects = findUnapprovedEffects(ownChanges);
      if (authorizer.evaluateEffects(List.copyOf(effects.values())).computeVerdict()
          != Verdict.DENY) {
        validator.validateChanges(changed, true);
      }
      AuthorizationResult result =
          authorizeEffects(effects, "The command has run on the stage; this is what it wrote.");
      if (result.isAllowed()
          && gitAuthorizer.authorizeSteps(gitSteps, changed, command, reason, true)
              instanceof AuthorizationResult.Refused refusal) {
        return refusal;
      }
      if (result.isAllowed()) {
        validateDirectoryModes(layer);
        layer.mergeIntoStage(steps);
      }
      return result;
    } catch (CommandLayer.UnstageableWriteException e) {
      return new AuthorizationResult.Refused("It cannot be staged: " + e.getMessage() + ".");
    } catch (InvalidProposalException e) {
      return new AuthorizationResult.Refused(e.getMessage());
    }
  }

  /**
   * A mode change needs no card, because the review lists it.
   *
   * @throws InvalidProposalException if a rule denies one
   */
  public void validateDirectoryModes(CommandLayer layer) throws IOException {
    for (String path : layer.getDirectoryModeChanges()) {
      // A rule on every entry, such as infra/**, also protects the directory.
      Path anyEntry = stage.getWorkspace().getRoot().resolve(path).resolve("*");
      Decision decision =
          authorizer.evaluateEffects(
              List.of(fileAnalyzer.analyzeAccess(FileAccess.WRITE, anyEntry)));
      if (decision.computeVerdict() == Verdict.DENY) {
        throw new InvalidProposalException(
            "The mode change of " + path + " is refused by " + decision.findRuleId() + ".");
      }
    }
  }

  /** Authorizes {@code effects} in one request. */
  public AuthorizationResult authorizeEffects(Map<PathChange, FileEffect> effects, String note)
      throws IOException, InterruptedException {
    if (effects.isEmpty()) {
      return AuthorizationResult.Allowed.WITHOUT_DECISION;
    }
    List<PathChange> previewedChanges =
        effects.entrySet().stream()
            .filter(entry ->
                authorizer.evaluateEffects(List.of(entry.getValue())).computeVerdict()
                    == Verdict.ASK)
            .map(Map.Entry::getKey)
            .toList();
    AuthorizationResult result =
        authorizer.authorizeRequest(
            new AuthorizationRequest(
                List.copyOf(effects.values()),
                command,
                reason,
                new FileChangeFactory(stage).of(previewedChanges),
                note));
    return result instanceof AuthorizationResult.Refused refusal
        ? RenameRollback.restoreRefusedSources(stage, refusal)
        : result;
  }

  /** Returns the effects of {@code steps} that no card has approved. */
  public Map<PathChange, FileEffect> findUnapprovedEffects(List<PathChange> steps)
      throws IOException {
    Map<PathChange, FileEffect> effects = new LinkedHashMap<>();
    for (var entry : new NetChangeAnalyzer(stage, fileAnalyzer).analyzeSteps(steps).entrySet()) {
      PathChange step = entry.getKey();
      FileEffect file = entry.getValue();
      if (!alreadyApproved.test(step, file)
          && !isPartOfInstall(file)
          && !stage.wouldRestore(step)) {
        effects.put(step, file);
      }
    }
    return effects;
  }

  /** An approved install covers manifests and lock files, unless another rule applies to them. */
  private boolean isPartOfInstall(FileEffect file) {
    if (!installApproved
        || file.access() != FileAccess.WRITE
        || !file.kinds().equals(Set.of(Permission.DEPENDENCIES))) {
      return false;
    }
    Decision decision = authorizer.evaluateEffects(List.of(file));
    return decision.computeVerdict() == Verdict.ASK
        && decision.findRuleId().equals("permissions.dependencies");
  }
}
