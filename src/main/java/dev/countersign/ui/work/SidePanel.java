package dev.countersign.ui.work;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.WorkspaceQueries;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.review.ReviewController;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichTextView;
import dev.countersign.ui.text.SyntaxHighlighting;
import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.scene.Parent;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Pane;
import org.apache.commons.lang3.StringUtils;

/** The right side of the Work screen: the card above the tabs for changes, console and file. */
final class SidePanel {
  final BooleanProperty consoleOpen = new SimpleBooleanProperty();
  final BooleanBinding visible;
  final Parent root;

  private final WorkViewModel viewModel;
  private final ConsoleController console;
  private final Tab consoleTab = new Tab(UiMessages.get("console.title"));
  private final Tab stepsTab = new Tab(UiMessages.get("steps.title"));
  private final Tab fileTab = new Tab();
  private final TabPane tabPane = new TabPane();
  private final BackgroundTask fileTask = new BackgroundTask();

  SidePanel(WorkViewModel viewModel, DialogHost dialogHost, LayoutState layout, Pane evidencePane) {
    this.viewModel = viewModel;
    console = new ConsoleController(viewModel);
    consoleTab.setContent(FxmlViews.load("console.fxml", console));
    consoleTab.setClosable(false);
    consoleTab.setId("consoleTab");
    tabPane.getTabs().add(consoleTab);
    bindStepsTab(layout);
    root =
        ReviewController.load(
            viewModel.getReview(),
            viewModel.getCardPresenter(),
            dialogHost,
            viewModel,
            new ReviewController.Containers(tabPane, evidencePane, layout, this::showFile));
    visible =
        viewModel
            .getReview()
            .createHasContentBinding()
            .or(consoleOpen)
            .or(viewModel.checkpoints.open)
            .or(fileTab.tabPaneProperty().isNotNull());
    consoleOpen.subscribe((_, open) ->
        tabPane.getSelectionModel().select(open ? consoleTab : tabPane.getTabs().getFirst()));
    fileTask
        .errorMessageProperty()
        .subscribe(message -> {
          if (!message.isEmpty()) {
            viewModel.showNotice(message);
          }
        });
  }

  private void bindStepsTab(LayoutState layout) {
    StepsViewModel steps = viewModel.checkpoints;
    stepsTab.setId("stepsTab");
    stepsTab.setClosable(false);
    // The content is loaded on first use, to shorten startup.
    stepsTab.setOnSelectionChanged(_ -> {
      if (stepsTab.getContent() == null) {
        stepsTab.setContent(FxmlViews.load("steps.fxml", new StepsController(steps, layout)));
      }
    });
    tabPane.getTabs().add(stepsTab);
    steps.open.subscribe((_, open) ->
        tabPane.getSelectionModel().select(open ? stepsTab : tabPane.getTabs().getFirst()));
    viewModel
        .getReview()
        .getHunkSteps()
        .setOpenHandler(step -> {
          steps.selectStep(step);
          tabPane.getSelectionModel().select(stepsTab);
        });
  }

  void showCommand(StepItem step) {
    console.selectCommand(step);
    consoleOpen.set(true);
    tabPane.getSelectionModel().select(consoleTab);
  }

  /** Opens a changed file in the diff, and any other workspace file in a read-only tab. */
  void showFile(FileReference reference) {
    if (viewModel.getReview().revealFile(reference)) {
      tabPane.getSelectionModel().selectFirst();
      return;
    }
    var queries = new WorkspaceQueries(viewModel.getWorkspace());
    fileTask.run(
        () -> {
          String path =
              reference
                  .resolvePath(queries.listFiles().stream())
                  .orElseThrow(() ->
                      new UsageException(UiMessages.get("conversation.noFile", reference.path())));
          return Map.entry(path, queries.readText(path).lines().toList());
        },
        file -> showFileLines(file.getKey(), file.getValue(), reference.lineNumber()));
  }

  private void showFileLines(String path, List<String> lines, int lineNumber) {
    var highlighting = new SyntaxHighlighting(path, lines, line -> line);
    var view = new RichTextView();
    view.setId("fileView");
    view.setAccessibleText(path);
    view.setLines(
        IntStream.range(0, lines.size())
            .mapToObj(index ->
                new RichLine(
                    "terminal-line",
                    2,
                    Integer.toString(index + 1),
                    null,
                    highlighting.createSpans(
                        index + 1,
                        StringUtils.abbreviate(
                            lines.get(index), SyntaxHighlighting.MAX_LINE_LENGTH))))
            .toList());
    fileTab.setText(TextSanitizer.sanitizeLine(RelativePaths.getFileName(path)));
    fileTab.setTooltip(new Tooltip(TextSanitizer.sanitizeLine(path)));
    fileTab.setContent(view.createScrollPane());
    if (fileTab.getTabPane() == null) {
      tabPane.getTabs().add(fileTab);
    }
    tabPane.getSelectionModel().select(fileTab);
    int lineIndex = Math.max(0, Math.min(lineNumber, lines.size()) - 1);
    view.revealRange(lineIndex, 0, lineNumber == 0 ? 0 : view.getParagraphLength(lineIndex));
  }
}
