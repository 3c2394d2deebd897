package dev.countersign.gateway;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class BackgroundCommandTest {
  @AutoClose
  private final TestEnvironment environment =
      new TestEnvironment()
          .initRepository(
              "",
              "server.pl",
              """
              use IO::Socket::INET;
              open(my $log, ">", "server.log");
              my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:18123", Listen => 5, ReuseAddr => 1);
              while (my $client = $listener->accept) {
                while (<$client>) { last if /^\\r$/ }
                print STDERR "request received\\n";
                print $client "HTTP/1.0 200 OK\\r\\n\\r\\nfiles: ", join(",", glob("*.txt"));
              }
              """,
              "a.txt",
              "a\n");

  BackgroundCommandTest() throws Exception {}

  private static FakeModel.ResponseStep startCommand(String command) {
    return callTool("run_command", "command", command, "background", "true");
  }

  @Test
  void aServerHasAStableViewAndEndsWithTheTask() throws Exception {
    String marker = environment.tempDirectory.getFileName().toString();
    FakeModel.ResponseStep request =
        callRunCommand("curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:18123");
    TaskRunRecorder run =
        environment.runTask(
            TaskRunRecorder.PUBLISH_ONLY,
            startCommand("perl server.pl " + marker),
            callWriteFile("b.txt", "b\n"),
            request,
            callTool("read_output", "id", "bg1"),
            callTool("stop_command", "id", "bg1"),
            startCommand("perl server.pl " + marker),
            request);

    List<String> results = run.getToolResults();
    assertThat(run.getActionCards()).as("%s", results).isEmpty();
    assertThat(results.get(0)).contains("[bg1: running]", "is discarded");
    assertThat(results.get(1)).contains("bg1: Its copy of the files is out of date");
    assertThat(results.get(2)).contains("files: a.txt\n");
    assertThat(results.get(3)).contains("request received");
    assertThat(results.get(4)).isEqualTo("[bg1: stopped]");
    assertThat(results.get(6)).contains("files: a.txt,b.txt\n");
    assertThat(environment.readFile("b.txt")).isEqualTo("b\n");
    assertThat(environment.readFile("server.log")).isNull();
    assertThat(ProcessHandle.allProcesses().map(process -> process.info().commandLine().orElse("")))
        .noneMatch(commandLine -> commandLine.endsWith("server.pl " + marker));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void downloadsAreSharedWithCommands(boolean hostHasCache) throws Exception {
    if (hostHasCache) {
      environment.writeFile("../home/.m2/repository/host.jar", "");
    }
    environment.writeFile(
        "build.sh",
        "cd ~/.m2/repository; touch $1.jar; echo cached: $(ls | grep -v host); sleep $2");
    TaskRunRecorder run =
        environment.runTask(
            TaskRunRecorder.PUBLISH_ONLY,
            callRunCommand("sh build.sh a 0"),
            startCommand("sh build.sh b 600"),
            callRunCommand("sh build.sh c 0"),
            callTool("stop_command", "id", "bg1"),
            callRunCommand("sh build.sh d 0"));

    List<String> results = run.getToolResults();
    assertThat(results.get(1) + results.get(3)).contains("cached: a.jar b.jar\n");
    assertThat(results.get(2)).contains("cached: a.jar c.jar\n");
    assertThat(results.get(4)).contains("cached: a.jar b.jar c.jar d.jar\n");
  }

  @Test
  void aSecretInColoredOutputIsMasked() throws Exception {
    environment.writeFile(
        "log.sh", "printf '\\033[36mpassword\\033[0m=\\033[35m%s%s\\033[0m\\n' q7Vz91 LkP3xw8R");
    TaskRunRecorder run =
        environment.runTask(
            TaskRunRecorder.PUBLISH_ONLY,
            startCommand("sh log.sh"),
            callTool("read_output", "id", "bg1"));

    assertThat(String.join("", run.getToolResults()))
        .doesNotContain("q7Vz91LkP3xw8R")
        .contains("password=[masked-secret:");
  }

  @Test
  void reportsTheExitCodeAndInvalidCalls() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            TaskRunRecorder.PUBLISH_ONLY,
            startCommand("exit 3"),
            callTool("read_output", "id", "bg1"),
            callTool("read_output", "id", "bg7"),
            startCommand("cat .env"));

    assertThat(run.getActionCards()).isEmpty();
    assertThat(run.getToolResults().get(1)).contains("[bg1: exit code 3]");
    assertThat(run.getToolResults().get(2)).contains("id=\"bg7\"", "[bg1]");
    assertThat(run.getToolResults().get(3)).contains("background=true cannot");
  }
}
