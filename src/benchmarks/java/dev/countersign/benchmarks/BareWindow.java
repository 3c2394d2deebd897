package dev.countersign.benchmarks;

import atlantafx.base.theme.PrimerLight;
import java.time.Duration;
import javafx.application.Application;
import javafx.application.Platform;
import javafx.scene.Parent;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;
import javafx.stage.Stage;

/** The baseline: a themed window of the same size as the product's, with three controls. */
final class BareWindow {
  private BareWindow() {}

  /** With any argument, exits after 3 seconds so that the JVM writes its AOT cache. */
  static void main(String[] arguments) throws InterruptedException {
    Platform.startup(
        () -> showWindow(new VBox(new Label("Task"), new TextField(), new Button("Send"))));
    if (arguments.length > 0) {
      Thread.sleep(Duration.ofSeconds(3));
      System.exit(0);
    }
  }

  static Scene showWindow(Parent content) {
    Application.setUserAgentStylesheet(new PrimerLight().getUserAgentStylesheet());
    var stage = new Stage();
    stage.setScene(new Scene(content, 1360, 840));
    stage.show();
    return stage.getScene();
  }
}
