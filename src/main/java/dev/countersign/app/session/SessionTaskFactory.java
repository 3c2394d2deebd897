package dev.countersign.app.session;

import dev.countersign.action.Approver;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.PolicyProvenance;
import dev.countersign.action.TaskMode;
import dev.countersign.agent.Agent;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.DeferredCardStore;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.task.CancellationToken;
import dev.countersign.task.ConflictAttribution;
import dev.countersign.task.Task;
import dev.countersign.task.TaskFactory;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.Optional;

/** Wires the policy evaluator, authorizer and context of each task in a session. */
final class SessionTaskFactory {
  private final HostEnvironment host;
  private final HistoryStore history;
  private final WorkspaceService workspaceService;
  private final SecretRedactor redactor;
  private final ModelPriceResolver priceResolver;

  /** A task and the authorizer that decides its actions. */
  record AuthorizedTask(Task task, Authorizer authorizer) {}

  SessionTaskFactory(
      HostEnvironment host,
      HistoryStore history,
      WorkspaceService workspaceService,
      SecretRedactor redactor,
      ModelPriceResolver priceResolver) {
    this.host = host;
    this.history = history;
    this.workspaceService = workspaceService;
    this.redactor = redactor;
    this.priceResolver = priceResolver;
  }

  /** Creates a task on {@code stage}, and stores {@code rules} in the history. */
  AuthorizedTask createTask(
      Stage stage,
      Agent agent,
      PolicySnapshot rules,
      SandboxBackend sandbox,
      Approver approver,
      TaskMode mode,
      boolean defersCards,
      TaskEventEmitter eventEmitter,
      CancellationToken cancellationToken)
      throws IOException {
    var evaluator =
        new PolicyEvaluator(
            rules.policy(),
            new EvaluationContext(
                rules.isTrusted(), sandbox.getCapabilities().isConfined(), agent.getName()));
    HistoryWriter historyWriter =
        history.createWriter(workspaceService.getRoot(), stage.getId(), redactor::redactText);
    history.storeRules(workspaceService.getRoot(), rules.files());
    var authorizer =
        new Authorizer(
            evaluator,
            workspaceService.getGrantStore(),
            new SteeringApprover(approver, agent::pollSteering),
            historyWriter,
            new PolicyProvenance(rules.files().computeHash(), rules.commit()),
            mode,
            defersCards ? Optional.of(new DeferredCardStore(stage, redactor)) : Optional.empty());
    var taskContext =
        new TaskContext(
            stage.getWorkspace(),
            stage,
            workspaceService.createEffectAnalyzer(stage.getView(), evaluator, stage::containsPath),
            authorizer,
            sandbox,
            host,
            redactor,
            rules.files());
    var task =
        TaskFactory.createTask(
            taskContext,
            agent.createDriver(taskContext, priceResolver::resolvePrice),
            workspaceService.createPublisher(),
            new ConflictAttribution(stage, history),
            eventEmitter,
            historyWriter,
            cancellationToken,
            () ->
                workspaceService.getTrustState(rules.files()) == WorkspaceTrustStore.State.TRUSTED);
    return new AuthorizedTask(task, authorizer);
  }
}
