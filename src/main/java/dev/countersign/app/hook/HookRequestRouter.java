package dev.countersign.app.hook;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Approver;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.workspace.WorkspaceRegistry;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookAuthorizer;
import dev.countersign.hook.HookHandler;
import dev.countersign.hook.HookRequest;
import dev.countersign.hook.HookResponse;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.PolicyException;
import dev.countersign.store.history.HistoryStore;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Routes each hook request to the rules, grants and history of its workspace. Thread-safe. */
public final class HookRequestRouter implements HookHandler, Closeable {
  private static final int MAX_SESSIONS = 8;

  private final HostEnvironment host;
  private final HistoryStore history;
  private final WorkspaceRegistry workspaces;
  private final Optional<Function<String, Approver>> console;

  /** In least-recently-used order. */
  private final SequencedMap<String, HookSession> sessions = new LinkedHashMap<>();

  /** {@code console} returns the approver for an origin label, such as "claude in shop". */
  public HookRequestRouter(
      HostEnvironment host,
      HistoryStore history,
      WorkspaceRegistry workspaces,
      Optional<Function<String, Approver>> console) {
    this.host = host;
    this.history = history;
    this.workspaces = workspaces;
    this.console = console;
  }

  public static HookResponse createErrorResponse(Throwable failure) {
    return HookResponse.createDenial(
        "The call is refused, because it could not be decided. "
            + (failure instanceof InvalidProposalException invalid
                ? invalid.getMessage()
                : ErrorMessages.describeFailure(failure)));
  }

  /** Returns the directory for the temporary files of the serving console. */
  static Path getScratchDirectory(HostEnvironment host) {
    return host.getDataDirectory().getHookScratchDirectory();
  }

  @Override
  public String handleRequest(HookAgentType agent, byte[] payload) {
    try {
      return agent.formatResponse(routeRequest(HookRequest.parsePayload(agent, payload)));
    } catch (InterruptedException e) {
      return agent.formatResponse(
          HookResponse.createDenial("The card was withdrawn before it was answered."));
    } catch (IOException | RuntimeException | StackOverflowError e) {
      return agent.formatResponse(createErrorResponse(e));
    }
  }

  private HookResponse routeRequest(HookRequest request) throws IOException, InterruptedException {
    WorkspaceService workspaceService =
        workspaces.openWorkspace(findWorkspaceRoot(request.directory().toRealPath()));
    HookSession session = getOrCreateSession(request, workspaceService);
    session.registerSecrets(request);
    HistoryWriter historyWriter = session.getHistoryWriter();
    try {
      return new HookAuthorizer(
              request,
              session,
              workspaceService.getGrantStore(),
              historyWriter,
              console.map(approvers ->
                  approvers.apply(request.agent().getKey() + " in " + workspaceService.getName())),
              getScratchDirectory(host))
          .authorizeRequest();
    } catch (PolicyException e) {
      historyWriter.record(
          ActionEvent.Completed.of(
              request.tool(), ActionEvent.Status.REFUSED, String.valueOf(e.getMessage())));
      throw e;
    }
  }

  private synchronized HookSession getOrCreateSession(
      HookRequest request, WorkspaceService workspaceService) throws IOException {
    String taskId = request.computeTaskId(workspaceService.getRoot());
    HookSession session =
        sessions.computeIfAbsent(
            taskId,
            _ ->
                new HookSession(
                    host, history, workspaceService, request.agent(), taskId, console.isPresent()));
    sessions.putLast(taskId, session);
    if (sessions.size() > MAX_SESSIONS) {
      sessions.pollFirstEntry().getValue().close();
    }
    return session;
  }

  @Override
  public synchronized void close() throws IOException {
    while (!sessions.isEmpty()) {
      sessions.pollFirstEntry().getValue().close();
    }
  }

  /**
   * Returns the nearest trusted ancestor of {@code directory}; otherwise its repository or {@code
   * directory} itself, which is then read-only.
   */
  private Path findWorkspaceRoot(Path directory) {
    List<Path> ancestors = Stream.iterate(directory, Objects::nonNull, Path::getParent).toList();
    List<Path> trustedRoots =
        workspaces.listTrustedWorkspaces().stream().map(WorkspaceService::getRoot).toList();
    return ancestors.stream()
        .filter(trustedRoots::contains)
        .findFirst()
        .or(() ->
            ancestors.stream()
                .filter(ancestor ->
                    !host.home().startsWith(ancestor) && Files.exists(ancestor.resolve(".git")))
                .findFirst())
        .orElse(directory);
  }
}
