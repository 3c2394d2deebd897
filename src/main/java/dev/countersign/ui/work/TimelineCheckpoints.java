package dev.countersign.ui.work;

import dev.countersign.ui.work.StepsViewModel.StepRow;
import dev.countersign.ui.work.TimelineViewModel.TimelineItem;
import dev.countersign.workspace.stage.Checkpoint;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/** Relates the items of a timeline to the checkpoints of its stage. */
final class TimelineCheckpoints {
  /**
   * @param target the checkpoint before a message or after a step, if it has one
   * @param abandoned true if a rewind removed the item from the agent's conversation
   */
  record ItemState(Optional<StepRow> target, boolean abandoned) {
    static final ItemState NONE = new ItemState(Optional.empty(), false);
  }

  private TimelineCheckpoints() {}

  /** Returns the state of each item that has a target or is abandoned. */
  static IdentityHashMap<TimelineItem, ItemState> computeStates(
      List<TimelineItem> items, List<StepRow> rows) {
    Map<Integer, StepRow> targets = matchRows(items, rows);
    int lastPublishStep =
        rows.stream()
            .map(StepRow::checkpoint)
            .filter(checkpoint -> checkpoint.kind() == Checkpoint.Kind.PUBLISH)
            .mapToInt(Checkpoint::step)
            .max()
            .orElse(-1);
    var states = new IdentityHashMap<TimelineItem, ItemState>();
    // An item is first stored by the checkpoint that follows it, and is abandoned with that one.
    int nextStep = rows.size();
    for (int index = 0; index < items.size(); index++) {
      TimelineItem item = items.get(index);
      Optional<StepRow> target = Optional.ofNullable(targets.get(index));
      nextStep = target.map(row -> row.checkpoint().step() + 1).orElse(nextStep);
      int storingStep = item instanceof StepItem && target.isPresent() ? nextStep - 1 : nextStep;
      var state =
          new ItemState(
              target.filter(row -> row.checkpoint().step() > lastPublishStep),
              storingStep < rows.size()
                  && rows.get(storingStep).abandoned()
                  && !(item instanceof TimelineViewModel.NoticeItem));
      if (!state.equals(ItemState.NONE)) {
        states.put(item, state);
      }
    }
    return states;
  }

  /** Matches from the end, because the timeline may begin with the items of earlier stages. */
  private static Map<Integer, StepRow> matchRows(List<TimelineItem> items, List<StepRow> rows) {
    Map<String, NavigableSet<Integer>> stepIndexes = new HashMap<>();
    NavigableMap<Integer, String> messages = new TreeMap<>();
    for (int index = 0; index < items.size(); index++) {
      if (items.get(index) instanceof StepItem step) {
        stepIndexes.computeIfAbsent(step.checkpointSummary, _ -> new TreeSet<>()).add(index);
      } else if (items.get(index) instanceof TimelineViewModel.MessageItem message
          && message.fromUser()) {
        messages.put(index, message.text().get());
      }
    }
    Map<Integer, StepRow> targets = new HashMap<>();
    int endIndex = items.size();
    for (StepRow row : rows.reversed()) {
      Checkpoint checkpoint = row.checkpoint();
      Optional<Integer> index =
          switch (checkpoint.kind()) {
            case AGENT ->
                Optional.ofNullable(
                    stepIndexes
                        .getOrDefault(checkpoint.summary(), Collections.emptyNavigableSet())
                        .lower(endIndex));
            case MARKER ->
                messages.headMap(endIndex, false).reversed().entrySet().stream()
                    .filter(entry -> checkpoint.precedesMessage(entry.getValue()))
                    .map(Map.Entry::getKey)
                    .findFirst();
            default -> Optional.empty();
          };
      if (index.isPresent()) {
        endIndex = index.get();
        targets.put(endIndex, row);
      }
    }
    return targets;
  }
}
