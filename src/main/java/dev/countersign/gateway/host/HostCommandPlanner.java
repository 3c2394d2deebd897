package dev.countersign.gateway.host;

import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.TaskLimits;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;

/** Creates the plans of one task's host commands. */
public record HostCommandPlanner(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    HostEnvironment host,
    TaskLimits limits,
    HostCommandPlan.PublishCallback publishCallback,
    HostCommandPlan.OutputFilter outputFilter) {
  /**
   * Validates the analyzed command and plans it.
   *
   * @throws InvalidProposalException if the analyzed command cannot run on the host
   */
  public ExecutionPlan createPlan(EffectAnalysis analysis) throws IOException {
    return new HostCommandPlan(stage, host, limits, outputFilter, publishCallback, analysis);
  }

  /** Plans a command line that runs in the sandbox, and whose shims need the stage published. */
  public ExecutionPlan createSplitPlan(String command, SandboxPlanner sandboxPlanner)
      throws IOException {
    return new SplitCommandPlan(stage, fileAnalyzer, publishCallback, sandboxPlanner, command);
  }

  /** Plans a part of a command line, with the effects that were authorized for all of it. */
  @FunctionalInterface
  public interface SandboxPlanner {
    ExecutionPlan createPlan(String command) throws IOException;
  }
}
