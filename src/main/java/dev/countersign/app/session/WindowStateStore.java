package dev.countersign.app.session;

import dev.countersign.action.Json;
import dev.countersign.action.TaskOptions;
import dev.countersign.approval.SecretLoader;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.PreferenceStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stores the open tasks and the layout of the window between runs. */
public record WindowStateStore(HostEnvironment host, PreferenceStore preferences) {
  private static final String KEY = "window";

  /** An open task. {@code stageIds} identify its history, oldest first. */
  public record SavedTask(
      String workspace,
      List<String> stageIds,
      String description,
      String draft,
      String state,
      @Nullable TaskOptions options) {}

  /** The open tasks in list order, and the layout values by key. */
  public record WindowState(List<SavedTask> tasks, int selectedIndex, Map<String, Double> layout) {}

  public Optional<WindowState> loadState() {
    return preferences.get(KEY).map(json -> Json.MAPPER.readValue(json, WindowState.class));
  }

  /** Secrets in drafts and descriptions are stored masked. */
  public void saveState(WindowState state) {
    SecretRedactor redactor = SecretLoader.createRedactor(host);
    List<SavedTask> tasks =
        state.tasks().stream()
            .map(task ->
                new SavedTask(
                    task.workspace(),
                    task.stageIds(),
                    redactor.redactText(task.description()),
                    redactor.redactText(task.draft()),
                    task.state(),
                    task.options()))
            .toList();
    preferences.put(
        KEY, Json.toTree(new WindowState(tasks, state.selectedIndex(), state.layout())).toString());
  }
}
