package dev.countersign.ui.settings;

import dev.countersign.action.EnumNames;
import dev.countersign.app.settings.DiskUsageService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import java.util.Map;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** Lists the size of each category of stored data, and deletes one after a confirmation. */
final class DiskUsagePane extends VBox {
  private final ScreenContext context;
  private final DiskUsageService service;
  private final BackgroundTask measureTask = new BackgroundTask();
  private final BackgroundTask cleanUpTask = new BackgroundTask();
  private final ObjectProperty<Map<DiskUsageService.Category, DiskUsageService.Usage>> usages =
      new SimpleObjectProperty<>(Map.of());

  DiskUsagePane(ScreenContext context) {
    super(8);
    this.context = context;
    service = context.app().createDiskUsageService();
    var rowsPane = new VBox();
    rowsPane.getStyleClass().add("panel");
    Stream.of(DiskUsageService.Category.values())
        .map(this::createRow)
        .forEach(rowsPane.getChildren()::add);
    Label errorLabel = FxmlViews.createLabel("", "error-message");
    errorLabel.setMaxWidth(Double.MAX_VALUE);
    FxmlViews.bindOptionalText(
        errorLabel, cleanUpTask.errorMessageProperty().concat(measureTask.errorMessageProperty()));
    // A clean-up that failed may have deleted some of the files.
    cleanUpTask
        .busyProperty()
        .subscribe((_, busy) -> {
          if (!busy) {
            refresh();
          }
        });
    getChildren()
        .addAll(
            FxmlViews.createLabel(
                UiMessages.get("disk.location", context.app().getHost().data()),
                "muted",
                "setting-description"),
            errorLabel,
            rowsPane);
  }

  void refresh() {
    measureTask.run(service::measureUsage, usages::set);
  }

  private Node createRow(DiskUsageService.Category category) {
    String name = EnumNames.of(category);
    String title = UiMessages.get("disk." + name);
    String description =
        UiMessages.get("disk." + name + ".loss", DiskUsageService.RETENTION.toDays());
    ObservableValue<DiskUsageService.Usage> usage = usages.map(all -> all.get(category));
    var sizeLabel = new Label();
    sizeLabel.setId("size-" + name);
    sizeLabel
        .textProperty()
        .bind(usage.map(measured -> formatSize(measured.totalBytes())).orElse("\u2026"));
    var removableLabel = new Label();
    removableLabel.getStyleClass().addAll("muted", "small-text");
    FxmlViews.bindOptionalText(
        removableLabel,
        usage
            .map(measured ->
                measured.removableBytes() == 0 || measured.removableBytes() == measured.totalBytes()
                    ? ""
                    : UiMessages.get("disk.removable", formatSize(measured.removableBytes())))
            .orElse(""));
    var sizePane = new VBox(sizeLabel, removableLabel);
    sizePane.getStyleClass().add("disk-size");
    var row = new SettingRow(title, description);
    row.getChildren().add(sizePane);
    Button deleteButton =
        row.addButton(
            UiMessages.get("disk.delete"),
            title,
            () ->
                ConfirmDialog.show(
                    context.dialogHost(),
                    UiMessages.get(
                        "disk.confirmTitle", title, formatSize(usage.getValue().removableBytes())),
                    description,
                    UiMessages.get("disk.confirmAction"),
                    () ->
                        cleanUpTask.run(
                            () -> {
                              service.deleteRemovable(category);
                              return category;
                            },
                            _ -> {})));
    deleteButton.setId("delete-" + name);
    deleteButton.setVisible(category != DiskUsageService.Category.HISTORY);
    deleteButton
        .disableProperty()
        .bind(
            Bindings.createBooleanBinding(
                () ->
                    cleanUpTask.busyProperty().get()
                        || usage.getValue() == null
                        || usage.getValue().removableBytes() == 0,
                cleanUpTask.busyProperty(),
                usage));
    return row;
  }

  private static String formatSize(long byteCount) {
    int exponent = Math.min(3, (int) Math.log10((double) Math.max(1, byteCount)) / 3);
    return UiMessages.get("disk.size" + exponent, byteCount / Math.pow(1000, exponent));
  }
}
