package dev.countersign.ui.work;

import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.session.BrowserLauncher;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The background commands of a task, which are polled while it runs. Confined to the UI thread. */
final class BackgroundCommandsViewModel {
  private static final int POLL_INTERVAL_MILLIS = 400;

  /** One command, with its output as an item of the console. */
  static final class CommandRow {
    final BackgroundCommand command;
    final StepItem consoleItem;
    final BooleanProperty running = new SimpleBooleanProperty();
    final ObservableList<Integer> ports = FXCollections.observableArrayList();

    CommandRow(BackgroundCommand command) {
      this.command = command;
      this.consoleItem = new StepItem("run", command.getId() + ": " + command.getCommand());
    }
  }

  private record CommandState(
      CommandRow row, boolean running, List<Integer> ports, String output) {}

  /** The commands that run, or that the review can restart. */
  final ObservableList<CommandRow> visibleRows = FXCollections.observableArrayList();

  private final WorkViewModel task;
  private final AsyncAgentSession session;
  private final HostEnvironment host;
  private final Map<BackgroundCommand, CommandRow> rows = new LinkedHashMap<>();
  private final BackgroundTask pollTask = new BackgroundTask();
  private final ThrottledAction poll =
      new ThrottledAction(POLL_INTERVAL_MILLIS, this::pollCommands);

  BackgroundCommandsViewModel(WorkViewModel task, AsyncAgentSession session, HostEnvironment host) {
    this.task = task;
    this.session = session;
    this.host = host;
    task.getCardPresenter().currentCardProperty().subscribe((_, _) -> poll.requestRun());
  }

  void handleEvent(TaskEvent event) {
    if (event instanceof TaskEvent.Result || event instanceof TaskEvent.End) {
      for (BackgroundCommand command : session.listBackgroundCommands()) {
        if (!rows.containsKey(command)) {
          var row = new CommandRow(command);
          row.consoleItem.stopAction = () -> stopCommand(row);
          rows.put(command, row);
          task.getTimeline().addCommand(row.consoleItem);
        }
      }
      poll.requestRun();
    }
  }

  private void pollCommands() {
    if (pollTask.busyProperty().get()) {
      poll.requestRun();
    } else if (!rows.isEmpty()) {
      List<CommandRow> polledRows = List.copyOf(rows.values());
      pollTask.run(() -> readStates(polledRows), this::applyStates);
    }
  }

  private static List<CommandState> readStates(List<CommandRow> polledRows)
      throws InterruptedException {
    List<CommandState> states = new ArrayList<>();
    for (CommandRow row : polledRows) {
      states.add(
          new CommandState(
              row, row.command.isRunning(), row.command.listPorts(), row.command.drainOutput()));
    }
    return states;
  }

  private void applyStates(List<CommandState> states) {
    for (CommandState state : states) {
      CommandRow row = state.row();
      row.running.set(state.running());
      if (!row.ports.equals(state.ports())) {
        row.ports.setAll(state.ports());
      }
      row.consoleItem.appendOutput(state.output());
      row.consoleItem.result =
          state.running()
              ? null
              : new TaskEvent.Result(
                  0, TaskEvent.Status.DONE, UiMessages.get("background.stopped"));
      task.getTimeline().notifyUpdate(row.consoleItem);
    }
    boolean inReview = task.getReview().awaitsPublishProperty().get();
    // Of several starts of one command, the review offers the last.
    Map<String, CommandRow> latestRows = new HashMap<>();
    rows.values().forEach(row -> latestRows.put(row.command.getCommand(), row));
    List<CommandRow> newRows =
        rows.values().stream()
            .filter(row ->
                row.running.get()
                    || (inReview && !row.ports.isEmpty() && latestRows.containsValue(row)))
            .toList();
    if (!newRows.equals(visibleRows)) {
      visibleRows.setAll(newRows);
    }
    if (states.stream().anyMatch(state -> state.running() || !state.output().isEmpty())) {
      poll.requestRun();
    } else if (session.listBackgroundCommands().isEmpty()) {
      rows.clear();
      visibleRows.clear();
    }
  }

  void stopCommand(CommandRow row) {
    Thread.startVirtualThread(row.command::stopProcess);
  }

  /** Forwards {@code port}, restarts a stopped command, and opens the address. */
  void openInBrowser(CommandRow row, int port) {
    var browser = new BrowserLauncher(host, task.getWorkspace().getRoot());
    task.runInBackground(
        () -> {
          URI address = row.command.openPort(port);
          return UiMessages.get(
              browser.openAddress(address) ? "background.opened" : "background.noBrowser",
              Integer.toString(port),
              address);
        },
        notice -> {
          task.showNotice(notice);
          if (!row.command.isRunning() && task.getReview().awaitsPublishProperty().get()) {
            task.applyRevisions(List.of(new ReviewAction.RestartOpenedCommands()));
          }
        });
  }
}
