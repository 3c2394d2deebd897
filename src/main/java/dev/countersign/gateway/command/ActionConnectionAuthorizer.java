package dev.countersign.gateway.command;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.ActionId;
import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.GrantScope;
import dev.countersign.approval.ScopedGrant;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.ShimChannel;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.lang3.function.FailableBooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Authorizes the connections of one action, once per host and port. The command's timeout is paused
 * meanwhile.
 */
public final class ActionConnectionAuthorizer implements ConnectionAuthorizer {
  private final Authorizer authorizer;
  private final SandboxResourceAuthorizer resourceAuthorizer;
  private final @Nullable String command;
  private final String reason;
  private final CommandWatchdog watchdog;
  private final GrantScope actionScope = new GrantScope();

  /** Captured at construction, because connections are decided on the proxy's threads. */
  private final ActionId actionId = ActionId.findCurrent().orElseGet(ActionId::create);

  private final List<String> refusals = new CopyOnWriteArrayList<>();
  private final Set<Effect.NetworkEffect> allowedConnections = ConcurrentHashMap.newKeySet();
  private final ReentrantLock decisionLock = new ReentrantLock();
  private volatile @Nullable RuntimeException failure;
  private final List<Effect> approvedEffects = new CopyOnWriteArrayList<>();
  private final Instant startTime = Instant.now();
  private volatile @Nullable ShimServer shimServer;
  private volatile boolean ranHostCommand;

  /** {@code approved} contains the connections that the action's own authorization covers. */
  ActionConnectionAuthorizer(
      Authorizer authorizer,
      SandboxResourceAuthorizer resourceAuthorizer,
      @Nullable String command,
      String reason,
      CommandWatchdog watchdog,
      List<Effect.NetworkEffect> approved) {
    this.authorizer = authorizer;
    this.resourceAuthorizer = resourceAuthorizer;
    this.command = command;
    this.reason = reason;
    this.watchdog = watchdog;
    for (Effect.NetworkEffect connection : approved) {
      actionScope.addGrant(new ScopedGrant.ExactEffect(connection));
      if (HostAddresses.isLocalHost(connection.host())) {
        actionScope.addGrant(
            new ScopedGrant.ExactEffect(
                new Effect.NetworkEffect("localhost", connection.port(), false)));
      }
    }
  }

  @Override
  public boolean authorizeConnection(Effect.NetworkEffect connection) throws InterruptedException {
    boolean allowed =
        decideWithTimerPaused(connection.describe(), () -> decideConnection(connection));
    if (allowed) {
      allowedConnections.add(connection);
    }
    return allowed;
  }

  @Override
  public boolean authorizeMirrorSignIn(String mirrorUrl) throws InterruptedException {
    return command != null
        && decideWithTimerPaused("sign in to " + mirrorUrl, () -> decideMirrorSignIn(mirrorUrl));
  }

  /** The developer did not configure this card, so a denial does not end the task. */
  private boolean decideMirrorSignIn(String mirrorUrl) throws InterruptedException {
    var request =
        AuthorizationRequest.createInternal(
            "Sign in to your package mirror",
            List.of(new Effect.SandboxResourceEffect(Effect.SandboxResourceType.MIRROR, mirrorUrl)),
            command,
            "Allow adds your credential to downloads from "
                + mirrorUrl
                + ", outside the sandbox. Commands cannot read it or upload with it. Deny sends them without.");
    AuthorizationResult result = authorizer.authorizeOptionalForTask(request);
    if (result instanceof AuthorizationResult.Refused refused) {
      refusals.add(refused.reason());
    }
    return result.isAllowed();
  }

  private boolean decideWithTimerPaused(
      String description, FailableBooleanSupplier<InterruptedException> decision)
      throws InterruptedException {
    decisionLock.lockInterruptibly();
    watchdog.pauseTimer();
    try (var _ = actionId.openScope()) {
      return failure == null && decision.getAsBoolean();
    } catch (InterruptedException e) {
      refusals.add(
          "The command ended while its request to " + description + " waited for the developer.");
      throw e;
    } catch (RuntimeException e) {
      // After a denial or a history write failure, abort the command and rethrow on its worker
      // thread.
      failure = e;
      watchdog.abortCommand();
      return false;
    } finally {
      watchdog.resumeTimer();
      decisionLock.unlock();
    }
  }

  /** Whether the action has made {@code connection}. It never raises a card. */
  boolean wasAllowed(Effect.NetworkEffect connection) {
    return allowedConnections.contains(connection);
  }

  void setShimServer(ShimServer server) {
    shimServer = server;
  }

  /** Adds {@code effects} to those that raise no second card when a shim is called. */
  public void approveEffects(List<Effect> effects) {
    approvedEffects.addAll(effects);
  }

  /** A command that has run a program on the host must not be repeated automatically. */
  boolean hasRunHostCommand() {
    return ranHostCommand;
  }

  @Override
  public void serveShim(ShimChannel channel) throws IOException, InterruptedException {
    ShimServer server = shimServer;
    if (server == null) {
      ConnectionAuthorizer.super.serveShim(channel);
    } else if (failure == null) {
      try (var _ = actionId.openScope()) {
        if (server.serveCall(
            channel, new ShimServer.Caller(reason, approvedEffects, watchdog, startTime))) {
          ranHostCommand = true;
        }
      } catch (RuntimeException e) {
        failure = e;
        watchdog.abortCommand();
      }
    }
  }

  private boolean decideConnection(Effect.NetworkEffect connection) throws InterruptedException {
    Optional<Effect.SandboxResourceEffect> service =
        command == null ? Optional.empty() : resourceAuthorizer.findService(connection);
    if (service.isPresent() && !actionScope.hasGrant(new ScopedGrant.ExactEffect(connection))) {
      return resourceAuthorizer.authorizeResource(service.get(), requireNonNull(command));
    }
    AuthorizationResult result =
        authorizer.authorizeInScope(
            AuthorizationRequest.of(connection, command, reason), actionScope);
    if (result instanceof AuthorizationResult.Refused refused) {
      refusals.add(refused.reason());
    }
    return result.isAllowed();
  }

  /**
   * Returns the refusal messages for the agent, or rethrows the exception that aborted the action.
   */
  public List<String> getRefusals() {
    RuntimeException cause = failure;
    if (cause != null) {
      throw cause;
    }
    return refusals.stream().distinct().toList();
  }
}
