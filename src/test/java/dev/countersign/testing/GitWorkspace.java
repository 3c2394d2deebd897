package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskOutcome;
import java.io.IOException;
import java.util.stream.Stream;

/** Runs the developer's shell commands in a {@link TestEnvironment}, and describes repositories. */
public record GitWorkspace(TestEnvironment environment) {
  /** Prints everything that a publish or an undo must get right. */
  public static final String DESCRIBE_SCRIPT =
      "git for-each-ref; git branch --show-current; git rev-parse HEAD; git stash list --format='%H %gs'; git ls-files --stage -t; git status --short; git fsck --no-dangling --no-progress; find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha1sum";

  /** Runs {@code script} in the real workspace, requires success, and returns its output. */
  public String runScript(String script) throws Exception {
    var builder =
        new ProcessBuilder("bash", "-c", script)
            .directory(environment.workspaceRoot.toFile())
            .redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(environment.variables);
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  public TaskRunRecorder runCommands(TaskRunRecorder.CardResponder responder, String... commands)
      throws Exception {
    return environment.runTask(
        responder,
        Stream.of(commands).map(FakeModel::callRunCommand).toArray(FakeModel.ResponseStep[]::new));
  }

  /** Runs {@code commands} with every card approved, and requires a publish. */
  public TaskRunRecorder publishCommands(String... commands) throws Exception {
    TaskRunRecorder run = runCommands(TaskRunRecorder.ALLOW_ALL, commands);
    assertThat(run.getOutcome())
        .as("%s after %s", run.endEvent, run.getToolResults())
        .isEqualTo(TaskOutcome.PUBLISHED);
    return run;
  }

  public void undoLastPublish() throws IOException {
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
  }
}
