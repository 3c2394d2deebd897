package dev.countersign.ui.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Verdict;
import dev.countersign.app.rules.PolicyReports.DecisionDifference;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javafx.beans.binding.Bindings;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;

/** Lists the past decisions that a rule change would alter. It is hidden while empty. */
public final class DifferenceList
    extends ListView<Map.Entry<DifferenceList.DifferenceGroup, Long>> {
  /** The grouping key for past decisions that would change identically. */
  record DifferenceGroup(Verdict oldVerdict, Verdict newVerdict, String reason) {}

  public DifferenceList() {
    setCellFactory(_ ->
        new WrapCell<>(
            DifferenceList::createRow,
            group ->
                group.getKey().oldVerdict()
                    + " "
                    + group.getKey().newVerdict()
                    + " "
                    + group.getKey().reason()));
    FxmlViews.bindVisibility(this, Bindings.isNotEmpty(getItems()));
  }

  void setDifferences(List<DecisionDifference> changed) {
    // Decisions that become more permissive are listed first, because they carry the risk.
    getItems()
        .setAll(
            changed.stream()
                .collect(
                    Collectors.groupingBy(
                        difference ->
                            new DifferenceGroup(
                                difference.was(), difference.now(), difference.explanation()),
                        LinkedHashMap::new,
                        Collectors.counting()))
                .entrySet()
                .stream()
                .sorted(
                    Comparator.comparingInt(group ->
                        group.getKey().newVerdict().compareTo(group.getKey().oldVerdict())))
                .toList());
  }

  private static Region createRow(Map.Entry<DifferenceGroup, Long> groupCount) {
    DifferenceGroup group = groupCount.getKey();
    var change =
        new HBox(
            6,
            FxmlViews.createLabel(EnumNames.of(group.oldVerdict()) + " \u2192", "muted"),
            ControlFactory.createBadge(EnumNames.of(group.newVerdict()), group.newVerdict()));
    change.setMinWidth(130);
    Label count =
        FxmlViews.createLabel(UiMessages.get("save.times", groupCount.getValue()), "muted");
    count.setMinWidth(40);
    var row = new HBox(8, change, count, FxmlViews.createLabel(group.reason()));
    row.getStyleClass().add("difference");
    return row;
  }
}
