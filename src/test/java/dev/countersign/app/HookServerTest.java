package dev.countersign.app;

import static dev.countersign.app.HookCalls.createPayload;
import static dev.countersign.app.HookCalls.createShellPayload;
import static dev.countersign.app.HookCalls.invokeHook;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.Main;
import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.Json;
import dev.countersign.app.HookCalls.Reply;
import dev.countersign.app.hook.HookRegistry;
import dev.countersign.app.hook.HookServer;
import dev.countersign.hook.HookHandler;
import dev.countersign.hook.HookHttpServer;
import dev.countersign.hook.HookRequest;
import dev.countersign.hook.HookSocket;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HookServerTest {
  private static final CardAnswer ONCE = new CardAnswer(CardAnswer.Choice.ONCE, "");

  private record PendingCard(
      String origin, Card card, CompletableFuture<CardAnswer> answer, CountDownLatch withdrawn) {}

  private final TestEnvironment environment = new TestEnvironment();
  private final BlockingQueue<PendingCard> cards = new LinkedBlockingQueue<>();
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private HookServer console;

  HookServerTest() throws IOException {}

  @BeforeEach
  void setUp() throws Exception {
    // Exceeds the length limit of a Unix socket address.
    environment.variables.put(
        "COUNTERSIGN_HOME", environment.dataDirectory.resolve("d".repeat(90)).toString());
    HookCalls.installClaude(environment, "2.1.295");
    environment.initRepository("", "a.txt", "one\r\ntwo\r\n", "b.txt", "b\n");
    console = openServer();
  }

  @AfterEach
  void tearDown() throws IOException {
    executor.shutdownNow();
    console.close();
    environment.close();
  }

  private HookServer openServer() throws IOException {
    return environment
        .getApp()
        .openHookServer(origin ->
            new Approver() {
              @Override
              public CardAnswer requestAnswer(Card card) throws InterruptedException {
                var pendingCard =
                    new PendingCard(origin, card, new CompletableFuture<>(), new CountDownLatch(1));
                cards.add(pendingCard);
                try {
                  return pendingCard.answer().get();
                } catch (InterruptedException e) {
                  pendingCard.withdrawn().countDown();
                  throw e;
                } catch (ExecutionException e) {
                  throw new IllegalStateException(e);
                }
              }

              @Override
              public boolean isPerson() {
                return true;
              }
            });
  }

  private Future<Reply> submitCommand(String agent, String command) {
    return executor.submit(() ->
        invokeHook(
            environment, agent, createShellPayload(agent, environment.workspaceRoot, command)));
  }

  @Test
  void concurrentCardsDoNotBlockReads() throws Exception {
    Future<Reply> claude = submitCommand("claude", "npm test");
    PendingCard first = cards.take();
    assertThat(first.card().changes()).isEqualTo("not known");
    Future<Reply> codex = submitCommand("codex", "make");
    PendingCard second = cards.take();
    assertThat(List.of(first.origin(), second.origin()))
        .containsExactly("claude in shop", "codex in shop");
    assertThat(submitCommand("claude", "cat a.txt").get().decision()).isEqualTo("allow");
    second.answer().complete(ONCE);
    assertThat(codex.get().decision()).isEqualTo("pass");
    first.answer().complete(new CardAnswer(CardAnswer.Choice.DENY, "Use make."));
    assertThat(claude.get().decision()).isEqualTo("deny");
    assertThat(claude.get().reason()).contains("Use make.");
  }

  @Test
  void detectsSecretCreatedBetweenRequests() throws Exception {
    for (int call = 0; call < 3; call++) {
      assertThat(submitCommand("claude", "grep -r one .").get().decision()).isEqualTo("allow");
    }
    environment.writeFile("deep/down/.env", "KEY=1");
    Future<Reply> reply = submitCommand("claude", "grep -r one .");
    PendingCard pendingCard = cards.take();
    assertThat(pendingCard.card().title()).isEqualTo("Search a directory that contains a secret");
    pendingCard.answer().complete(CardAnswer.DENY);
    assertThat(reply.get().decision()).isEqualTo("halt");
  }

  @Test
  void answersConcurrentSessionsIndependently() throws Exception {
    List<Future<Reply>> replies = new ArrayList<>();
    for (int index = 0; index < 60; index++) {
      String call =
          createShellPayload(
                  "claude",
                  environment.workspaceRoot,
                  index % 2 == 0 ? "cat a.txt | wc -l" : "ls && touch AGENTS.md")
              .replace("3d2fdc26", "s" + index % 12);
      replies.add(executor.submit(() -> invokeHook(environment, "claude", call)));
    }
    for (int index = 0; index < replies.size(); index++) {
      assertThat(replies.get(index).get().reason())
          .contains(index % 2 == 0 ? "Allowed" : "zones.system");
    }
    assertThat(environment.getApp().getHistoryStore().createVerifier().verifyChain().errorMessage())
        .isEmpty();
  }

  @Test
  void haltsAgentOnDenialWithoutNote() throws Exception {
    Future<Reply> reply = submitCommand("gemini", "npm test");
    cards.take().answer().complete(CardAnswer.DENY);
    assertThat(reply.get().decision()).isEqualTo("halt");
  }

  @Test
  void appliesGrantWithOrWithoutConsoleUntilTrustIsRevoked() throws Exception {
    Future<Reply> reply = submitCommand("claude", "npm test");
    cards.take().answer().complete(new CardAnswer(CardAnswer.Choice.WORKSPACE, ""));
    assertThat(reply.get().decision()).isEqualTo("allow");
    assertThat(submitCommand("claude", "npm test").get().reason()).contains("grant");
    console.close();
    assertThat(submitCommand("gemini", "npm test").get().decision()).isEqualTo("allow");
    assertThat(submitCommand("gemini", "make").get().decision()).isEqualTo("ask");
    console = openServer();
    assertThat(submitCommand("claude", "npm test").get().decision()).isEqualTo("allow");
    environment.getWorkspaceService().revokeTrust();
    assertThat(submitCommand("claude", "npm test").get().decision()).isEqualTo("deny");
  }

  @Test
  void previewsPatchAndDeletesPreviewFiles() throws Exception {
    String patch =
        "*** Begin Patch\n*** Update File: a.txt\n@@\n one\n-two\n+three\n*** Add File: n.txt\n+n\n*** Delete File: b.txt\n*** End Patch";
    Future<Reply> reply =
        executor.submit(() ->
            invokeHook(
                environment,
                "codex",
                createPayload(
                    "codex",
                    environment.workspaceRoot,
                    "apply_patch",
                    Json.createObject().put("command", patch).toString())));
    PendingCard pendingCard = cards.take();
    List<FileChange> files = pendingCard.card().files();
    assertThat(files)
        .extracting(FileChange::status)
        .containsExactly(
            FileChange.Status.MODIFIED, FileChange.Status.ADDED, FileChange.Status.DELETED);
    assertThat(files.getFirst().after()).hasBinaryContent("one\r\nthree\r\n".getBytes(UTF_8));
    assertThat(pendingCard.card().changes()).isEqualTo("+2 -2");
    assertThat(pendingCard.card().scope()).isEqualTo("3 files, written at once with no review");
    assertThat(pendingCard.card().verification()).startsWith("none");
    pendingCard.answer().complete(ONCE);
    assertThat(reply.get().decision()).isEqualTo("pass");
    assertThat(files.getFirst().after()).doesNotExist();
  }

  @Test
  void invalidatesApprovalWhenTargetOrRulesChange() throws Exception {
    Future<Reply> reply = submitCommand("claude", "touch n.txt");
    PendingCard pendingCard = cards.take();
    Files.createSymbolicLink(environment.workspaceRoot.resolve("n.txt"), Path.of("b.txt"));
    pendingCard.answer().complete(ONCE);
    assertThat(reply.get().reason()).contains("void");
    reply = submitCommand("claude", "make");
    pendingCard = cards.take();
    environment.writeFile("constraints.yaml", "profile: offline\n");
    pendingCard.answer().complete(ONCE);
    assertThat(reply.get().reason()).contains("void");
  }

  @Test
  void deniesWhenConsoleClosesOrFails() throws Exception {
    Future<Reply> reply = submitCommand("codex", "make");
    cards.take().answer().completeExceptionally(new IllegalStateException("no window"));
    assertThat(reply.get().decision()).isEqualTo("deny");
    reply = submitCommand("claude", "make");
    PendingCard pendingCard = cards.take();
    console.close();
    assertThat(reply.get().decision()).isEqualTo("deny");
    pendingCard.withdrawn().await();
  }

  @Test
  void failsOverToSecondConsole() throws Exception {
    HookServer first = console;
    console = openServer();
    first.close();
    while (HookSocket.sendRequest(
            environment.getApp().getHost().getDataDirectory().getHooksDirectory(),
            HookSocket.RELOAD,
            new byte[0])
        == null) {
      Thread.sleep(50);
    }
    Future<Reply> reply = submitCommand("codex", "make");
    cards.take().answer().complete(ONCE);
    assertThat(reply.get().decision()).isEqualTo("pass");
  }

  @Test
  void restrictsSocketDirectoryToOwner() throws IOException {
    assertThat(
            FileTrees.getMode(
                environment.getApp().getHost().getDataDirectory().getHooksDirectory()))
        .isEqualTo(0700);
  }

  @Test
  void deniesOnInvalidRulesStoreFailureOrOversizedInput() throws Exception {
    assertThat(
            invokeHook(
                    environment,
                    "claude",
                    createShellPayload(
                        "claude", environment.workspaceRoot, "x".repeat(HookRequest.MAX_BYTES)))
                .reason())
        .contains("16 MiB");
    assertThat(
            invokeHook(
                    environment,
                    "codex",
                    createShellPayload("codex", environment.workspaceRoot, "ls"),
                    "--deadline",
                    "soon")
                .decision())
        .isEqualTo("deny");
    environment.writeFile("constraints.yaml", "profil: offline\n");
    assertThat(submitCommand("codex", "ls").get().reason()).contains("constraints.yaml:1");
    environment.variables.put(
        "COUNTERSIGN_HOME", environment.workspaceRoot.resolve("a.txt").toString());
    assertThat(submitCommand("codex", "ls").get().decision()).isEqualTo("deny");
  }

  /**
   * Starts a real hook process under a shell, as an agent does, for a request that needs a card.
   */
  private Process startHookProcess(String deadline) throws IOException {
    var builder =
        new ProcessBuilder(
            "sh",
            "-c",
            "\"$@\" || exit 2",
            "sh",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "hook",
            "gemini",
            "--deadline",
            deadline);
    builder.environment().putAll(environment.variables);
    return builder
        .redirectInput(
            environment
                .writeFile(
                    "../call.json", createShellPayload("gemini", environment.workspaceRoot, "make"))
                .toFile())
        .start();
  }

  @Test
  void withdrawsCardWhenParentShellIsKilled() throws Exception {
    Process shell = startHookProcess("585");
    PendingCard pendingCard = cards.take();
    // The client lists its ancestors only after the first poll interval.
    Thread.sleep(1000);
    shell.toHandle().destroyForcibly();
    assertThat(pendingCard.withdrawn().await(1, TimeUnit.MINUTES)).isTrue();
  }

  @Test
  void deniesAndWithdrawsCardOnTimeout() throws Exception {
    Process hook = startHookProcess("6");
    PendingCard pendingCard = cards.take();
    Reply reply = Reply.of("gemini", new String(hook.getInputStream().readAllBytes(), UTF_8));
    assertThat(reply.decision()).isEqualTo("deny");
    assertThat(reply.reason()).contains("no answer in 6 s");
    assertThat(hook.waitFor()).isZero();
    pendingCard.withdrawn().await();
  }

  private HookHttpServer.Address installHttp() throws Exception {

    environment
        .getApp()
        .createHookInstaller()
        .planInstall("claude", true, Path.of("/opt/countersign/bin/countersign"))
        .applyEdit();
    return new HookRegistry(environment.getApp().getHost()).findHttpAddress().orElseThrow();
  }

  private static HttpURLConnection sendPost(String url, String authorization, String body)
      throws IOException {
    var connection = (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
    connection.setRequestProperty("Authorization", authorization);
    connection.setDoOutput(true);
    connection.getOutputStream().write(body.getBytes(UTF_8));
    assertThat(connection.getResponseCode()).isEqualTo(200);
    return connection;
  }

  private static Reply readReply(HttpURLConnection connection) throws IOException {
    return Reply.of("claude", new String(connection.getInputStream().readAllBytes(), UTF_8));
  }

  @Test
  void requiresHttpTokenAndDeniesReadingIt() throws Exception {
    HookHttpServer.Address address = installHttp();
    assertThat(installHttp()).isEqualTo(address);
    assertThat(
            readReply(
                    sendPost(
                        address.getUrl(),
                        address.getAuthorizationHeader(),
                        createShellPayload("claude", environment.workspaceRoot, "ls")))
                .decision())
        .isEqualTo("allow");
    assertThat(
            readReply(
                    sendPost(
                        address.getUrl(),
                        "Bearer guess",
                        createShellPayload("claude", environment.workspaceRoot, "ls")))
                .decision())
        .isEqualTo("deny");
    for (String command :
        List.of(
            "cat ~/.claude/settings.json",
            "cat ~/.claude/*",
            "grep -r Bearer ~",
            "tar cf a.tar ~/.claude",
            "cp -r ~/.claude copy")) {
      assertThat(submitCommand("codex", command).get().reason()).as(command).contains("own data");
    }
    assertThat(FileTrees.getMode(environment.homeDirectory.resolve(".claude/settings.json")))
        .isEqualTo(0600);
    environment.getApp().createHookInstaller().planUninstall("claude").applyEdit();
    assertThat(address.isFree()).isTrue();
  }

  @Test
  void answersHttpCardOrWithdrawsItOnDisconnect() throws Exception {
    HookHttpServer.Address address = installHttp();
    Future<Reply> reply =
        executor.submit(() ->
            readReply(
                sendPost(
                    address.getUrl(),
                    address.getAuthorizationHeader(),
                    createShellPayload("claude", environment.workspaceRoot, "make"))));
    cards.take().answer().complete(ONCE);
    assertThat(reply.get().decision()).isEqualTo("allow");
    String body = createShellPayload("claude", environment.workspaceRoot, "make");
    PendingCard pendingCard;
    try (var caller = new Socket(InetAddress.ofLiteral("127.0.0.1"), address.port())) {
      caller
          .getOutputStream()
          .write(
              ("POST / HTTP/1.1\r\nAuthorization: "
                      + address.getAuthorizationHeader()
                      + "\r\nContent-Length: "
                      + body.length()
                      + "\r\n\r\n"
                      + body)
                  .getBytes(UTF_8));
      pendingCard = cards.take();
    }
    pendingCard.withdrawn().await();
  }

  @Test
  void deniesHttpRequestOnTimeout() throws Exception {
    HookHttpServer.Address address = HookHttpServer.Address.generateAddress();
    HookHandler blockingHandler =
        (_, _) -> {
          while (!Thread.interrupted()) {
            LockSupport.park();
          }
          return "{}";
        };
    try (var _ = new HookHttpServer(address, blockingHandler, Duration.ofMillis(1), executor)) {
      assertThat(
              readReply(sendPost(address.getUrl(), address.getAuthorizationHeader(), "{}"))
                  .decision())
          .isEqualTo("deny");
    }
  }

  @Test
  void reportsPortConflictAndRotatesToken() throws Exception {
    HookHttpServer.Address address = installHttp();
    console.close();
    try (var _ = new ServerSocket(address.port(), 1, InetAddress.ofLiteral("127.0.0.1"))) {
      console = openServer();
      assertThat(console.getErrorMessage()).isPresent();
      assertThat(installHttp().token()).isNotEqualTo(address.token());
      assertThat(console.getErrorMessage()).isEmpty();
    }
  }
}
