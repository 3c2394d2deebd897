package dev.countersign.ui.history;

import dev.countersign.app.Countersign;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;

/** The state shared by the History tabs: the filter, the workspaces and the verification result. */
final class HistoryViewModel {
  final Countersign app;
  final LayoutState layout;
  final ObjectProperty<HistoryFilter> filter = new SimpleObjectProperty<>(HistoryFilter.ALL);
  final ObjectProperty<Optional<HashChainVerifier.VerificationResult>> verification =
      new SimpleObjectProperty<>(Optional.empty());
  final CancellableTask searchTask = new CancellableTask();
  final CancellableTask verifyTask = new CancellableTask();
  final CancellableTask workspaceListTask = new CancellableTask();

  HistoryViewModel(Countersign app, LayoutState layout) {
    this.layout = layout;
    this.app = app;
  }

  void listWorkspaces(Consumer<List<Path>> callback) {
    workspaceListTask.run(_ -> app.getHistoryQueries().listWorkspaces(Optional.empty()), callback);
  }

  void verifyChain() {
    verification.set(Optional.empty());
    verifyTask.run(
        progress -> app.getHistoryQueries().verifyChain(Optional.empty(), progress),
        result -> verification.set(Optional.of(result)));
  }

  /**
   * Returns the placeholder text for an empty list.
   *
   * @param emptyMessageKey the message key used when no filter is set
   */
  ObservableValue<String> createPlaceholderBinding(String emptyMessageKey) {
    return Bindings.createStringBinding(
        () ->
            searchTask.busyProperty().get()
                ? UiMessages.get("busy")
                : searchTask.cancelledProperty().get()
                    ? UiMessages.get("history.cancelled")
                    : !searchTask.errorMessageProperty().get().isEmpty()
                        ? UiMessages.get("history.failed")
                        : filter.get().equals(HistoryFilter.ALL)
                            ? UiMessages.get(emptyMessageKey)
                            : UiMessages.get("history.noMatch"),
        searchTask.busyProperty(),
        searchTask.cancelledProperty(),
        searchTask.errorMessageProperty(),
        filter);
  }

  /** Formats the timestamp {@code timestamp}, or returns it unchanged if it cannot be parsed. */
  static String formatTimestamp(String timestamp) {
    try {
      return UiMessages.formatTimestamp(Instant.parse(timestamp));
    } catch (DateTimeException e) {
      return timestamp;
    }
  }
}
