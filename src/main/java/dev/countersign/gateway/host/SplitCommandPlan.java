package dev.countersign.gateway.host;

import dev.countersign.action.FileChange;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.shell.ChainBoundary;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.gateway.host.HostCommandPlanner.SandboxPlanner;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Runs a command line in the sandbox, in segments, and publishes the stage before each top-level
 * pipeline whose shims need the real workspace. The shell's state passes from one segment to the
 * next.
 */
final class SplitCommandPlan implements ExecutionPlan {
  private static final Pattern EXIT_LINE =
      Pattern.compile("(?m)^\\[exit code \\d+]$\\n?(?![\\s\\S]*^\\[exit code \\d+]$)");

  /** {@code operator} precedes {@code text}, and is empty for the first segment. */
  private record Segment(String operator, String text, boolean needsPublish) {}

  private final Stage stage;
  private final HostCommandPlan.PublishCallback publishCallback;
  private final SandboxPlanner sandboxPlanner;
  private final ExecutionPlan wholePlan;
  private final List<Segment> segments = new ArrayList<>();

  SplitCommandPlan(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      HostCommandPlan.PublishCallback publishCallback,
      SandboxPlanner sandboxPlanner,
      String command)
      throws IOException {
    this.stage = stage;
    this.publishCallback = publishCallback;
    this.sandboxPlanner = sandboxPlanner;
    this.wholePlan = sandboxPlanner.createPlan(command);
    List<ChainBoundary> boundaries = new ArrayList<>(List.of(new ChainBoundary(0, 0, "")));
    boundaries.addAll(ChainBoundary.listBoundaries(command));
    boundaries.add(new ChainBoundary(command.length(), command.length(), ""));
    ChainBoundary segmentStart = boundaries.getFirst();
    for (int index = 1; index < boundaries.size(); index++) {
      ChainBoundary start = boundaries.get(index - 1);
      ChainBoundary end = boundaries.get(index);
      String pipeline = command.substring(start.nextStart(), end.previousEnd());
      if (EffectAnalysis.of(new Proposal.RunCommand(pipeline), fileAnalyzer).needsPublish()) {
        addSegment(command, segmentStart, start, false);
        addSegment(command, start, end, true);
        segmentStart = end;
      }
    }
    addSegment(command, segmentStart, boundaries.getLast(), segments.isEmpty());
  }

  private void addSegment(
      String command, ChainBoundary start, ChainBoundary end, boolean needsPublish) {
    if (start.nextStart() < end.previousEnd()) {
      segments.add(
          new Segment(
              start.operator(),
              command.substring(start.nextStart(), end.previousEnd()),
              needsPublish));
    }
  }

  @Override
  public List<FileChange> previewChanges() throws IOException {
    return wholePlan.previewChanges();
  }

  @Override
  public String formatCardNote() {
    return "You review any staged changes and commits first. Git hooks are off on the host.";
  }

  @Override
  public ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    Path stateFile = WorkspaceView.TMP.resolve(".shell-state-" + UUID.randomUUID());
    ToolResult result = ToolResult.ofSuccess("", "");
    var earlierOutput = new StringBuilder();
    var manualChangeNotice = new StringBuilder();
    boolean confidential = false;
    for (int index = 0; index < segments.size(); index++) {
      Segment segment = segments.get(index);
      earlierOutput.append(EXIT_LINE.matcher(result.text()).replaceFirst(""));
      boolean isSkipped =
          segment.operator().equals(result.status() == TaskEvent.Status.DONE ? "||" : "&&");
      if (segment.needsPublish() && !isSkipped) {
        try {
          manualChangeNotice.append(publishCallback.publishStagedChanges());
        } catch (InvalidProposalException e) {
          return new ToolResult(
              TaskEvent.Status.FAILED,
              earlierOutput + e.getMessage(),
              "not published",
              confidential);
        }
      }
      result =
          sandboxPlanner
              .createPlan(formatSegment(index, stateFile))
              .execute(authorization, outputListener);
      confidential |= result.confidential();
      if (segment.needsPublish() && !isSkipped) {
        adoptHostCheckout();
      }
      // Without the state file, the shell exited or was killed before the end of the segment.
      if (result.status() == TaskEvent.Status.REFUSED
          || stage.getView().stat(stateFile).isEmpty()) {
        break;
      }
    }
    return new ToolResult(
        result.status(),
        earlierOutput + result.text() + manualChangeNotice,
        result.summary(),
        confidential);
  }

  /**
   * A host command such as {@code gh pr checkout} changes the real branch, which an empty stage
   * follows.
   */
  private void adoptHostCheckout() throws IOException {
    if (stage.findAbandonedBranch().isPresent()
        && stage.getChanges().isEmpty()
        && !stage.getGit().hasChanges()) {
      stage.getGit().clearState();
    }
  }

  /** {@code && :} keeps an exit status without triggering {@code set -e}. */
  private String formatSegment(int index, Path stateFile) {
    Segment segment = segments.get(index);
    String restore =
        index == 0
            ? ""
            : ". "
                + stateFile
                + (segment.operator().equals(";") ? " && :; " : " " + segment.operator() + " ");
    String save =
        index == segments.size() - 1
            ? ""
            : (segments.get(index + 1).operator().equals(";") ? "" : " && :")
                + "\n. "
                + ShimDirectory.SAVE_STATE_SCRIPT
                + " "
                + stateFile;
    return restore + segment.text() + save;
  }
}
