package dev.countersign.app;

import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.app.session.AgentFactory;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The start-up options of the window.
 *
 * @param agentFactory overrides the stored model or agent selection
 * @param task starts immediately if the workspace is trusted and a model is selected
 * @param mode the mode of the first task, unless that is a restored one
 */
public record WindowOptions(
    Countersign app,
    Optional<Path> directory,
    Optional<AgentFactory> agentFactory,
    Optional<String> task,
    TaskMode mode) {
  public WindowOptions(
      Countersign app,
      Optional<Path> directory,
      Optional<AgentFactory> agentFactory,
      Optional<String> task) {
    this(app, directory, agentFactory, task, TaskOptions.DEFAULT.mode());
  }
}
