package dev.countersign.ui.work;

import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.geometry.Side;
import javafx.scene.control.Button;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.MenuItem;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Displays one row for each background command, above the composer. */
final class BackgroundCommandList {
  private final BackgroundCommandsViewModel viewModel;
  private final Consumer<StepItem> onOpenConsole;

  BackgroundCommandList(BackgroundCommandsViewModel viewModel, Consumer<StepItem> onOpenConsole) {
    this.viewModel = viewModel;
    this.onOpenConsole = onOpenConsole;
  }

  void bindPane(Pane pane) {
    FxmlViews.bindVisibility(pane, Bindings.isNotEmpty(viewModel.visibleRows));
    viewModel.visibleRows.subscribe(() ->
        pane.getChildren().setAll(viewModel.visibleRows.stream().map(this::createRow).toList()));
  }

  private HBox createRow(BackgroundCommandsViewModel.CommandRow row) {
    var icon = new FontIcon();
    var outputLink =
        new Hyperlink(ControlFactory.abbreviateToFirstLine(row.command.getCommand()), icon);
    outputLink.setMaxWidth(Double.MAX_VALUE);
    outputLink.setTooltip(new Tooltip(UiMessages.get("background.output")));
    outputLink.setOnAction(_ -> onOpenConsole.accept(row.consoleItem));
    HBox.setHgrow(outputLink, Priority.ALWAYS);

    Button openButton = createButton("background.open");
    openButton.setTooltip(new Tooltip(UiMessages.get("background.openHelp")));
    FxmlViews.bindVisibility(openButton, Bindings.isNotEmpty(row.ports));
    openButton.setOnAction(_ -> selectPort(row, openButton));

    Button stopButton = createButton("background.stop");
    stopButton.disableProperty().bind(row.running.not());
    stopButton.setOnAction(_ -> viewModel.stopCommand(row));

    var box = new HBox(outputLink, openButton, stopButton);
    row.running.subscribe(running -> {
      FxmlViews.setPseudoClass(box, "running", running);
      icon.setIconCode(running ? Feather.ACTIVITY : Feather.PAUSE);
      outputLink.setAccessibleHelp(
          UiMessages.get(running ? "tasks.state.running" : "background.stopped"));
    });
    return box;
  }

  private void selectPort(BackgroundCommandsViewModel.CommandRow row, Button anchor) {
    var menu = new ContextMenu();
    for (int port : row.ports) {
      var item = new MenuItem(UiMessages.get("background.port", Integer.toString(port)));
      item.setOnAction(_ -> viewModel.openInBrowser(row, port));
      menu.getItems().add(item);
    }
    if (menu.getItems().size() == 1) {
      menu.getItems().getFirst().fire();
    } else {
      menu.show(anchor, Side.TOP, 0, 0);
    }
  }

  private static Button createButton(String key) {
    var button = new Button(UiMessages.get(key));
    button.setId(key.replace('.', '-'));
    button.setMinWidth(Region.USE_PREF_SIZE);
    return button;
  }
}
