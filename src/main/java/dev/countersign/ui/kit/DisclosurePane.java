package dev.countersign.ui.kit;

import java.util.function.Supplier;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.control.ToggleButton;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** A header that expands to lazily created content. */
public final class DisclosurePane extends VBox {
  public DisclosurePane(Label titleLabel, Supplier<Node> contentFactory) {
    var arrow = new FontIcon(Feather.CHEVRON_RIGHT);
    var header = new HBox(4, arrow, titleLabel);
    header.setAlignment(Pos.CENTER_LEFT);
    var toggle = new ToggleButton("", header);
    toggle.getStyleClass().setAll("step-line");
    toggle.setAccessibleText(titleLabel.getText());
    toggle.setMaxWidth(Double.MAX_VALUE);
    toggle.setPrefWidth(0);
    toggle.setMinWidth(0);
    header.prefWidthProperty().bind(toggle.widthProperty().subtract(8));
    getStyleClass().add("disclosure");
    getChildren().add(toggle);
    toggle
        .selectedProperty()
        .subscribe((_, expanded) -> {
          arrow.setIconCode(expanded ? Feather.CHEVRON_DOWN : Feather.CHEVRON_RIGHT);
          if (expanded) {
            getChildren().add(contentFactory.get());
            setMargin(getChildren().getLast(), new Insets(0, 0, 4, 22));
          } else {
            getChildren().removeLast();
          }
        });
  }
}
