package dev.countersign.ui.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskEvent;
import dev.countersign.ui.WindowFixture;
import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import javafx.collections.FXCollections;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.layout.Region;
import javafx.scene.text.Text;
import javafx.stage.Stage;
import org.junit.jupiter.api.Test;
import org.testfx.api.FxToolkit;
import org.testfx.util.WaitForAsyncUtils;

class ConversationRendererTest extends WindowFixture {
  ConversationRendererTest() throws IOException {}

  @Test
  void twoThousandStepsHaveNodesOnlyForVisibleLinesAndRetainTheSelection() throws Exception {
    FxToolkit.registerPrimaryStage();
    stage = FxToolkit.registerStage(Stage::new);
    var timeline = new TimelineViewModel();
    var view = WaitForAsyncUtils.asyncFx(RichTextView::new).get();
    robot.interact(() -> {
      stage.setScene(new Scene(view.createScrollPane(), 500, 400));
      stage.show();
      new ConversationRenderer(
              timeline,
              FXCollections.observableArrayList(),
              view,
              _ -> {},
              _ -> {},
              _ -> {},
              _ -> new Region())
          .bindTimeline();
      for (int step = 1; step <= 2000; step++) {
        timeline.handleEvent(new TaskEvent.Step(step, "edit", "File" + step + ".java"));
        timeline.handleEvent(new TaskEvent.Result(step, TaskEvent.Status.DONE, "+1 -0"));
      }
    });
    waitForText("File2000.java");
    robot.interact(() -> {
      view.selectRange(0, 6, 0, 16);
      timeline.addNotice("The end.");
    });
    waitUntil(
        "a node for the last line",
        () ->
            robot
                .lookup(
                    (Node node) -> node instanceof Text text && text.getText().equals("The end."))
                .tryQuery()
                .isPresent());
    assertThat(view.getSelectedText()).isEqualTo("File1.java");
    assertThat(robot.lookup(".paragraph-text").queryAll()).hasSizeBetween(10, 100);
  }
}
