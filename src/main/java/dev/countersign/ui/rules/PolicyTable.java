package dev.countersign.ui.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Verdict;
import dev.countersign.policy.EffectivePolicy;
import dev.countersign.policy.EffectivePolicy.Entry;
import dev.countersign.policy.EffectivePolicy.Zone;
import dev.countersign.policy.RuleFiles;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.Arrays;
import java.util.List;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.geometry.Insets;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** Displays the effective policy: the YES, ASK and NEVER columns, the zones and the settings. */
final class PolicyTable {
  private static final double MIN_CHIP_WIDTH = 160;

  /** In a narrower grid, the three verdicts are stacked. */
  private static final double MIN_GRID_WIDTH = 720;

  @FXML private GridPane verdictGrid;
  @FXML private VBox zonesPane;
  @FXML private VBox settingsPane;

  @FXML
  void initialize() {
    // The width changes during a layout pass, which ignores layout requests.
    verdictGrid
        .widthProperty()
        .map(width -> width.doubleValue() < MIN_GRID_WIDTH)
        .subscribe((_, _) -> Platform.runLater(this::arrangeVerdicts));
  }

  private void arrangeVerdicts() {
    boolean stacked = verdictGrid.getWidth() < MIN_GRID_WIDTH;
    List<Node> panels = verdictGrid.getChildren();
    for (int index = 0; index < panels.size(); index++) {
      GridPane.setConstraints(
          panels.get(index),
          stacked ? 0 : index,
          stacked ? index : 0,
          stacked ? panels.size() : 1,
          1);
    }
  }

  void showPolicy(EffectivePolicy policy) {
    verdictGrid.getChildren().clear();
    for (Verdict verdict : Verdict.values()) {
      Label name =
          ControlFactory.createBadge(UiMessages.get("rules." + EnumNames.of(verdict)), verdict);
      name.getStyleClass().add("strong");
      var header =
          new HBox(
              name,
              ControlFactory.createSingleLineLabel(
                  UiMessages.get("rules." + EnumNames.of(verdict) + ".means"),
                  "muted",
                  "small-text"));
      header.getStyleClass().addAll("verdict-header", "tint-" + EnumNames.of(verdict));
      var column = new VBox(header);
      column.setId("level-" + EnumNames.of(verdict));
      column.getStyleClass().add("panel");
      policy
          .listVerdictEntries(verdict)
          .forEach(entry -> column.getChildren().add(createEntryCell(entry)));
      verdictGrid.getChildren().add(column);
    }
    arrangeVerdicts();
    zonesPane
        .getChildren()
        .setAll(
            Arrays.stream(Zone.values())
                .filter(zone -> !policy.listZoneEntries(zone).isEmpty())
                .map(zone -> createZoneRow(zone, policy.listZoneEntries(zone)))
                .toList());
    settingsPane
        .getChildren()
        .setAll(
            policy.listSettingEntries().stream()
                .map(entry ->
                    createRow(
                        "panel-row",
                        applyNameColumnStyle(FxmlViews.createLabel(entry.text())),
                        FxmlViews.createLabel(entry.value(), "code"),
                        entry))
                .toList());
  }

  private static Node createEntryCell(Entry entry) {
    var cell = new VBox(createRow("", FxmlViews.createLabel(entry.text()), new Region(), entry));
    if (!entry.value().isEmpty()) {
      cell.getChildren().add(createPatternChips(entry));
    }
    cell.getStyleClass().add("verdict-entry");
    return cell;
  }

  private static Node createZoneRow(Zone zone, List<Entry> entries) {
    Label name =
        ControlFactory.createBadge(
            UiMessages.get("zone." + EnumNames.of(zone)),
            switch (zone) {
              case SYSTEM, DENIED -> Verdict.DENY;
              case SECRET, OVERRIDES -> Verdict.ASK;
              case APP, STATE -> Verdict.ALLOW;
            });
    name.getStyleClass().addAll("strong", "icon-only");
    var paths = new VBox(6);
    entries.forEach(entry ->
        paths
            .getChildren()
            .add(
                createRow(
                    "",
                    new Region(),
                    entry.value().isEmpty()
                        ? FxmlViews.createLabel(entry.text())
                        : createPatternChips(entry),
                    entry)));
    HBox.setHgrow(paths, Priority.ALWAYS);
    var row =
        new HBox(
            applyNameColumnStyle(
                new VBox(
                    name,
                    FxmlViews.createLabel(
                        UiMessages.get("zone." + EnumNames.of(zone) + ".means"),
                        "muted",
                        "small-text",
                        "under-icon"))),
            paths);
    row.getStyleClass().add("panel-row");
    return row;
  }

  private static Region createPatternChips(Entry entry) {
    var chips = new FlowPane(4, 4);
    chips.setPrefWrapLength(Short.MAX_VALUE);
    chips.setMinWidth(0);
    for (String pattern : entry.value().split(" {2}")) {
      Label chip = FxmlViews.createLabel(pattern, "code", "chip");
      chip.maxWidthProperty().bind(Bindings.max(MIN_CHIP_WIDTH, chips.widthProperty()));
      chips.getChildren().add(chip);
    }
    return chips;
  }

  private static Region applyNameColumnStyle(Region name) {
    name.getStyleClass().add("panel-name");
    return name;
  }

  /** Creates a row with the source location of {@code entry} at the right. */
  private static HBox createRow(String style, Region first, Region middle, Entry entry) {
    String source = entry.source().replace(RuleFiles.OVERRIDES + "/", "overrides/");
    Label sourceLabel =
        FxmlViews.createLabel(source, "small-text", source.contains(":") ? "source-file" : "muted");
    sourceLabel.setMinWidth(Region.USE_PREF_SIZE);
    sourceLabel.setMaxWidth(170);
    middle.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(middle, Priority.ALWAYS);
    var row = new HBox(first, middle, sourceLabel);
    HBox.setMargin(sourceLabel, new Insets(1, 0, 0, 8));
    row.getStyleClass().add(style.isEmpty() ? "entry-row" : style);
    return row;
  }
}
