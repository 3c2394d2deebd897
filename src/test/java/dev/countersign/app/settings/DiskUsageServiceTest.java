package dev.countersign.app.settings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.settings.DiskUsageService.Category;
import dev.countersign.platform.DataDirectory;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DiskUsageServiceTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final DiskUsageService service = environment.getApp().createDiskUsageService();
  private final DataDirectory data = service.data();

  DiskUsageServiceTest() throws IOException {}

  @Test
  void onlyOldJournalsAndConversationsAreDeletedAndTheLastPublishCanBeUndone() throws Exception {
    environment.initRepository("");
    for (String name : List.of("a.txt", "b.txt", "c.txt")) {
      environment.runTask(TaskRunRecorder.ALLOW_ALL, FakeModel.callWriteFile(name, name));
    }
    Path journals = FileTrees.listEntries(data.getJournalsDirectory()).getFirst();
    assertThat(service.measureUsage().get(Category.JOURNALS).removableBytes()).isZero();
    service.deleteRemovable(Category.CONVERSATIONS);
    List<Path> conversations = listConversations();
    assertThat(conversations).hasSize(3);

    setExpired(
        List.of(
            journals.resolve("1"),
            journals.resolve("2"),
            journals.resolve("3"),
            conversations.getFirst(),
            Files.createDirectories(data.getPastedImagesDirectory())));
    DiskUsageService.Usage before = service.measureUsage().get(Category.JOURNALS);
    service.deleteRemovable(Category.JOURNALS);
    service.deleteRemovable(Category.CONVERSATIONS);

    assertThat(FileTrees.listEntries(journals))
        .filteredOn(Files::isDirectory)
        .containsExactly(journals.resolve("3"));
    assertThat(data.getPastedImagesDirectory()).isDirectory();
    assertThat(service.measureUsage().get(Category.JOURNALS))
        .isEqualTo(new DiskUsageService.Usage(before.totalBytes() - before.removableBytes(), 0));
    assertThat(listConversations()).isEqualTo(conversations.subList(1, 3));
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
    assertThat(environment.readFile("c.txt")).isNull();
  }

  @Test
  void runningTaskAndHistorySurviveEveryCleanUp() throws Exception {
    environment.initRepository("");
    TaskRunRecorder run =
        environment.runTask(
            card -> {
              List<Path> caches = FileTrees.listEntries(data.getCachesDirectory());
              List<Path> conversations = listConversations();
              setExpired(conversations);
              for (Category category : Category.values()) {
                service.deleteRemovable(category);
              }
              assertThat(FileTrees.listEntries(data.getCachesDirectory()))
                  .isNotEmpty()
                  .isEqualTo(caches);
              assertThat(listConversations()).isNotEmpty().isEqualTo(conversations);
              return TaskRunRecorder.ONCE;
            },
            FakeModel.callRunCommand("echo a > a.txt"));

    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(environment.readFile("a.txt")).isEqualTo("a\n");
    assertThat(
            environment.getApp().getHistoryQueries().findLatestTaskEntry(environment.workspaceRoot))
        .isPresent();
    service.deleteRemovable(Category.CACHES);
    assertThat(data.getCachesDirectory()).isEmptyDirectory();
  }

  @Test
  void keptAndDiscardedStagesAreDeletedSeparately() throws Exception {
    environment.initRepository("");
    environment.runTask(TaskRunRecorder.DENY_ALL, FakeModel.callWriteFile("a.txt", "a"));
    AgentSessionService sessions = environment.getSessionService();
    sessions.discardStage(sessions.listRetainedStages().getFirst());
    environment.runTask(TaskRunRecorder.DENY_ALL, FakeModel.callWriteFile("b.txt", "b"));
    String keptTask = sessions.listRetainedStages().getFirst().id();

    service.deleteRemovable(Category.DISCARDED_STAGES);
    assertThat(sessions.listRetainedStages())
        .extracting(StageStore.StageSummary::id)
        .containsExactly(keptTask);
    service.deleteRemovable(Category.KEPT_STAGES);
    assertThat(sessions.listRetainedStages()).isEmpty();
    assertThat(environment.getApp().getHistoryQueries().getTaskHistory(keptTask).task().outcome())
        .isEqualTo("discarded");
  }

  private List<Path> listConversations() throws IOException {
    return FileTrees.listEntries(data.getConversationsDirectory()).stream()
        .filter(Files::isRegularFile)
        .toList();
  }

  private static void setExpired(List<Path> paths) throws IOException {
    for (Path path : paths) {
      Files.setLastModifiedTime(
          path, FileTime.from(Instant.now().minus(DiskUsageService.RETENTION.plusDays(1))));
    }
  }
}
