package dev.countersign.app.hook;

import dev.countersign.hook.HookHandler;
import dev.countersign.hook.HookHttpServer;
import dev.countersign.hook.HookSettings;
import dev.countersign.hook.HookSocketServer;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;

/**
 * Shows the cards of hook requests in this process. If several consoles share a data directory, the
 * first serves and another takes over when it closes.
 */
public final class HookServer implements AutoCloseable {
  private static final Duration LOCK_RETRY_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(5);

  private final HostEnvironment host;
  private final Path directory;
  private final HookRequestRouter requestRouter;
  private final ExecutorService executor =
      Executors.newCachedThreadPool(HookHandler.createThreadFactory());
  private @Nullable DirectoryLock lock;
  private @Nullable HookSocketServer socketServer;
  private @Nullable HookHttpServer httpServer;
  private volatile Optional<String> errorMessage = Optional.empty();

  private HookServer(HostEnvironment host, HookRequestRouter router) throws IOException {
    this.host = host;
    directory = new HookRegistry(host).createPrivateDirectory();
    requestRouter = router;
  }

  /**
   * Starts serving. Close the server before the data directory.
   *
   * @param router handles every request
   */
  public static HookServer open(HostEnvironment host, HookRequestRouter router) throws IOException {
    var server = new HookServer(host, router);
    if (!SystemUtils.IS_OS_WINDOWS && !server.tryStartServing()) {
      server.executor.execute(server::retryUntilServing);
    }
    return server;
  }

  /** Returns the user-facing error message if some hooks cannot reach this console. */
  public Optional<String> getErrorMessage() {
    return errorMessage;
  }

  private synchronized boolean tryStartServing() throws IOException {
    lock = executor.isShutdown() ? null : DirectoryLock.tryAcquire(directory).orElse(null);
    DirectoryLock acquiredLock = lock;
    if (acquiredLock == null) {
      return false;
    }
    try {
      FileTrees.deleteRecursively(HookRequestRouter.getScratchDirectory(host));
      socketServer =
          new HookSocketServer(directory, requestRouter, this::reloadHttpServer, executor);
    } catch (IOException e) {
      lock = null;
      acquiredLock.close();
      throw e;
    }
    reloadHttpServer();
    return true;
  }

  private void retryUntilServing() {
    try {
      do {
        Thread.sleep(LOCK_RETRY_INTERVAL);
      } while (!tryStartServing());
    } catch (InterruptedException e) {
      // The server was closed.
      // Not logged: this is normal control flow.
    } catch (IOException e) {
      errorMessage = Optional.of("Hooks cannot reach this console: " + e);
    }
  }

  /**
   * Starts or stops the HTTP server to match the installed hook, and returns the error message if
   * that fails.
   */
  private synchronized Optional<String> reloadHttpServer() {
    try {
      HookHttpServer.Address installedAddress =
          new HookRegistry(host).findHttpAddress().orElse(null);
      if (httpServer != null && !httpServer.getAddress().equals(installedAddress)) {
        httpServer.close();
        httpServer = null;
      }
      if (httpServer == null && installedAddress != null && !executor.isShutdown()) {
        httpServer =
            new HookHttpServer(installedAddress, requestRouter, HookSettings.DEADLINE, executor);
      }
      errorMessage = Optional.empty();
    } catch (IOException e) {
      errorMessage =
          Optional.of(
              "Claude Code's HTTP hook cannot be served ("
                  + e.getMessage()
                  + "). To move it to another port, run: countersign hook install claude --http");
    }
    return errorMessage;
  }

  /** Withdraws the pending cards, which denies their requests. */
  @Override
  public void close() throws IOException {
    synchronized (this) {
      executor.shutdownNow();
    }
    try {
      executor.awaitTermination(SHUTDOWN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    synchronized (this) {
      try (var _ = lock;
          var _ = requestRouter;
          var _ = socketServer;
          var _ = httpServer) {
        lock = null;
        socketServer = null;
        httpServer = null;
      }
    }
  }
}
