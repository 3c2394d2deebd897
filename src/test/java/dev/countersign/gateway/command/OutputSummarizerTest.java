package dev.countersign.gateway.command;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutputSummarizerTest {
  private static final String NOISE =
      IntStream.range(0, 3000)
          .mapToObj(number -> "[INFO] Compiling module " + number + "\n")
          .collect(joining());

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[ERROR] /src/Account.java:[12,5] cannot find symbol",
        "[ERROR] AccountTest.refuses -- Time elapsed: 0.1 s <<< FAILURE!",
        "Caused by: java.net.ConnectException: refused",
        "E       assert 1 == 2",
        "src/a.ts(3,1): error TS2304: Cannot find name",
        "error[E0425]: cannot find value",
        "--- FAIL: TestTotal (0.00s)"
      })
  void keepsAFailureLineFromTheMiddle(String line) {
    String digest = digestOutput(NOISE + line + "\n  its detail\n" + NOISE + "BUILD ENDED\n");
    assertThat(digest)
        .contains(line, "its detail", "[lines 6 to 3000 left out]")
        .endsWith("BUILD ENDED\n")
        .hasSizeLessThan(7_000);
  }

  private static String digestOutput(String output, String... workspaceFiles) {
    List<String> lines = output.lines().toList();
    return OutputSummarizer.of(
        lines, new StackFrames(lines).rankProjectFrames(List.of(workspaceFiles)));
  }

  private static String repeatFrame(String format, int count) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(joining());
  }

  /** The trace's start, a library frame, the project's frame, and the trace's end. */
  static Stream<Arguments> provideTraces() {
    return Stream.of(
        arguments(
            "java.lang.IllegalStateException: empty\n",
            "\tat java.base/java.util.Layer.call(Layer.java:%d)\n",
            "\tat app//shop.Till$Row.lambda$total$0(Till.java:88) ~[classes/:na]\n",
            ""),
        arguments(
            "Traceback (most recent call last):\n",
            "  File \"/w/.venv/lib/python3.15/site-packages/orm/q.py\", line %d, in run\n    run()\n",
            "  File \"/w/shop/till.py\", line 88, in total\n    return rows[key]\n",
            "KeyError: 'a'\n"),
        arguments(
            "TypeError: rows is not iterable\n",
            "    at Layer.call (/w/node_modules/express/layer.js:%d:5)\n",
            "    at async total (file:///w/my shop/till.mjs:88:3)\n",
            "    at process.tick (node:internal/process/task_queues:95:5)\n"),
        arguments(
            "panic: index out of range\n\ngoroutine 7 [running]:\n",
            "testing.tRunner.func1()\n\t/usr/local/go/src/testing/testing.go:%d +0x1d\n",
            "shop.Total(...)\n\t/w/internal/shop/till.go:88\n",
            ""),
        arguments(
            "thread 'main' panicked at library/core/src/option.rs:1:1:\nstack backtrace:\n",
            "   1: core::panicking::panic\n      at /rustc/4d9/library/core/src/panicking.rs:%d:5\n",
            "  41: shop::till::total\n      at ./src/till.rs:88:9\n",
            ""));
  }

  @ParameterizedTest
  @MethodSource("provideTraces")
  void keepsTheProjectFrameBetweenLibraryFrames(
      String header, String libraryFrame, String projectFrame, String footer) {
    String libraryFrames = repeatFrame(libraryFrame, 60);
    assertThat(
            digestOutput(
                NOISE + header + libraryFrames + projectFrame + libraryFrames + footer + NOISE))
        .contains(projectFrame)
        .doesNotContain(libraryFrame.formatted(30))
        .hasSizeLessThan(7_000);
  }

  @Test
  void keepsThePythonExceptionThatFollowsItsFrames() {
    String trace =
        """
          File "/w/till.py", line 2, in total
            find(key)
            ~~~~^^^^^
        shop.NotFound: pear
        """;
    assertThat(digestOutput(NOISE + trace + NOISE)).contains("till.py", "shop.NotFound: pear");
  }

  @Test
  void prefersWorkspaceFramesWhateverTheirPackage() {
    String frame = "\tat org.springframework.samples.Owner.getPet(Owner.java:88)\n";
    String unknownFrames = repeatFrame("\tat com.acme.orm.Layer.call(Layer.java:%d)\n", 200);
    assertThat(
            digestOutput(
                NOISE + "java.lang.Error\n" + unknownFrames + frame + NOISE,
                "src/main/java/org/springframework/samples/Owner.java"))
        .contains(frame);
  }

  @Test
  void aDeepTraceDoesNotDisplaceTheFrameOfItsCause() {
    String frame = "\tat shop.Disk.write(Disk.java:7)\n";
    assertThat(
            digestOutput(
                NOISE
                    + "java.lang.Error\n"
                    + repeatFrame("\tat shop.Till.total(Till.java:%d)\n", 500)
                    + "Caused by: java.io.IOException\n"
                    + repeatFrame("\tat java.io.Layer.call(Layer.java:%d)\n", 9)
                    + frame
                    + NOISE))
        .contains(frame)
        .hasSizeLessThan(7_000);
  }

  @Test
  void keepsWorkspaceFramesOfAPrintedLog() throws Exception {
    String frame = "\tat org.apache.shop.Till.total(Till.java:88)\n";
    try (var environment = new TestEnvironment()) {
      environment.initRepository(
          "", "src/org/apache/shop/Till.java", "", "test.txt", NOISE + frame + NOISE);
      assertThat(
              environment
                  .runTask(DENY_ALL, callRunCommand("cat test.txt"))
                  .getToolResults()
                  .getFirst())
          .contains(frame);
    }
  }

  @Test
  void manyErrorsDoNotDisplaceTheCause() {
    assertThat(
            digestOutput(NOISE.replace("INFO", "ERROR") + "Caused by: the disk is full\n" + NOISE))
        .contains("the disk is full")
        .hasSizeLessThan(7_000);
  }

  @Test
  void theModelCanReadTheOmittedLines() throws Exception {
    try (var environment = new TestEnvironment()) {
      environment.initRepository(
          "", "build.sh", "seq -f 'line %g' 9000; echo 'error: broken'; seq 9000; exit 1\n");
      var model = new AtomicReference<FakeModel>();
      model.set(
          new FakeModel(
              callRunCommand("sh build.sh"),
              () -> {
                Matcher log =
                    Pattern.compile("/tmp/output-\\d+\\.log")
                        .matcher(model.get().requests.getLast().toString());
                assertThat(log.find()).isTrue();
                return callTool(
                        "read_file", "path", log.group(), "from_line", "4500", "to_line", "4500")
                    .createReply();
              }));
      try (AgentSession session =
          environment.getSessionService().startSession(AgentFactory.of(model.get()), "Go.")) {
        List<String> results =
            new TaskRunRecorder(model.get(), DENY_ALL)
                .runTask(session, Optional.of("Go."))
                .getToolResults();
        assertThat(results.getFirst())
            .contains("error: broken", "exit code 1")
            .doesNotContain("line 4500");
        assertThat(results.getLast()).startsWith("line 4500\n");
      }
    }
  }
}
