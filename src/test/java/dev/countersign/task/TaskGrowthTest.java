package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.ResourceUsage.measureOperation;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ResourceUsage;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The work of a task grows no faster than its input. */
class TaskGrowthTest {
  private static final int LARGE_FILE_BYTES = 24 << 20;

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  TaskGrowthTest() throws IOException {}

  private ResourceUsage measurePublish(FakeModel.ResponseStep step) throws Exception {
    return measureOperation(() ->
        assertThat(environment.runTask(ALLOW_ALL, step).getOutcome())
            .isEqualTo(TaskOutcome.PUBLISHED));
  }

  @Test
  void aLargeFileIsPublishedAndDeletedInFewPassesAndConstantMemory() throws Exception {
    environment.initRepository("limits: {max_file_kb: 100000}\n");
    measurePublish(callRunCommand("head -c 1 /dev/zero > dump.bin"));
    ResourceUsage smallDeletion = measurePublish(callDeleteFile("dump.bin"));
    ResourceUsage smallPublish = measurePublish(callRunCommand("head -c 1 /dev/zero > small.bin"));

    ResourceUsage publish =
        measurePublish(callRunCommand("head -c " + LARGE_FILE_BYTES + " /dev/zero > dump.bin"));
    // The marker scans allocate short-lived chunks, so only the deletion bounds its allocation.
    assertThat(publish.readBytes() - smallPublish.readBytes()).isLessThan(8L * LARGE_FILE_BYTES);

    ResourceUsage deletion = measurePublish(callDeleteFile("dump.bin"));
    assertThat(deletion.readBytes() - smallDeletion.readBytes()).isLessThan(6L * LARGE_FILE_BYTES);
    assertThat(deletion.allocatedBytes() - smallDeletion.allocatedBytes())
        .isLessThan(LARGE_FILE_BYTES / 2);

    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
    assertThat(environment.workspaceRoot.resolve("dump.bin")).hasSize(LARGE_FILE_BYTES);
  }

  /** Each of a path's ancestors is itself a path, so the work is quadratic in bytes at best. */
  @Test
  void doublingThePathDepthAtMostQuadruplesTheWork() throws Exception {
    environment.initRepository("");
    measurePublish(callWriteFile("warm/up.txt", "x"));
    long shallow = measurePublish(callWriteFile("a/".repeat(150) + "f.txt", "x")).allocatedBytes();
    long deep = measurePublish(callWriteFile("b/".repeat(300) + "f.txt", "x")).allocatedBytes();
    assertThat(deep).isLessThan(4 * shallow);
  }

  @Test
  void stateWritesRetainTheUsersVersionAndFewOfTheAgents() throws Exception {
    String path = ".countersign/state/log.md";
    environment.initRepository("").writeFile(path, "the user's notes");
    environment.runTask(
        ALLOW_ALL,
        IntStream.range(0, 20)
            .mapToObj(step -> callWriteFile(path, "version " + step + "\n" + "x".repeat(10_000)))
            .toArray(FakeModel.ResponseStep[]::new));
    assertThat(environment.readFile(path)).startsWith("version 19");
    var journals = environment.dataDirectory.resolve("journals").toFile();
    assertThat(FileUtils.sizeOfDirectory(journals)).isLessThan(60_000);
    assertThat(FileUtils.listFiles(journals, null, true))
        .map(file -> Files.readString(file.toPath()).lines().findFirst().orElse(""))
        .contains("the user's notes", "version 14", "version 18");
  }
}
