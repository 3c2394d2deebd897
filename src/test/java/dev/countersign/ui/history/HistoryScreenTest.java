package dev.countersign.ui.history;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.HistoryEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.store.Database;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.ui.KeyboardWindowFixture;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import javafx.scene.control.ProgressBar;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class HistoryScreenTest extends KeyboardWindowFixture {
  HistoryScreenTest() throws IOException {}

  @Test
  void pastTaskIsFoundOpenedAndExportedByKeyboard() throws Exception {
    testEnvironment
        .initRepository(
            "scope: {deny: [infra/**]}\nbudget: {daily_eur_cap: 1, prices: {fake: {input: 10, output: 0}}}",
            "a.txt",
            "old\n",
            "b.txt",
            "b\n")
        .runTask(
            TaskRunRecorder.ALLOW_ALL,
            callEditFile("a.txt", "old", "ne\u202Ew"),
            callWriteFile("infra/x", ""),
            callDeleteFile("b.txt"));
    testEnvironment.writeFile("constraints.yaml", "budget: {daily_eur_cap: 0.5}");
    testEnvironment.trustWorkspace();
    openWindow();
    clickControl("#historyToggle");
    waitForText("refused by scope.deny");
    waitForText("Allowed once by a script");
    assertControlsHaveAccessibleNames();
    focusWithTab("#stepList");
    robot.type(KeyCode.HOME, KeyCode.ENTER);
    waitForText("#3  task");
    robot.type(KeyCode.ENTER);
    waitUntilTextHidden("#3  task");
    clickControl("#changesToggle");
    waitForText("ne<U+202E>w");
    clickControl("#taskPolicyToggle");
    waitForText("scope: {deny: [infra/**]}");

    pressButton("#reportButton");
    enterText("#exportFileField", "evidence.md");
    assertControlsHaveAccessibleNames();
    pressButton("#saveExportButton");
    waitForText("Saved ");
    assertThat(testEnvironment.homeDirectory.resolve("evidence.md"))
        .content()
        .contains("`b.txt (deleted)`");
    pressButton("#saveExportButton");
    waitForText("exists already");
    robot.type(KeyCode.ESCAPE);

    clickControl("#eventsToggle");
    selectItem("#decisionComboBox", 3);
    waitForText("deny, rule");
    waitUntilTextHidden("published: ");
    assertControlsHaveAccessibleNames();
    pressButton("#exportButton");
    clickControl("#csvOption");
    enterText("#exportFileField", "denied.csv");
    pressButton("#saveExportButton");
    waitForText("Saved ");
    assertThat(testEnvironment.homeDirectory.resolve("denied.csv"))
        .content()
        .hasLineCount(2)
        .contains("infra/x");
    assertThat(FileTrees.getMode(testEnvironment.homeDirectory.resolve("denied.csv")))
        .isEqualTo(0600);
    pressButton("#closeExportButton");
    focusWithTab("#entryTable");
    robot.type(KeyCode.ENTER);
    waitForText("Rules then in force");
    enterText("#historySearch", "zebra");
    waitForText("Nothing matches");

    clickControl("#spendToggle");
    selectItem("#filterWorkspace", 1);
    waitForText("0.50 EUR");
    waitForText("8%");
    assertControlsHaveAccessibleNames();
  }

  @Test
  void longHistoryIsPagedAndFirstInvalidEntryIsShown() throws Exception {
    testEnvironment.initRepository("");
    HistoryWriter recorder =
        testEnvironment.getApp().getHistoryStore().createWriter(testEnvironment.workspaceRoot);
    IntStream.range(3, 260)
        .forEach(number ->
            recorder.record(
                new HistoryEvent.Unknown(
                    "novel",
                    "number " + number,
                    Json.createObject().put("someField", "value " + number))));
    openWindow();
    clickControl("#historyToggle");
    waitForText("No task has run yet");
    clickControl("#spendToggle");
    waitForText("No model was called");
    clickControl("#eventsToggle");
    waitForText("value 259");
    focusWithTab("#entryTable");
    robot.type(KeyCode.END);
    waitUntil(
        "a second page",
        () -> robot.lookup("#entryTable").queryTableView().getItems().size() == 200);
    pressButton("#verifyButton");
    waitForText("The chain is valid: 259 entries.");
    try (var database =
        new Database(testEnvironment.dataDirectory.resolve("database/countersign.db"))) {
      database.update("UPDATE history SET details = '{torn', at = 'never' WHERE seq = 20");
      pressButton("#verifyButton");
      waitForText("entry 20 was altered");
      pressButton("#showInvalidEntryButton");
      waitForText("{torn");
      database.update("DROP TABLE history_indexed");
      pressButton("#refreshButton");
      waitForText("no such table");
    }
  }

  @Test
  void exportShowsProgressAndLeavesNoFileWhenCancelled() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    var task = new CancellableTask();
    var finished = new CountDownLatch(1);
    robot.interact(() -> {
      var progressPane = new ProgressPane();
      progressPane.addTask(task, "Writing");
      stage.getScene().setRoot(progressPane);
      task.run(
          progress -> {
            try {
              return HistoryQueryService.writeNewFile(
                  testEnvironment.homeDirectory.resolve("all.csv"),
                  _ -> {
                    while (true) {
                      progress.reportProgress(1, 4);
                      LockSupport.parkNanos(1_000_000);
                    }
                  });
            } finally {
              finished.countDown();
            }
          },
          _ -> {});
    });
    waitUntil(
        "progress",
        () -> robot.lookup(".progress-bar").queryAs(ProgressBar.class).getProgress() == 0.25);
    pressButton(".cancel-task");
    finished.await();
    waitUntil("idleness", () -> !task.busyProperty().get());
    assertThat(callOnUiThread(task.errorMessageProperty()::get)).isEmpty();
    assertThat(FileTrees.listEntries(testEnvironment.homeDirectory)).isEmpty();
  }
}
