package dev.countersign.gateway.command;

import dev.countersign.action.Effect;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TextSanitizer;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.SecretLoader;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.CheckStage;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.ScratchFiles;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs the required check on what will be published. */
public final class CheckExecutor {
  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final SecretRedactor redactor;
  private final SandboxBackend sandbox;
  private final SandboxRequestFactory requestFactory;
  private final SandboxResourceAuthorizer resourceAuthorizer;
  private final SecretRetryHandler retryHandler;
  private final OutputSummarizer summarizer;

  public CheckExecutor(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      SecretRedactor redactor,
      SandboxBackend sandbox,
      SandboxRequestFactory requestFactory,
      SandboxResourceAuthorizer resourceAuthorizer,
      SecretRetryHandler retryHandler,
      OutputSummarizer summarizer) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.redactor = redactor;
    this.sandbox = sandbox;
    this.requestFactory = requestFactory;
    this.resourceAuthorizer = resourceAuthorizer;
    this.retryHandler = retryHandler;
    this.summarizer = summarizer;
  }

  /**
   * Runs {@code command} on {@code stagedChanges} and discards its writes, except for the reports
   * of a failure. It needs no execute permission, but its connections are authorized.
   */
  public ProcessResult runCheck(
      String command, List<PathChange> stagedChanges, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    return executeCheck(command, stagedChanges, !stagedChanges.isEmpty(), outputListener);
  }

  /** Like {@link #runCheck}, but also discards the reports, so that the stage is not changed. */
  public ProcessResult runTrialCheck(
      String command, List<PathChange> changes, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    return executeCheck(command, changes, false, outputListener);
  }

  private ProcessResult executeCheck(
      String command,
      List<PathChange> stagedChanges,
      boolean retainsReports,
      Consumer<String> outputListener)
      throws IOException, InterruptedException {
    if (!sandbox.getCapabilities().isConfined()) {
      authorizeUnconfinedRun(command);
    }
    SandboxResourceAuthorizer.GrantedResources resources =
        resourceAuthorizer.authorizeResources(command);
    var watchdog = new CommandWatchdog(policy.getLimits().commandTimeout(), outputListener);
    var connectionAuthorizer =
        resourceAuthorizer.createConnectionAuthorizer(
            command, "The required check needs it.", watchdog, List.of());
    try (CommandLayer layer =
        new CheckStage(stage)
            .createCommandLayer(
                stagedChanges,
                SecretLoader.rescanWorkspace(fileAnalyzer, redactor).buildOutput())) {
      SandboxRequestFactory.PreparedRequest prepared =
          requestFactory
              .createBuilder(command, layer, resources)
              .enableNetwork(connectionAuthorizer, List.of())
              .buildRequest();
      ProcessResult fullResult = sandbox.run(prepared.request(), watchdog);
      ProcessResult processResult = summarizer.summarizeOutput(fullResult, true);
      List<String> notes = new ArrayList<>(connectionAuthorizer.getRefusals());
      if (!processResult.isSuccessful() && retainsReports) {
        List<String> reports =
            new CheckStage(stage).retainOutput(layer).stream().map(Path::toString).toList();
        if (!reports.isEmpty()) {
          notes.add(
              "Files that the check wrote outside ignored paths were moved to: "
                  + TextSanitizer.abbreviateList(reports, 8));
        }
      }
      List<String> missingSecrets =
          retryHandler.findMissingSecrets(processResult, prepared.hiddenPaths());
      if (!missingSecrets.isEmpty()) {
        notes.add("The check did not see " + String.join(", ", missingSecrets) + ".");
        missingSecrets.forEach(path -> notes.add(new MissingSetting("secrets", path).formatNote()));
      }
      notes.addAll(resourceAuthorizer.listFailureNotes(fullResult, prepared.request()));
      if (!processResult.isSuccessful() && !stagedChanges.isEmpty()) {
        List<String> omittedPaths =
            ScratchFiles.listScratchPaths(stage).stream()
                .filter(path -> !stage.getWorkspace().getIgnoreRules().isInOutputDirectory(path))
                .toList();
        if (!omittedPaths.isEmpty()) {
          notes.add(
              "The check did not see what commands wrote to these ignored paths, because they are not published: "
                  + TextSanitizer.abbreviateList(omittedPaths, 10)
                  + ". If it needs them, the developer can make the check generate them.");
        }
      }
      return notes.isEmpty() ? processResult : processResult.appendNote(String.join("\n", notes));
    }
  }

  /** The user configured {@code command}, but it executes code that the agent wrote. */
  private void authorizeUnconfinedRun(String command) throws InterruptedException {
    var check = new Effect.RequiredCheckEffect(command);
    authorizer
        .authorizeForTask(
            AuthorizationRequest.createInternal(
                "Run the required check with no sandbox",
                List.of(check),
                command,
                "It runs the staged code in a copy of the workspace, with nothing to keep it from your files or the network."))
        .requireAllowed(TaskOutcome.DENIED);
  }
}
