package dev.countersign.ui.work;

import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichSpan;
import dev.countersign.ui.text.RichTextView;
import dev.countersign.ui.text.TerminalRenderer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import javafx.application.Platform;
import javafx.collections.ObservableList;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.BorderPane;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** Displays the live output of the selected command. A new command is selected as it starts. */
final class ConsoleController {
  private static final int MAX_LINE_COUNT = 10_000;

  private final WorkViewModel viewModel;
  private final RichTextView outputView = new RichTextView();
  private final List<RichLine> lines = new ArrayList<>();
  private final ThrottledAction update = new ThrottledAction(100, this::updateOutput);
  private final ThrottledAction timerUpdate = new ThrottledAction(1000, update::requestRun);
  private TerminalRenderer renderer = new TerminalRenderer();
  private long renderedLength;
  private int matchIndex = -1;

  @FXML private BorderPane root;
  @FXML private ComboBox<StepItem> commandBox;
  @FXML private Label statusLabel;
  @FXML private TextField searchField;
  @FXML private Label matchLabel;
  @FXML private Button stopButton;

  ConsoleController(WorkViewModel viewModel) {
    this.viewModel = viewModel;
  }

  @FXML
  void initialize() {
    outputView.setPlaceholder(FxmlViews.createLabel(UiMessages.get("console.noOutput"), "muted"));
    outputView.setId("consoleOutput");
    outputView.setAccessibleText(UiMessages.get("console.title"));
    root.setCenter(outputView.createScrollPane());
    ObservableList<StepItem> commands = viewModel.getTimeline().getCommands();
    commandBox.setItems(commands);
    ControlFactory.setItemFormatter(
        commandBox,
        step ->
            (step.verb.equals("run") ? "" : step.verb + ": ")
                + ControlFactory.abbreviateToFirstLine(step.subject));
    commands.subscribe(() -> Platform.runLater(commandBox.getSelectionModel()::selectLast));
    commandBox.getSelectionModel().selectLast();
    commandBox
        .valueProperty()
        .subscribe(_ -> {
          lines.clear();
          renderer = new TerminalRenderer();
          renderedLength = 0;
          matchIndex = -1;
          outputView.followEnd();
          update.requestRun();
        });
    viewModel.getTimeline().addUpdateListener(_ -> update.requestRun());
    root.sceneProperty().subscribe(_ -> update.requestRun());
    stopButton.setOnAction(_ ->
        Objects.<Runnable>requireNonNullElse(commandBox.getValue().stopAction, viewModel::stop)
            .run());
    searchField
        .textProperty()
        .subscribe((_, _) -> {
          matchIndex = -1;
          findMatch(1);
        });
    ControlFactory.addKeyHandler(root, "Shortcut+F", searchField::requestFocus);
    ControlFactory.addKeyHandler(searchField, "Enter", () -> findMatch(1));
    ControlFactory.addKeyHandler(searchField, "Shift+Enter", () -> findMatch(-1));
  }

  void selectCommand(StepItem step) {
    commandBox.setValue(step);
  }

  private void updateOutput() {
    if (root.getScene() == null) {
      return;
    }
    StepItem step = commandBox.getValue();
    boolean running = step != null && step.result == null;
    stopButton.setDisable(!running);
    statusLabel.setText(
        step == null
            ? ""
            : step.formatElapsedTime()
                + "  "
                + (step.result == null
                    ? TaskState.RUNNING.getLabel()
                    : StringUtils.abbreviate(
                        ControlFactory.abbreviateToFirstLine(step.result.detail()), 24)));
    if (step != null) {
      String text = step.getOutputFrom(renderedLength);
      int end = running ? text.lastIndexOf('\n') + 1 : text.length();
      renderedLength = step.getOutputLength() - (text.length() - end);
      lines.addAll(renderer.renderOutput(text.substring(0, end)));
    }
    if (lines.size() > MAX_LINE_COUNT) {
      lines.subList(0, lines.size() - MAX_LINE_COUNT / 2).clear();
      lines.addFirst(
          RichLine.of(
              "terminal-line", List.of(RichSpan.of(UiMessages.get("console.truncated"), "dim"))));
    }
    outputView.setLines(lines);
    if (running) {
      timerUpdate.requestRun();
    }
  }

  private void findMatch(int direction) {
    String searchTerm = searchField.getText();
    if (searchTerm.isEmpty()) {
      matchLabel.setText("");
      outputView.followEnd();
      return;
    }
    List<RichLine> visibleLines = outputView.getLines();
    int[] matches =
        IntStream.range(0, visibleLines.size())
            .filter(index -> Strings.CI.contains(visibleLines.get(index).getText(), searchTerm))
            .toArray();
    matchIndex = matches.length == 0 ? -1 : Math.floorMod(matchIndex + direction, matches.length);
    matchLabel.setText(UiMessages.get("console.matches", matchIndex + 1, matches.length));
    if (matchIndex >= 0) {
      int column = Strings.CI.indexOf(visibleLines.get(matches[matchIndex]).getText(), searchTerm);
      outputView.revealRange(matches[matchIndex], column, column + searchTerm.length());
    }
  }
}
