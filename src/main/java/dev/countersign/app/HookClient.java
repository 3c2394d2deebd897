package dev.countersign.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.app.hook.HookRequestRouter;
import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookRequest;
import dev.countersign.hook.HookResponse;
import dev.countersign.hook.HookSocket;
import dev.countersign.platform.DataDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The process that an agent starts for each tool call. If a console is running, it forwards the
 * request and loads few classes: keep lambdas, streams and libraries off that path. Otherwise it
 * decides in-process. On an error or a timeout it prints a denial in the agent's format.
 */
public final class HookClient extends Thread {
  private static final long STACK_BYTES = 64L * 1024 * 1024;
  private static final long POLL_INTERVAL_MILLIS = 250;

  /** The launcher, the agent's shell and the agent. */
  private static final int ANCESTOR_COUNT = 3;

  private final HookAgentType agent;
  private final InputStream input;
  private final Map<String, String> environment;
  private volatile byte @Nullable [] responseBytes;
  private volatile @Nullable Throwable failure;

  private HookClient(HookAgentType agent, InputStream input, Map<String, String> environment) {
    super(null, null, "hook", STACK_BYTES);
    this.agent = agent;
    this.input = input;
    this.environment = environment;
    setDaemon(true);
  }

  /**
   * Returns the bytes to print if {@code arguments} are {@code hook AGENT [--deadline SECONDS]},
   * otherwise null. The process should exit after printing them, which withdraws any card.
   */
  public static byte @Nullable [] handleInvocation(
      String[] arguments, InputStream input, Map<String, String> environment)
      throws InterruptedException {
    HookAgentType agent =
        arguments.length >= 2 && arguments[0].equals("hook")
            ? HookAgentType.findByKey(arguments[1])
            : null;
    if (agent == null
        || (arguments.length == 3
            && (arguments[2].equals("--help") || arguments[2].equals("-h")))) {
      return null;
    }
    if (System.getProperty("os.name", "").equals("Linux")) {
      // This is the default provider. Setting it avoids a service lookup in every jar, which would
      // double the latency.
      System.setProperty(
          "java.nio.channels.spi.SelectorProvider", "sun.nio.ch.EPollSelectorProvider");
    }
    int timeoutSeconds =
        arguments.length == 2 ? agent.getDefaultDeadlineSeconds() : parseDeadlineSeconds(arguments);
    var client = new HookClient(agent, input, environment);
    return timeoutSeconds > 0
        ? client.awaitResponse(timeoutSeconds)
        : client.encodeResponse(
            HookResponse.createDenial(
                "The hook's command is wrong. Its one option is --deadline SECONDS."));
  }

  private static int parseDeadlineSeconds(String[] arguments) {
    try {
      return arguments.length == 4 && arguments[2].equals("--deadline")
          ? Integer.parseInt(arguments[3])
          : 0;
    } catch (NumberFormatException e) {
      return 0;
    }
  }

  private byte[] awaitResponse(int timeoutSeconds) throws InterruptedException {
    long deadlineNanos = System.nanoTime() + timeoutSeconds * 1_000_000_000L;
    start();
    join(POLL_INTERVAL_MILLIS);
    if (isAlive()) {
      // An agent that cancels the call may kill only its shell, which would leave the card pending.
      List<ProcessHandle> ancestors = findAncestors();
      while (isAlive() && System.nanoTime() - deadlineNanos < 0 && areAlive(ancestors)) {
        join(POLL_INTERVAL_MILLIS);
      }
    }
    byte[] receivedBytes = responseBytes;
    Throwable error = failure;
    return receivedBytes != null
        ? receivedBytes
        : encodeResponse(
            error == null
                ? HookResponse.createTimeoutDenial(timeoutSeconds)
                : HookRequestRouter.createErrorResponse(error));
  }

  private static List<ProcessHandle> findAncestors() {
    List<ProcessHandle> ancestors = new ArrayList<>();
    for (Optional<ProcessHandle> ancestor = ProcessHandle.current().parent();
        ancestor.isPresent() && ancestors.size() < ANCESTOR_COUNT;
        ancestor = ancestor.get().parent()) {
      ancestors.add(ancestor.get());
    }
    return ancestors;
  }

  private static boolean areAlive(List<ProcessHandle> ancestors) {
    return ancestors.stream().allMatch(ProcessHandle::isAlive);
  }

  @Override
  public void run() {
    try {
      byte[] payload = input.readNBytes(HookRequest.MAX_BYTES + 1);
      byte[] consoleResponse =
          HookSocket.sendRequest(
              DataDirectory.of(environment).getHooksDirectory(), agent.getKey(), payload);
      responseBytes =
          consoleResponse == null ? decideInProcess(payload).getBytes(UTF_8) : consoleResponse;
    } catch (IOException | RuntimeException | Error e) {
      failure = e;
    }
  }

  /** Decides the request in this process, when no window is listening. */
  private String decideInProcess(byte[] payload) throws IOException {
    try (var app = new Countersign(environment)) {
      return app.createHookRouter(Optional.empty()).handleRequest(agent, payload);
    }
  }

  private byte[] encodeResponse(HookResponse response) {
    return agent.formatResponse(response).getBytes(UTF_8);
  }
}
