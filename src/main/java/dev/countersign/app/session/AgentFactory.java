package dev.countersign.app.session;

import dev.countersign.agent.Agent;
import dev.countersign.agent.loop.ModelAgent;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.model.ChatModel;
import java.util.Optional;
import java.util.function.Function;

/**
 * Creates the agent of a session: a model in the built-in loop, or an external agent.
 *
 * @param constructor creates an agent with an empty conversation for one workspace
 * @param model empty for an external agent
 */
public record AgentFactory(
    String name, Function<WorkspaceService, Agent> constructor, Optional<ChatModel> model) {
  public AgentFactory(String name, Function<WorkspaceService, Agent> constructor) {
    this(name, constructor, Optional.empty());
  }

  public static AgentFactory of(ChatModel model) {
    return new AgentFactory(
        model.getName(),
        workspaceService -> new ModelAgent(model, workspaceService.getSpendLedger()),
        Optional.of(model));
  }

  /** An external agent declares the capability only when it starts. */
  public boolean acceptsImages() {
    return model.map(ChatModel::acceptsImages).orElse(true);
  }

  Agent createAgent(WorkspaceService workspaceService) {
    return constructor.apply(workspaceService);
  }
}
