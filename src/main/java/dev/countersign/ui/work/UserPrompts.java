package dev.countersign.ui.work;

import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.Budget;
import java.util.Optional;
import java.util.function.Consumer;

/** Prompts that a task needs before it continues. Each callback runs only if the user confirms. */
public interface UserPrompts {
  void requestTrust(WorkspaceService workspace, Runnable callback);

  void selectAgent(Consumer<AgentFactory> callback);

  void confirmDiscard(int fileCount, Runnable callback);

  /** Always calls {@code callback}, with an empty value if the user cancels. */
  void requestPrice(String model, Consumer<Optional<Budget.ModelPrice>> callback);
}
