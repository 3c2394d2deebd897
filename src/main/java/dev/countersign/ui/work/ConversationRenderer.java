package dev.countersign.ui.work;

import dev.countersign.action.TaskEvent;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichSpan;
import dev.countersign.ui.text.RichTextView;
import dev.countersign.ui.work.TimelineViewModel.TimelineItem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import javafx.application.Platform;
import javafx.collections.ListChangeListener;
import javafx.collections.ObservableList;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;

/** Renders the timeline into a {@link RichTextView}. Each item is rendered once per change. */
final class ConversationRenderer {
  private static final Set<String> READ_VERBS = Set.of("read", "list", "search");

  private final TimelineViewModel timeline;
  private final ObservableList<StepsViewModel.StepRow> stepRows;
  private final RichTextView view;
  private final TimelineItemRenderer itemRenderer;
  private final IdentityHashMap<TimelineItem, List<RichLine>> linesByItem = new IdentityHashMap<>();
  private IdentityHashMap<TimelineItem, TimelineCheckpoints.ItemState> states =
      new IdentityHashMap<>();
  private final Set<TimelineItem> expandedItems = new HashSet<>();

  /** The first step of each expanded run of reads. */
  private final Set<TimelineItem> expandedRuns = new HashSet<>();

  private final Map<TimelineItem, Runnable> runToggles = new HashMap<>();

  private boolean firstUpdatePending;
  private final ThrottledAction update = new ThrottledAction(40, this::updateView);

  ConversationRenderer(
      TimelineViewModel timeline,
      ObservableList<StepsViewModel.StepRow> stepRows,
      RichTextView view,
      Consumer<StepsViewModel.StepRow> onRewind,
      Consumer<FileReference> onOpenFile,
      Consumer<StepItem> onOpenConsole,
      Function<String, Region> imageFactory) {
    this.timeline = timeline;
    this.stepRows = stepRows;
    this.view = view;
    this.itemRenderer =
        new TimelineItemRenderer(
            item -> toggleItem(expandedItems, item),
            onRewind,
            onOpenFile,
            onOpenConsole,
            imageFactory);
  }

  void bindTimeline() {
    timeline
        .getItems()
        .addListener(
            (ListChangeListener<TimelineItem>)
                change -> {
                  while (change.next()) {
                    change.getRemoved().forEach(linesByItem::remove);
                  }
                  // The first items are rendered without the throttle's delay.
                  if (view.getLines().isEmpty() && !firstUpdatePending) {
                    firstUpdatePending = true;
                    Platform.runLater(this::updateView);
                  }
                  update.requestRun();
                });
    timeline.addUpdateListener(this::invalidateItem);
    stepRows.subscribe(this::updateStates);
    timeline.awaitingModelProperty().subscribe(_ -> update.requestRun());
    view.sceneProperty().subscribe(_ -> update.requestRun());
  }

  private void invalidateItem(TimelineItem item) {
    linesByItem.remove(item);
    update.requestRun();
  }

  private void updateStates() {
    var newStates = TimelineCheckpoints.computeStates(timeline.getItems(), stepRows);
    linesByItem.keySet().removeIf(item -> !Objects.equals(states.get(item), newStates.get(item)));
    states = newStates;
    update.requestRun();
  }

  private TimelineCheckpoints.ItemState getState(TimelineItem item) {
    return states.getOrDefault(item, TimelineCheckpoints.ItemState.NONE);
  }

  private List<RichLine> markIfAbandoned(TimelineItem item, List<RichLine> lines) {
    return getState(item).abandoned()
        ? lines.stream().map(line -> line.withStyleClass("abandoned")).toList()
        : lines;
  }

  private void toggleItem(Set<TimelineItem> expanded, TimelineItem item) {
    if (!expanded.remove(item)) {
      expanded.add(item);
    }
    invalidateItem(item);
  }

  private void updateView() {
    firstUpdatePending = false;
    if (view.getScene() == null) {
      return;
    }
    List<TimelineItem> items = timeline.getItems();
    List<RichLine> lines = new ArrayList<>();
    for (int start = 0; start < items.size(); ) {
      int end = start + 1;
      while (isCompletedRead(items.get(start))
          && end < items.size()
          && isCompletedRead(items.get(end))) {
        end++;
      }
      List<TimelineItem> run = items.subList(start, end);
      if (run.size() > 1) {
        lines.addAll(markIfAbandoned(run.getFirst(), List.of(renderRunHeader(run))));
      }
      if (run.size() == 1 || expandedRuns.contains(run.getFirst())) {
        run.forEach(item ->
            lines.addAll(
                linesByItem.computeIfAbsent(item, _ -> markIfAbandoned(item, renderItem(item)))));
      }
      start = end;
    }
    if (timeline.awaitingModelProperty().get()) {
      lines.add(
          new RichLine(
              "step",
              1,
              "",
              Feather.LOADER,
              List.of(RichSpan.of(UiMessages.get("work.awaiting"), "dim"))));
    }
    view.setLines(lines);
  }

  private static boolean isCompletedRead(TimelineItem item) {
    return item instanceof StepItem step
        && READ_VERBS.contains(step.verb)
        && step.result != null
        && step.result.status() == TaskEvent.Status.DONE;
  }

  private RichLine renderRunHeader(List<TimelineItem> run) {
    long readCount =
        run.stream()
            .filter(item -> item instanceof StepItem step && step.verb.equals("read"))
            .count();
    return new RichLine(
        "step",
        1,
        "",
        expandedRuns.contains(run.getFirst()) ? Feather.CHEVRON_DOWN : Feather.CHEVRON_RIGHT,
        List.of(
            RichSpan.of(
                    UiMessages.get(
                        readCount == 0 ? "conversation.searches" : "conversation.reads",
                        readCount,
                        run.size() - readCount),
                    "dim")
                .withAction(
                    runToggles.computeIfAbsent(
                        run.getFirst(), first -> () -> toggleItem(expandedRuns, first)))));
  }

  private List<RichLine> renderItem(TimelineItem item) {
    return itemRenderer.renderItem(item, getState(item), expandedItems.contains(item));
  }
}
