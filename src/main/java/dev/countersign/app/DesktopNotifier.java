package dev.countersign.app;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends desktop notifications through notify-send or osascript, if either is installed. */
public record DesktopNotifier(HostEnvironment host) {
  private static final Logger LOGGER = LoggerFactory.getLogger(DesktopNotifier.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /**
   * Sends only {@code title}, which is plain text on every platform; a body may be parsed as
   * markup.
   */
  public void showNotification(String title) {
    try {
      runNotifier(title);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IOException e) {
      // The window or the terminal displays the same information.
      LOGGER.debug("Sending a desktop notification failed", e);
    }
  }

  private void runNotifier(String title) throws IOException, InterruptedException {
    var processRunner = new HostProcessRunner(host, host.data());
    for (List<String> commandLine :
        List.of(
            List.of("notify-send", "--app-name=Countersign", "--icon=countersign", "--", title),
            List.of(
                "osascript",
                "-e",
                "on run argv\ndisplay notification (item 1 of argv) with title \"Countersign\"\nend run",
                "--",
                title))) {
      Optional<Path> program = host.findProgram(commandLine.getFirst(), host.data());
      if (program.isPresent()) {
        processRunner.runProgram(
            program.get(),
            commandLine.subList(1, commandLine.size()),
            Map.of(),
            new CommandWatchdog(TIMEOUT, _ -> {}));
        return;
      }
    }
  }

  /** Creates a notifier for use when the data directory cannot be opened. */
  public static DesktopNotifier createWithoutDataDirectory(Map<String, String> environment) {
    Path temporaryDirectory = Path.of(System.getProperty("java.io.tmpdir"));
    return new DesktopNotifier(
        new HostEnvironment(temporaryDirectory, temporaryDirectory, environment));
  }
}
