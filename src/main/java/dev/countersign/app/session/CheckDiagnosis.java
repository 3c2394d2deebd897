package dev.countersign.app.session;

import dev.countersign.action.Approver;
import dev.countersign.action.Json;
import dev.countersign.action.TaskEvent;
import dev.countersign.agent.Agent;
import dev.countersign.agent.ConversationEntry;
import dev.countersign.gateway.command.MissingSetting;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.task.AgentDriver;
import dev.countersign.task.CancellationToken;
import dev.countersign.task.CheckOnlyDriver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The outcome of the required check in the sandbox, on the unmodified workspace.
 *
 * @param summary how the check ended, or why it did not run
 * @param missingSettings the settings that the check's errors point to
 */
public record CheckDiagnosis(boolean passed, String summary, List<MissingSetting> missingSettings) {
  /**
   * Runs the check as a task, with its cards and its history. The workspace must be trusted and
   * have a required check, and the thread must be a platform thread.
   */
  public static CheckDiagnosis runCheck(
      AgentSessionService sessions,
      Approver approver,
      Consumer<TaskEvent> listener,
      CancellationToken cancellationToken)
      throws IOException {
    String title = "Run the required check in the sandbox";
    var result = new AtomicReference<Optional<ProcessResult>>(Optional.empty());
    var agent =
        new CheckOnlyAgent(new CheckOnlyDriver(completed -> result.set(Optional.of(completed))));
    try (AgentSession session =
        sessions.startSession(new AgentFactory(CheckOnlyDriver.NAME, _ -> agent), title)) {
      TaskEvent.End end =
          session.runTask(Optional.of(title), approver, listener, cancellationToken);
      Optional<ProcessResult> completed = Objects.requireNonNull(result.get());
      return new CheckDiagnosis(
          completed.filter(ProcessResult::isSuccessful).isPresent(),
          completed.map(CheckDiagnosis::summarizeResult).orElse(end.reason()),
          completed.map(check -> MissingSetting.parseNotes(check.output())).orElse(List.of()));
    }
  }

  private static String summarizeResult(ProcessResult result) {
    return MissingSetting.parseAdvice(result.output()).stream()
        .collect(Collectors.joining(" ", result.describeExit() + ". ", ""))
        .replaceFirst("\\. $", "");
  }

  /** Returns the missing settings as a {@code sandbox} section of a rule file. */
  public String renderYaml() {
    Map<String, List<String>> valuesByKey = new TreeMap<>();
    missingSettings.forEach(setting ->
        valuesByKey.computeIfAbsent(setting.key(), _ -> new ArrayList<>()).add(setting.value()));
    // Every JSON array is valid YAML.
    return valuesByKey.entrySet().stream()
        .map(entry ->
            "  "
                + entry.getKey()
                + ": "
                + (entry.getKey().equals("docker") ? "true" : Json.toTree(entry.getValue())))
        .collect(Collectors.joining("\n", "sandbox:\n", "\n"));
  }

  private record CheckOnlyAgent(CheckOnlyDriver driver) implements Agent {
    @Override
    public String getName() {
      return driver.getName();
    }

    @Override
    public void addHistory(String historySummary) {}

    @Override
    public List<ConversationEntry> exportConversation() {
      return List.of();
    }

    @Override
    public void importConversation(List<ConversationEntry> entries) {}

    @Override
    public void addSteering(String text) {}

    @Override
    public Optional<String> pollSteering() {
      return Optional.empty();
    }

    @Override
    public AgentDriver createDriver(TaskContext taskContext, PriceProvider prices) {
      return driver;
    }

    @Override
    public void close() {}
  }
}
