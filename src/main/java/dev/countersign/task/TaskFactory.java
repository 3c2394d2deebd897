package dev.countersign.task;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.HistoryWriter;
import dev.countersign.action.TaskMode;
import dev.countersign.approval.DeferredCardStore;
import dev.countersign.approval.PlanApprover;
import dev.countersign.approval.PlanStore;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.builtin.BuiltInTools;
import dev.countersign.gateway.builtin.ProposePlanTool;
import dev.countersign.gateway.builtin.SkillLoader;
import dev.countersign.gateway.builtin.UseSkillTool;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.command.CheckExecutor;
import dev.countersign.gateway.command.CommandExecutor;
import dev.countersign.gateway.command.CommandPathValidator;
import dev.countersign.gateway.command.CommandWriteAuthorizer;
import dev.countersign.gateway.command.GitWriteAuthorizer;
import dev.countersign.gateway.command.HiddenPathResolver;
import dev.countersign.gateway.command.LongLivedProcessLauncher;
import dev.countersign.gateway.command.OutputSummarizer;
import dev.countersign.gateway.command.SandboxRequestFactory;
import dev.countersign.gateway.command.SandboxResourceAuthorizer;
import dev.countersign.gateway.command.SecretRetryHandler;
import dev.countersign.gateway.external.AgentLauncher;
import dev.countersign.gateway.file.ExternalFileAccess;
import dev.countersign.gateway.file.StageFileReader;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.gateway.host.ShimGateway;
import dev.countersign.gateway.mcp.McpConnector;
import dev.countersign.gateway.mcp.McpServers;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.gateway.tool.ToolRegistry;
import dev.countersign.workspace.publish.Publisher;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Wires a {@link Task} and its collaborators. */
public final class TaskFactory {
  private TaskFactory() {}

  /** Creates a task that stops when {@code stillTrusted} reports that trust was revoked. */
  public static Task createTask(
      TaskContext context,
      AgentDriver driver,
      Publisher publisher,
      ConflictAttribution attribution,
      TaskEventEmitter eventEmitter,
      HistoryWriter historyWriter,
      CancellationToken cancellationToken,
      BooleanSupplier stillTrusted) {
    var stage = context.stage();
    var fileAnalyzer = context.fileAnalyzer();
    var authorizer = context.authorizer();
    var policy = authorizer.getEvaluator().getPolicy();
    var redactor = context.redactor();
    var scanner = fileAnalyzer.getScanner();

    // The gateway calls the task as its interceptor, so it is created last.
    var gatewayReference = new AtomicReference<Gateway>();
    Supplier<Gateway> gateway = () -> requireNonNull(gatewayReference.get());

    var sandbox = context.sandbox();
    var host = context.host();
    var writeValidator = new WriteValidator(stage, fileAnalyzer, policy, context.ruleFiles());
    var hiddenPathResolver =
        new HiddenPathResolver(stage, fileAnalyzer, authorizer, policy, sandbox);
    var resourceAuthorizer =
        new SandboxResourceAuthorizer(
            stage.getWorkspace(),
            fileAnalyzer,
            authorizer,
            policy,
            redactor,
            host,
            hiddenPathResolver);
    var requestFactory =
        new SandboxRequestFactory(
            stage, hiddenPathResolver, resourceAuthorizer, new ShimGateway(context, historyWriter));
    var retryHandler =
        new SecretRetryHandler(stage, fileAnalyzer, authorizer, redactor, hiddenPathResolver);
    var writeAuthorizerFactory =
        new CommandWriteAuthorizer.Factory(
            stage,
            fileAnalyzer,
            authorizer,
            policy,
            writeValidator,
            new GitWriteAuthorizer(stage, fileAnalyzer, authorizer, redactor));
    var summarizer =
        new OutputSummarizer(
            stage, redactor, new StageFileReader(stage, fileAnalyzer, policy, redactor, host));
    var commandExecutor =
        new CommandExecutor(
            stage,
            fileAnalyzer,
            policy,
            sandbox,
            requestFactory,
            resourceAuthorizer,
            files ->
                new ExternalFileAccess(
                    stage, fileAnalyzer, policy.getLimits(), redactor, host, writeValidator, files),
            new CommandPathValidator(
                sandbox.getCapabilities(), stage.getWorkspace().getRoot(), host.home()),
            retryHandler,
            writeAuthorizerFactory,
            summarizer);
    var processLauncher =
        new LongLivedProcessLauncher(stage, sandbox, requestFactory, resourceAuthorizer, true);
    var backgroundCommands =
        new BackgroundCommands(
            processLauncher, authorizer, summarizer, historyWriter, eventEmitter);
    var mcpServers =
        new McpServers(
            context.ruleFiles(),
            new McpConnector(processLauncher, authorizer, host, redactor),
            summarizer,
            eventEmitter::emitNotice);
    var checkExecutor =
        new CheckExecutor(
            stage,
            fileAnalyzer,
            authorizer,
            policy,
            redactor,
            sandbox,
            requestFactory,
            resourceAuthorizer,
            retryHandler,
            summarizer);
    var agentLauncher =
        new AgentLauncher(
            stage,
            fileAnalyzer,
            authorizer,
            policy,
            redactor,
            host,
            sandbox,
            requestFactory,
            resourceAuthorizer,
            writeValidator,
            writeAuthorizerFactory);

    var patchFormatter = new HistoryPatchFormatter(stage, fileAnalyzer, redactor);
    var requiredCheck =
        new RequiredCheck(policy, scanner, redactor, checkExecutor, eventEmitter, historyWriter);
    var gitReview = new GitReview(stage, redactor);
    var stagePublisher =
        new StagePublisher(
            stage,
            gitReview,
            fileAnalyzer,
            authorizer,
            policy,
            patchFormatter,
            publisher,
            historyWriter,
            cancellationToken);
    var synchronizer =
        new StageSynchronizer(
            stage,
            authorizer,
            patchFormatter,
            publisher,
            attribution,
            historyWriter,
            eventEmitter,
            stillTrusted);
    var changeNotifier = new StageChangeNotifier(stage, attribution, eventEmitter::emitEvent);
    var actionHandler =
        new ReviewActionHandler(
            stage,
            fileAnalyzer,
            authorizer,
            policy,
            redactor,
            writeValidator,
            patchFormatter,
            gateway,
            historyWriter,
            eventEmitter);
    var cardBuilder = new PublishCardBuilder(stage, fileAnalyzer, authorizer, redactor, gitReview);
    var trialCheckRunner = new TrialCheckRunner(checkExecutor, eventEmitter, historyWriter);
    var reviewLoop =
        new ReviewLoop(
            stage,
            gitReview,
            authorizer,
            cardBuilder,
            eventEmitter,
            requiredCheck,
            actionHandler,
            stagePublisher,
            synchronizer,
            changeNotifier,
            new DeferredCardReview(
                stage,
                fileAnalyzer,
                authorizer,
                new DeferredCardStore(stage, redactor),
                actionHandler),
            new TestValidator(policy, trialCheckRunner, eventEmitter),
            new StepBisector(stage, policy, trialCheckRunner, eventEmitter, historyWriter),
            backgroundCommands);
    var task =
        new Task(
            stage,
            authorizer,
            redactor,
            scanner,
            () -> SecretLoader.rescanWorkspace(fileAnalyzer, redactor),
            patchFormatter,
            driver,
            eventEmitter,
            historyWriter,
            cancellationToken,
            gateway,
            requiredCheck,
            stagePublisher,
            synchronizer,
            changeNotifier,
            actionHandler,
            reviewLoop,
            backgroundCommands,
            mcpServers);
    gatewayReference.set(
        new Gateway(
            authorizer,
            fileAnalyzer,
            redactor,
            addPlanTool(
                addSkillTool(
                    BuiltInTools.createRegistry(
                        context, commandExecutor, backgroundCommands, resourceAuthorizer, task),
                    context,
                    eventEmitter),
                context,
                historyWriter),
            mcpServers,
            agentLauncher,
            task,
            historyWriter,
            eventEmitter));
    return task;
  }

  private static ToolRegistry addSkillTool(
      ToolRegistry tools, TaskContext context, TaskEventEmitter eventEmitter) {
    var skills = SkillLoader.loadSkills(context, eventEmitter::emitNotice);
    return skills.isEmpty() ? tools : tools.withTool(new UseSkillTool(skills));
  }

  private static ToolRegistry addPlanTool(
      ToolRegistry tools, TaskContext context, HistoryWriter historyWriter) {
    return context.authorizer().getModeGuard().getMode() == TaskMode.PLAN
        ? tools.withTool(
            new ProposePlanTool(
                new PlanApprover(
                    context.authorizer(),
                    new PlanStore(context.stage()),
                    context.redactor(),
                    historyWriter)))
        : tools;
  }
}
