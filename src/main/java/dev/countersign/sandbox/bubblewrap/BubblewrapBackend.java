package dev.countersign.sandbox.bubblewrap;

import dev.countersign.action.ShellQuoting;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.sandbox.AbstractSandboxBackend;
import dev.countersign.sandbox.CommandEnvironment;
import dev.countersign.sandbox.CommandLimits;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ConnectionRoute;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.ProcessSpec;
import dev.countersign.sandbox.SandboxCapabilities;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.proxy.MirrorSignIn;
import dev.countersign.sandbox.proxy.NetworkNamespace;
import dev.countersign.sandbox.proxy.ProxyEnvironment;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.OverlayEmulator;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs each process in its own bubblewrap sandbox. Only the network namespace is shared. */
public final class BubblewrapBackend extends AbstractSandboxBackend {
  private static final Logger LOGGER = LoggerFactory.getLogger(BubblewrapBackend.class);

  /** Printed inside the sandbox, to distinguish a bubblewrap failure from a command failure. */
  private static final String STARTUP_MARKER = "started\n";

  private static final int TASKS_PER_PROCESS = 4;
  private static final int MIN_TASK_LIMIT = 8192;

  private static final Duration SELF_TEST_TIMEOUT = Duration.ofSeconds(20);

  private final HostEnvironment host;
  private final Stage stage;
  private final UvOfflineMode uvOfflineMode = new UvOfflineMode();
  private @Nullable BubblewrapInstallation installation;
  private @Nullable BubblewrapArguments arguments;
  private final Object networkLock = new Object();
  private @Nullable NetworkNamespace network;
  private boolean closed;
  private final AtomicBoolean isNetworkPrepared = new AtomicBoolean();

  public BubblewrapBackend(HostEnvironment host, Stage stage) {
    super(host, stage.getWorkspace().getRoot());
    this.host = host;
    this.stage = stage;
  }

  @Override
  public SandboxCapabilities getCapabilities() {
    return SandboxCapabilities.FULL;
  }

  @Override
  protected ProcessSpec createProcessSpec(
      SandboxRequest request, Path cacheDirectory, boolean interactive) throws IOException {
    boolean proxied = request.connectionAuthorizer().isPresent();
    List<String> commandLine = new ArrayList<>();
    if (proxied) {
      commandLine.addAll(
          List.of(
              getInstallation().nsenter().toString(),
              "--user",
              "--net",
              "--preserve-credentials",
              "--target",
              Long.toString(getNetwork().getRelayPid())));
    }
    commandLine.add(getInstallation().bubblewrap().toString());
    if (!proxied) {
      commandLine.add("--unshare-net");
    }
    List<OverlayEmulator> emulators = new ArrayList<>();
    MountArguments mounts = getArguments().buildArguments(request, cacheDirectory, emulators);
    commandLine.addAll(mounts.toList());
    Map<String, String> variables = new HashMap<>(getArguments().getVariables());
    variables.putAll(uvOfflineMode.getVariables(request));
    variables.putAll(
        proxied ? ProxyEnvironment.of(host.home(), getArguments().getMirrors()) : Map.of());

    String script = buildScript(request, interactive);
    commandLine.addAll(List.of("--", "/bin/sh"));
    commandLine.addAll(interactive ? List.of("-c", script) : List.of("-s"));
    if (!proxied && !request.layer().isCheck()) {
      prepareNetwork();
    }
    List<Path> dependencies = mounts.listDependencies();
    // The files in a layer's support directory do not outlive its command.
    boolean allowsSpare =
        request.layer().isReadOnly()
            && !proxied
            && emulators.isEmpty()
            && dependencies.stream()
                .noneMatch(path -> path.startsWith(request.layer().getSupportDirectory()));
    return new ProcessSpec(
        ProcessSpec.IsolationMode.SANDBOXED,
        commandLine,
        CommandEnvironment.of(host, request, variables),
        stage.getDirectory(),
        STARTUP_MARKER,
        emulators,
        new ProcessSpec.Storage(mounts.getWritableDirectories(), mounts.listTmpfsDirectories()),
        interactive ? "" : script,
        allowsSpare ? dependencies : List.of());
  }

  /**
   * Builds the script of the outer shell, which is PID 1 of its namespace. The kernel reports its
   * exit only after all other processes have exited, so nothing writes to the layer while it is
   * evaluated. Stdin is not an empty pipe, which ripgrep would search instead of the directory.
   */
  private static String buildScript(SandboxRequest request, boolean interactive)
      throws IOException {
    // A shell drops this character from a script, and would run a command that was never decided.
    if (request.command().contains("\0")) {
      throw new IOException("The command contains a NUL character.");
    }
    return buildTaskLimitScript(request.limits())
        + "echo started >&2; /bin/bash -c %s%s; exit $?\n"
            .formatted(ShellQuoting.quoteWord(request.command()), interactive ? "" : " </dev/null");
  }

  /**
   * Bounds processes and threads between two samples of the resource monitor. Bash and dash name
   * the option differently, and a lower hard limit stays.
   */
  private static String buildTaskLimitScript(CommandLimits limits) {
    return "{ ulimit -u %1$d || ulimit -p %1$d; } 2>/dev/null; "
        .formatted(Math.max(MIN_TASK_LIMIT, (long) TASKS_PER_PROCESS * limits.processCount()));
  }

  @Override
  protected void mergeCaches(Path source, Path target) throws IOException {
    CacheLayerMerger.mergeLayers(source, target);
  }

  @Override
  protected Optional<String> liftCacheRestriction(ProcessResult result) throws IOException {
    if (getArguments().getCacheMounts().copyCachesOnWriteError(result.output())) {
      return Optional.of("A build cache was read-only, so commands now use a copy of it.");
    }
    return uvOfflineMode.disableOnFailure(result)
        ? Optional.of("uv's cache lacked a package, so uv may now use the network.")
        : Optional.empty();
  }

  @Override
  protected boolean switchToCopy() throws IOException {
    return getArguments().switchToCopy();
  }

  /** Returns the reason why commands run on a copy of the stage, or empty for an overlay. */
  public Optional<String> findCopyReason() throws IOException {
    return new OverlaySupport(getInstallation(), stage.getDirectory())
        .findCopyReason(stage.getWorkspace().getRoot());
  }

  @Override
  protected ConnectionRoute openRoute(SandboxRequest request) throws IOException {
    return request.connectionAuthorizer().isPresent()
        ? getNetwork().openRoute(request.connectionAuthorizer().get(), request.hostPorts())
        : ConnectionRoute.NONE;
  }

  /** Runs a trivial command, and returns the error message if the sandbox does not work. */
  public Optional<String> runSelfTest() throws InterruptedException {
    try (CommandLayer layer = stage.createCommandLayer()) {
      Optional<String> reason =
          BubblewrapInstallation.findUnavailableReason(host, stage.getWorkspace().getRoot());
      if (reason.isEmpty()) {
        run(
            SandboxRequest.createInternal("true", layer, List.of(), Optional.of(_ -> false)),
            new CommandWatchdog(SELF_TEST_TIMEOUT, _ -> {}));
      }
      return reason;
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  public synchronized BubblewrapInstallation getInstallation() throws IOException {
    if (installation == null) {
      installation = BubblewrapInstallation.detect(host, stage.getWorkspace().getRoot());
    }
    return installation;
  }

  private synchronized BubblewrapArguments getArguments() throws IOException {
    if (arguments == null) {
      arguments =
          new BubblewrapArguments(
              host,
              stage,
              new ToolchainPaths(host, stage.getWorkspace().getRoot()),
              getInstallation());
    }
    return arguments;
  }

  @Override
  public SocketChannel connectToPort(int port) throws IOException {
    return getNetwork().connectToPort(port);
  }

  /** Starts the relay in the background, since a task that reads usually goes on to run code. */
  private void prepareNetwork() {
    if (!isNetworkPrepared.getAndSet(true)) {
      Thread.ofPlatform()
          .daemon()
          .name("network-start")
          .start(() -> {
            try {
              getNetwork();
            } catch (IOException e) {
              // The first command that needs the network tries again, and reports it.
              LOGGER.debug("Starting the network relay failed", e);
            }
          });
    }
  }

  private NetworkNamespace getNetwork() throws IOException {
    Path bubblewrap = getInstallation().bubblewrap();
    MirrorSignIn mirrors = getArguments().getMirrors();
    synchronized (networkLock) {
      if (closed) {
        throw new IOException("The sandbox is closed.");
      }
      if (network == null) {
        network = new NetworkNamespace(bubblewrap, host.environment(), mirrors);
      }
      return network;
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (networkLock) {
      closed = true;
      try (var _ = network) {
        network = null;
        super.close();
      }
    }
  }
}
