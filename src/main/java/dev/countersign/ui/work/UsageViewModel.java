package dev.countersign.ui.work;

import dev.countersign.action.TaskUsage;
import dev.countersign.app.workspace.WorkspaceQueries;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.UiMessages;
import java.text.NumberFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** The tokens, cost and context use of one task. */
final class UsageViewModel {
  final StringProperty totalsText = new SimpleStringProperty("");
  final StringProperty contextText = new SimpleStringProperty("");
  private final BackgroundTask loadTask = new BackgroundTask();
  private int contextTokens;

  void setContextTokens(int tokenCount) {
    contextTokens = tokenCount;
  }

  void loadUsage(WorkspaceService workspace, List<String> historyIds) {
    loadTask.run(() -> new WorkspaceQueries(workspace).sumUsage(historyIds), this::showUsage);
  }

  private void showUsage(TaskUsage usage) {
    NumberFormat format =
        NumberFormat.getCompactNumberInstance(Locale.US, NumberFormat.Style.SHORT);
    format.setMaximumFractionDigits(1);
    totalsText.set(
        Stream.of(
                usage.inputTokens() == 0
                    ? ""
                    : UiMessages.get(
                        "usage.tokens",
                        format.format(usage.inputTokens()),
                        format.format(usage.outputTokens())),
                usage.euros() == 0 ? "" : UiMessages.get("usage.cost", usage.euros()))
            .filter(text -> !text.isEmpty())
            .collect(Collectors.joining(" \u00b7 ")));
    contextText.set(
        usage.lastInputTokens() == 0
            ? ""
            : UiMessages.get(
                "usage.context",
                contextTokens > 0
                    ? 100 * usage.lastInputTokens() / contextTokens + "%"
                    : format.format(usage.lastInputTokens())));
  }
}
