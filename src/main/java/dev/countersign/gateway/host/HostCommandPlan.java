package dev.countersign.gateway.host;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.TaskEvent;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.TaskLimits;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The plan of a command that must run on the host, such as {@code git push}. It is one installed
 * program with literal arguments and no shell, and staged changes are reviewed first.
 */
public final class HostCommandPlan implements ExecutionPlan {
  /** Redacts and shortens a process's output for the agent. */
  @FunctionalInterface
  public interface OutputFilter {
    ProcessResult shortenOutput(ProcessResult result) throws IOException;
  }

  /** The task operations that a host command depends on. */
  public interface PublishCallback {
    /**
     * Checks, reviews and publishes the staged changes, or throws. Returns a description of the
     * developer's manual changes, for the agent.
     */
    String publishStagedChanges() throws IOException, InterruptedException;
  }

  private final Stage stage;
  private final HostEnvironment host;
  private final TaskLimits limits;
  private final OutputFilter outputFilter;

  private final PublishCallback publishCallback;
  private final EffectAnalysis analysis;
  private final Path program;
  private final List<String> arguments;
  private final Optional<HostGitCommand> gitCommand;
  private String manualChangeNotice = "";

  HostCommandPlan(
      Stage stage,
      HostEnvironment host,
      TaskLimits limits,
      OutputFilter outputFilter,
      PublishCallback publishCallback,
      EffectAnalysis analysis)
      throws IOException {
    this.stage = stage;
    this.host = host;
    this.limits = limits;
    this.outputFilter = outputFilter;

    this.publishCallback = publishCallback;
    this.analysis = analysis;
    List<String> words = analysis.directArguments();
    if (words.isEmpty()) {
      String description =
          analysis.getEffects(Effect.CommandEffect.class).stream()
              .filter(effect ->
                  effect.hasFlag(EffectFlag.REAL_WORLD) && !effect.hasFlag(EffectFlag.SHIM))
              .findFirst()
              .orElseThrow()
              .describe();
      throw new InvalidProposalException(
          "Nothing ran. \""
              + description
              + "\" acts outside the sandbox, so run it on its own: one command with literal arguments, and no pipe, redirection, variable or wrapper.");
    }
    String name = RelativePaths.getFileName(words.getFirst());
    if (!name.equals(words.getFirst()) && analysis.hasFlag(EffectFlag.LOOKALIKE)) {
      throw new InvalidProposalException(
          "Only installed programs run outside the sandbox. Call " + name + " by its plain name.");
    }
    program =
        host.findProgram(name, stage.getWorkspace().getRoot())
            .orElseThrow(() -> new InvalidProposalException(name + " is not installed."));
    for (FileEffect file : analysis.getEffects(FileEffect.class)) {
      if (file.location() == PathLocation.PRIVATE
          && Path.of(file.path()).startsWith(WorkspaceView.TMP)) {
        throw new InvalidProposalException(
            "Nothing ran. "
                + file.path()
                + " exists only in the sandbox, and "
                + name
                + " runs outside it. Give the text as an argument, or use a file in the project.");
      }
    }

    arguments = words.subList(1, words.size());
    gitCommand =
        name.equals("git")
            ? Optional.of(new HostGitCommand(stage, host, program, arguments))
            : Optional.empty();
  }

  @Override
  public String formatCardNote() throws IOException {
    List<String> notes = new ArrayList<>();
    if (analysis.needsPublish() && stage.hasChanges()) {
      notes.add("You review the staged changes first.");
    }
    if (gitCommand.isPresent()) {
      notes.add(gitCommand.get().formatCardNote());
    }

    return String.join(" ", notes);
  }

  @Override
  public void prepareExecution() throws IOException, InterruptedException {
    if (analysis.needsPublish()) {
      manualChangeNotice = publishCallback.publishStagedChanges();
    }
  }

  @Override
  public ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    var watchdog = new CommandWatchdog(limits.commandTimeout(), outputListener);

    try {
      ProcessResult result =
          gitCommand.isPresent()
              ? gitCommand.get().runCommand(watchdog)
              : new HostProcessRunner(host, stage.getWorkspace().getRoot())
                  .runProgram(program, arguments, Map.of(), watchdog);
      return new ToolResult(
          result.isSuccessful() ? TaskEvent.Status.DONE : TaskEvent.Status.FAILED,
          outputFilter.shortenOutput(result).formatReport() + manualChangeNotice,
          result.describeExit());
    } finally {
      if (gitCommand.isPresent()) {
        stage.resetGitState();
      }
    }
  }
}
