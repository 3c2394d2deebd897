package dev.countersign.ui.palette;

import dev.countersign.action.EnumNames;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.stream.Stream;
import javafx.fxml.FXML;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** Lists every command that has a shortcut. */
public final class ShortcutsDialog {
  @FXML private ScrollPane scrollPane;
  @FXML private VBox leftColumn;
  @FXML private VBox rightColumn;
  @FXML private Button closeButton;

  private ShortcutsDialog() {}

  public static void show(DialogHost dialogHost) {
    var dialog = new ShortcutsDialog();
    Parent view = FxmlViews.load("shortcuts-dialog.fxml", dialog);
    dialog.closeButton.setOnAction(_ -> dialogHost.close());
    dialogHost.showDismissible(view);
    dialog.scrollPane.requestFocus();
  }

  @FXML
  void initialize() {
    for (Command.Group group : Command.Group.values()) {
      var section =
          new VBox(
              5,
              FxmlViews.createLabel(UiMessages.get("shortcuts." + EnumNames.of(group)), "strong"));
      Stream.of(Command.values())
          .filter(command -> command.getGroup() == group && !command.getKeys().isEmpty())
          .forEach(command -> section.getChildren().add(createRow(command)));
      (group.compareTo(Command.Group.REVIEW) < 0 ? leftColumn : rightColumn)
          .getChildren()
          .add(section);
    }
  }

  private static Node createRow(Command command) {
    Label title = FxmlViews.createLabel(command.getTitle());
    title.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(title, Priority.ALWAYS);
    var row = new HBox(6, title);
    row.setAlignment(Pos.CENTER_LEFT);
    for (String keys : command.formatKeys()) {
      Label keysLabel = ControlFactory.createSingleLineLabel(keys, "key-cap", "small-text");
      keysLabel.setMinWidth(Region.USE_PREF_SIZE);
      row.getChildren().add(keysLabel);
    }
    return row;
  }
}
