package dev.countersign.ui.work;

import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.task.Task;
import dev.countersign.ui.kit.UiMessages;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** The latest {@code MAX_ITEMS} messages and steps of a task. The history stores all of them. */
final class TimelineViewModel {
  private static final int MAX_ITEMS = 10_000;
  private static final int MAX_REPLY_LENGTH = 200_000;

  /** Older commands retain only {@code MAX_TEXT_LENGTH} characters of output. */
  private static final int FULL_OUTPUT_COUNT = 10;

  private static final int MAX_TEXT_LENGTH = 20_000;

  sealed interface TimelineItem permits MessageItem, NoticeItem, EndItem, StepItem {}

  record MessageItem(boolean fromUser, StringProperty text) implements TimelineItem {}

  record NoticeItem(String text) implements TimelineItem {}

  record EndItem(TaskOutcome outcome, String reason) implements TimelineItem {
    boolean isQuestion() {
      return reason.startsWith(TaskEndViewModel.QUESTION_PREFIX);
    }
  }

  private final ObservableList<TimelineItem> items = FXCollections.observableArrayList();
  private final BooleanProperty awaitingModel = new SimpleBooleanProperty();
  private final Map<Integer, StepItem> runningSteps = new HashMap<>();
  private final ObservableList<StepItem> commands = FXCollections.observableArrayList();
  private final List<Consumer<TimelineItem>> updateListeners = new ArrayList<>();
  private final Set<TimelineItem> previewItems = Collections.newSetFromMap(new IdentityHashMap<>());
  private @Nullable MessageItem streamingMessage;

  ObservableList<StepItem> getCommands() {
    return commands;
  }

  /** Calls {@code listener} with each item whose text, output or result has changed. */
  void addUpdateListener(Consumer<TimelineItem> listener) {
    updateListeners.add(listener);
  }

  void notifyUpdate(TimelineItem item) {
    updateListeners.forEach(listener -> listener.accept(item));
  }

  /** Returns the user's messages, newest first. */
  List<String> listUserMessages() {
    return items.reversed().stream()
        .flatMap(item ->
            item instanceof MessageItem message && message.fromUser()
                ? Stream.of(message.text().get())
                : Stream.empty())
        .toList();
  }

  boolean containsText(String searchTerm) {
    return items.stream()
        .anyMatch(item ->
            Strings.CI.contains(
                item instanceof MessageItem message
                    ? message.text().get()
                    : item instanceof StepItem step ? step.subject : "",
                searchTerm));
  }

  ObservableList<TimelineItem> getItems() {
    return items;
  }

  ReadOnlyBooleanProperty awaitingModelProperty() {
    return awaitingModel;
  }

  void setTimersSuspended(boolean suspended) {
    runningSteps.values().forEach(step -> step.setTimerSuspended(suspended));
  }

  void clear() {
    items.clear();
    commands.clear();
  }

  void addUserMessage(String text) {
    if (!items.isEmpty() && items.getLast() instanceof EndItem end && end.isQuestion()) {
      items.removeLast();
    }
    addItem(new MessageItem(true, new SimpleStringProperty(text)));
  }

  void addNotice(String text) {
    addItem(new NoticeItem(text));
  }

  /** Displays the end of a conversation until {@link #restoreSteps} replaces it with the whole. */
  void previewSteps(List<HistoryStep> steps) {
    int startIndex = items.size();
    restoreSteps(steps);
    previewItems.addAll(items.subList(startIndex, items.size()));
  }

  /** Adds the items for {@code steps}, which an earlier session recorded. */
  void restoreSteps(List<HistoryStep> steps) {
    items.removeIf(previewItems::contains);
    commands.removeIf(previewItems::contains);
    previewItems.clear();
    for (var step : steps.subList(Math.max(0, steps.size() - MAX_ITEMS), steps.size())) {
      String subject = StringUtils.abbreviate(step.getSubject(), MAX_TEXT_LENGTH);
      switch (step.getKind()) {
        case "task", "steer" -> {
          if (!subject.equals(Task.REVIEW_ONLY)) {
            addUserMessage(subject);
          }
        }
        case "reply" -> addItem(new MessageItem(false, new SimpleStringProperty(subject)));
        case "revision" -> addNotice(subject);
        case "end" -> {
          // Closing the window stops every task, so a stop is not worth a line unless it is a
          // question.
          if (step.getEvent() instanceof SessionEvent.TaskEnded ended) {
            var end = new EndItem(ended.outcome(), subject);
            if (end.outcome() != TaskOutcome.STOPPED || end.isQuestion()) {
              addItem(end);
            }
          }
        }
        case "proposal" -> {
          var item = new StepItem(step.getVerb(), subject);
          item.appendOutput(StringUtils.right(step.getOutput(), MAX_TEXT_LENGTH));
          item.finishStep(
              !step.hasResult()
                  ? new TaskEvent.Result(
                      0, TaskEvent.Status.FAILED, UiMessages.get("step.interrupted"))
                  : new TaskEvent.Result(
                      0,
                      switch (step.getSeverity()) {
                        case GOOD -> TaskEvent.Status.DONE;
                        case REFUSED -> TaskEvent.Status.REFUSED;
                        default -> TaskEvent.Status.FAILED;
                      },
                      step.formatResult()));
          addItem(item);
        }
        default -> {}
      }
    }
  }

  void handleEvent(TaskEvent event) {
    awaitingModel.set(event instanceof TaskEvent.Waiting);
    switch (event) {
      case TaskEvent.Waiting _ -> streamingMessage = null;
      case TaskEvent.Text(String chunk) -> {
        if (streamingMessage == null && !chunk.isBlank()) {
          streamingMessage = new MessageItem(false, new SimpleStringProperty(""));
          addItem(streamingMessage);
        }
        if (streamingMessage != null) {
          appendText(streamingMessage.text(), chunk);
          notifyUpdate(streamingMessage);
        }
      }
      case TaskEvent.Notice(String text) -> addNotice(text);
      case TaskEvent.Step stepEvent -> {
        var step = new StepItem(stepEvent.verb(), stepEvent.subject());
        step.startTimer();
        runningSteps.put(stepEvent.step(), step);
        addItem(step);
      }
      case TaskEvent.Output output ->
          Optional.ofNullable(runningSteps.get(output.step()))
              .ifPresent(step -> {
                step.appendOutput(output.styledText());
                notifyUpdate(step);
              });
      case TaskEvent.Result result ->
          Optional.ofNullable(runningSteps.remove(result.step()))
              .ifPresent(step -> {
                step.finishStep(result);
                notifyUpdate(step);
              });
      case TaskEvent.End end -> addItem(new EndItem(end.outcome(), end.reason()));
      case TaskEvent.Started _, TaskEvent.Staged _, TaskEvent.Verified _ -> {}
    }
  }

  private static void appendText(StringProperty text, String suffix) {
    String combined = text.get() + suffix.replace("\r\n", "\n");
    text.set(
        combined.length() > MAX_REPLY_LENGTH
            ? "\u2026" + StringUtils.right(combined, MAX_REPLY_LENGTH)
            : combined);
  }

  private void addItem(TimelineItem item) {
    items.add(item);
    if (items.size() > MAX_ITEMS) {
      items.remove(0, MAX_ITEMS / 10);
      commands.retainAll(Set.copyOf(items.stream().filter(StepItem.class::isInstance).toList()));
    }
    if (item instanceof StepItem step && step.isCommand()) {
      addCommand(step);
    }
  }

  /** Adds {@code command} to the console only. */
  void addCommand(StepItem command) {
    commands.add(command);
    if (commands.size() > FULL_OUTPUT_COUNT) {
      commands.get(commands.size() - FULL_OUTPUT_COUNT - 1).trimOutput(MAX_TEXT_LENGTH);
    }
  }
}
