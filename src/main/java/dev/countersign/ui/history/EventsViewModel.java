package dev.countersign.ui.history;

import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.EntryDetailsFormatter;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.SearchFacets;
import dev.countersign.ui.kit.UiMessages;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The matching history entries, newest first, loaded in pages. */
final class EventsViewModel {
  private static final int PAGE_SIZE = 100;

  record EventRow(HistoryEntry entry, SearchFacets facets) {}

  private final HistoryViewModel history;
  final ObservableList<EventRow> events = FXCollections.observableArrayList();
  private boolean hasOlder;

  EventsViewModel(HistoryViewModel history) {
    this.history = history;
  }

  void loadFrom(long newest) {
    loadPage(newest + 1, events::setAll);
  }

  void loadOlder() {
    if (hasOlder && !history.searchTask.busyProperty().get()) {
      loadPage(events.getLast().entry().seq(), events::addAll);
    }
  }

  private void loadPage(long before, Consumer<List<EventRow>> onLoaded) {
    HistoryFilter filter = history.filter.get();
    HistoryQueryService queries = history.app.getHistoryQueries();
    hasOlder = false;
    history.searchTask.run(
        progress ->
            queries.searchEntries(filter, before, PAGE_SIZE, progress).stream()
                .map(entry -> new EventRow(entry, queries.getFacets(entry)))
                .toList(),
        page -> {
          hasOlder = page.size() == PAGE_SIZE;
          onLoaded.accept(page);
        });
  }

  /** Formats every field of {@code entry}. */
  static List<DetailLine> formatDetails(HistoryEntry entry) {
    List<DetailLine> lines =
        new ArrayList<>(List.of(new DetailLine(DetailLine.Style.TITLE, "", entry.summary())));
    lines.addAll(EntryDetailsFormatter.of(entry));
    lines.add(new DetailLine(DetailLine.Style.HEADING, "", UiMessages.get("history.inChain")));
    BiConsumer<String, String> addField =
        (key, text) -> lines.add(new DetailLine(DetailLine.Style.FACT, UiMessages.get(key), text));
    addField.accept("history.workspace", entry.workspace());
    if (!entry.task().isEmpty()) {
      addField.accept("history.task", entry.task());
    }
    addField.accept("history.hash", entry.hash());
    return lines;
  }
}
