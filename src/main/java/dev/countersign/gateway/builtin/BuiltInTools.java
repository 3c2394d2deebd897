package dev.countersign.gateway.builtin;

import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.command.CommandExecutor;
import dev.countersign.gateway.command.OutputSummarizer;
import dev.countersign.gateway.command.SandboxResourceAuthorizer;
import dev.countersign.gateway.command.UrlFetchPlan;
import dev.countersign.gateway.file.ExternalFileWriter;
import dev.countersign.gateway.file.FileEditPlanner;
import dev.countersign.gateway.file.StageFileReader;
import dev.countersign.gateway.file.StageFileSearcher;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.gateway.host.HostCommandPlan;
import dev.countersign.gateway.host.HostCommandPlanner;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolRegistry;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.Policy;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.stage.Stage;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Registers the built-in tools and wires them to one task. */
public final class BuiltInTools {
  private record Registration(
      ToolDefinition<?> definition, Function<BuiltInTools, ToolHandler<?>> handlerFactory) {}

  private static final List<Registration> REGISTRATIONS =
      List.of(
          new Registration(ReadFileTool.DEFINITION, wiring -> new ReadFileTool(wiring.reader)),
          new Registration(ListFilesTool.DEFINITION, wiring -> new ListFilesTool(wiring.reader)),
          new Registration(SearchTool.DEFINITION, wiring -> new SearchTool(wiring.searcher)),
          new Registration(EditFileTool.DEFINITION, wiring -> new EditFileTool(wiring.editPlanner)),
          new Registration(
              WriteFileTool.DEFINITION, wiring -> new WriteFileTool(wiring.editPlanner)),
          new Registration(
              DeleteFileTool.DEFINITION, wiring -> new DeleteFileTool(wiring.editPlanner)),
          new Registration(
              RunCommandTool.DEFINITION,
              wiring ->
                  new RunCommandTool(
                      wiring.executor, wiring.hostPlanner, wiring.backgroundCommands)),
          new Registration(
              BackgroundCommandTool.READ_DEFINITION,
              wiring ->
                  new BackgroundCommandTool(
                      BackgroundCommandTool.READ_DEFINITION, wiring.backgroundCommands)),
          new Registration(
              BackgroundCommandTool.STOP_DEFINITION,
              wiring ->
                  new BackgroundCommandTool(
                      BackgroundCommandTool.STOP_DEFINITION, wiring.backgroundCommands)),
          new Registration(
              FetchUrlTool.DEFINITION, wiring -> new FetchUrlTool(wiring.fetchPlanFactory)),
          new Registration(AskDeveloperTool.DEFINITION, _ -> new AskDeveloperTool()));

  private final StageFileReader reader;
  private final StageFileSearcher searcher;
  private final FileEditPlanner editPlanner;
  private final CommandExecutor executor;
  private final BackgroundCommands backgroundCommands;
  private final HostCommandPlanner hostPlanner;
  private final BiFunction<String, String, ExecutionPlan> fetchPlanFactory;

  private BuiltInTools(
      TaskContext context,
      CommandExecutor executor,
      BackgroundCommands backgroundCommands,
      SandboxResourceAuthorizer resourceAuthorizer,
      HostCommandPlan.PublishCallback publishCallback) {
    Stage stage = context.stage();
    Policy policy = context.authorizer().getEvaluator().getPolicy();
    FileEffectAnalyzer fileAnalyzer = context.fileAnalyzer();
    SecretRedactor redactor = context.redactor();
    HostEnvironment host = context.host();
    this.executor = executor;
    this.backgroundCommands = backgroundCommands;
    reader = new StageFileReader(stage, fileAnalyzer, policy, redactor, host);
    searcher = new StageFileSearcher(stage, fileAnalyzer, policy.getLimits(), redactor, reader);
    editPlanner =
        new FileEditPlanner(
            stage,
            fileAnalyzer,
            policy,
            redactor,
            reader,
            new WriteValidator(stage, fileAnalyzer, policy, context.ruleFiles()),
            new ExternalFileWriter(stage.getBlobStore(), host));
    hostPlanner =
        new HostCommandPlanner(
            stage,
            fileAnalyzer,
            host,
            policy.getLimits(),
            publishCallback,
            result -> new OutputSummarizer(stage, redactor, reader).summarizeOutput(result, false));
    fetchPlanFactory = (url, reason) -> new UrlFetchPlan(resourceAuthorizer, url, reason);
  }

  public static List<ToolDefinition<?>> listDefinitions() {
    return REGISTRATIONS.stream().<ToolDefinition<?>>map(Registration::definition).toList();
  }

  public static ToolRegistry createRegistry(
      TaskContext context,
      CommandExecutor executor,
      BackgroundCommands backgroundCommands,
      SandboxResourceAuthorizer resourceAuthorizer,
      HostCommandPlan.PublishCallback publishCallback) {
    var wiring =
        new BuiltInTools(
            context, executor, backgroundCommands, resourceAuthorizer, publishCallback);
    return new ToolRegistry(
        REGISTRATIONS.stream()
            .<ToolHandler<?>>map(registration -> registration.handlerFactory().apply(wiring))
            .toList());
  }
}
