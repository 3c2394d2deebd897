package dev.countersign;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.HookClient;
import dev.countersign.app.LibraryPreloader;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.cli.CliContext;
import dev.countersign.cli.MainCommand;
import dev.countersign.logging.ApplicationLog;
import dev.countersign.ui.JavaFxRuntime;
import dev.countersign.ui.MainWindow;
import java.io.BufferedReader;
import java.io.Console;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.Optional;

/**
 * Entry point. Answers a hook call, or runs the command line, which loads JavaFX only to open the
 * window.
 */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws InterruptedException {
    // The JDK reads user.home from the password file, not from HOME.
    String home = System.getenv("HOME");
    if (home != null) {
      System.setProperty("user.home", home);
    }
    ApplicationLog.setEnvironment(System.getenv());
    byte[] reply = HookClient.handleInvocation(arguments, System.in, System.getenv());
    if (reply == null) {
      // Also receives the exceptions of event handlers on the JavaFX thread.
      Thread.setDefaultUncaughtExceptionHandler((_, failure) ->
          System.err.println(TextSanitizer.sanitizeText(ErrorMessages.describeFailure(failure))));
      if (MainCommand.opensWindow(arguments)) {
        JavaFxRuntime.preload();
      }
      LibraryPreloader.startPreloading(arguments.length > 0 && arguments[0].equals("run"));
      System.exit(MainCommand.executeCommand(createCliContext(), arguments));
    } else {
      // Returning is faster than System.exit, which initializes the JDK's logging.
      System.out.write(reply, 0, reply.length);
      System.out.write('\n');
      System.out.flush();
    }
  }

  private static CliContext createCliContext() {
    Optional<Console> console = Optional.ofNullable(System.console()).filter(Console::isTerminal);
    Charset charset = console.map(Console::charset).orElse(UTF_8);
    return new CliContext(
        new BufferedReader(new InputStreamReader(System.in, charset)),
        new PrintWriter(System.out, true, charset),
        new PrintWriter(System.err, true, charset),
        System.getenv(),
        console.isPresent(),
        start -> MainWindow.open(start));
  }
}
