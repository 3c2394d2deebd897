package dev.countersign.sandbox.proxy;

import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static dev.countersign.testing.TaskRunRecorder.WORKSPACE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.Effect;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.FakeModel.ResponseStep;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** No connection leaves the sandbox before its card is answered. */
class NetworkTest {
  /** Loopback is the sandbox's own, so these scripts send it to the proxy like any other host. */
  private static final String BY_PROXY = "unset no_proxy NO_PROXY\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  @AutoClose private final LoopbackWebServer firstServer = new LoopbackWebServer();
  @AutoClose private final LoopbackWebServer secondServer = new LoopbackWebServer();

  NetworkTest() throws IOException {}

  private TaskRunRecorder runScript(
      String rules, String script, TaskRunRecorder.CardResponder developer) throws Exception {
    return environment
        .initRepository(rules, "job.sh", BY_PROXY + script)
        .runTask(developer, callRunCommand("bash job.sh"));
  }

  @Test
  void eachHostAndPortGetsOneCardWhileItsConnectionBlocks() throws Exception {
    List<Integer> servedAtCard = new CopyOnWriteArrayList<>();
    TaskRunRecorder run =
        runScript(
            "",
            "curl -s %s %s; curl -s --proxytunnel %s"
                .formatted(
                    firstServer.getUrl("/a"), firstServer.getUrl("/b"), secondServer.getUrl("/c")),
            allowAfterAction(() ->
                servedAtCard.add(firstServer.requests.size() + secondServer.requests.size())));
    assertThat(run.getActionCards())
        .flatExtracting(Card::network)
        .containsExactly(firstServer.getAddress(), secondServer.getAddress());
    assertThat(servedAtCard).containsExactly(0, 2);
    assertThat(run.getToolResults()).containsExactly("served\n".repeat(3) + "[exit code 0]");
  }

  @Test
  void timeoutIsPausedWhileACardIsPending() throws Exception {
    TaskRunRecorder run =
        runScript(
            "limits: {command_timeout_s: 2}",
            "curl -s " + firstServer.getUrl("/"),
            allowAfterAction(() -> Thread.sleep(3000)));
    assertThat(run.getToolResults()).containsExactly("served\n[exit code 0]");
  }

  @Test
  void denyEndsTheCommandAndDropsItsWrites() throws Exception {
    TaskRunRecorder run =
        runScript("", "echo x > a; curl -s " + firstServer.getUrl("/") + "; sleep 600", DENY_ALL);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(firstServer.requests).isEmpty();
    assertThat(environment.getSessionService().resumeSession(AgentFactory.of(new FakeModel())))
        .isEmpty();
  }

  @Test
  void refusedHostGetsNoCardAndIsReportedToTheAgent() throws Exception {
    TaskRunRecorder run =
        runScript(
            "permissions: {network: never}", "curl -sf " + firstServer.getUrl("/"), ALLOW_ALL);
    assertThat(run.getToolResults().getFirst()).contains("Refused by permissions.network");
    assertThat(run.cards).isEmpty();
    assertThat(firstServer.requests).isEmpty();
  }

  @Test
  void cardIsCancelledWhenItsCommandExits() throws Exception {
    TaskRunRecorder run =
        runScript(
            "",
            "curl -s "
                + firstServer.getUrl("/")
                + " & until test -e /tmp/asked; do sleep 0.02; done",
            allowAfterAction(() -> {
              try (Stream<Path> directories =
                  Files.find(
                      environment.dataDirectory.resolve("stages"),
                      3,
                      (path, _) -> path.endsWith("tmp"))) {
                Files.createFile(directories.findFirst().orElseThrow().resolve("asked"));
              }
              new CountDownLatch(1).await();
            }));
    assertThat(run.getToolResults().getFirst()).contains("waited for the developer");
    assertThat(firstServer.requests).isEmpty();
    assertThat(environment.getApp().getHistoryStore().streamEntries(Optional.empty()))
        .anyMatch(entry -> entry.summary().startsWith("Withdrawn"));
  }

  @Test
  void onceLastsForOneCommandAndAGrantForItsPortAlone() throws Exception {
    runScript("", "curl -s " + firstServer.getUrl("/"), ALLOW_ALL);
    assertThat(
            environment
                .runTask(
                    _ -> WORKSPACE, callRunCommand("bash job.sh"), callRunCommand("bash job.sh"))
                .getActionCards())
        .hasSize(1);
    environment.writeFile(
        "job.sh", BY_PROXY + "curl -s " + firstServer.getUrl("/ ") + secondServer.getUrl("/"));
    assertThat(environment.runTask(DENY_ALL, callRunCommand("bash job.sh")).getActionCards())
        .flatExtracting(Card::network)
        .containsExactly(secondServer.getAddress());
  }

  @Test
  void nameThatResolvesToLoopbackIsAuthorizedSeparately() throws Exception {
    List<Effect.NetworkEffect> asked = new ArrayList<>();
    ConnectionAuthorizer connectionAuthorizer =
        connection -> asked.add(connection) && !connection.resolvesToPrivateAddress();
    assertThat(connectionAuthorizer.resolveAddresses(new Effect.NetworkEffect("127.1", 80, false)))
        .isEmpty();
    assertThat(asked)
        .extracting(Effect.NetworkEffect::resolvesToPrivateAddress)
        .containsExactly(false, true);
  }

  @Test
  void gitClonesThroughTheProxy() throws Exception {
    environment
        .initRepository(
            "",
            "job.sh",
            BY_PROXY
                + "git clone -q "
                + firstServer.getUrl("/files/.git")
                + " /tmp/copy && cat /tmp/copy/a",
            "a",
            "cloned\n")
        .runGit("update-server-info");
    firstServer.serveDirectory(environment.workspaceRoot);
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getToolResults()).containsExactly("cloned\n[exit code 0]");
    assertThat(run.getActionCards()).hasSize(1);
  }

  @Test
  void aCommandThatNamesItsAddressAsksOnceAndBeforehand() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(ALLOW_ALL, callRunCommand("curl -s " + firstServer.getUrl("/")));
    assertThat(run.getActionCards())
        .flatExtracting(Card::network)
        .containsExactly(firstServer.getAddress());
    assertThat(run.getToolResults()).containsExactly("served\n[exit code 0]");
  }

  @Test
  void listedServiceAsksOncePerTaskAndOtherPortsStayClosed() throws Exception {
    environment.initRepository(
        "sandbox: {services: ['localhost:%d']}".formatted(firstServer.getPort()),
        "job.sh",
        "curl -s " + firstServer.getUrl("/ ") + secondServer.getUrl("/"));
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("bash job.sh"), callRunCommand("bash job.sh # again"));
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("sandbox.services");
    assertThat(firstServer.requests).hasSize(2);
    assertThat(secondServer.requests).isEmpty();
  }

  @Test
  void theRequiredChecksConnectionsAskToo() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: bash job.sh}",
        "job.sh",
        BY_PROXY + "curl -s " + firstServer.getUrl("/"));
    assertThat(environment.runTask(PUBLISH_ONLY, callWriteFile("a", "a")).getOutcome())
        .isEqualTo(TaskOutcome.DENIED);
    assertThat(firstServer.requests).isEmpty();
  }

  @Test
  void aFetchDecidesAgainAtEachRedirect() throws Exception {
    ResponseStep fetch =
        callTool(
            "fetch_url",
            "url",
            firstServer.getUrl("/to/" + firstServer.getUrl("/to/" + secondServer.getUrl("/page"))));
    TaskRunRecorder denied =
        environment
            .initRepository("")
            .runTask(
                card -> card.network().contains(firstServer.getAddress()) ? ONCE : CardAnswer.DENY,
                fetch);
    assertThat(denied.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(secondServer.requests).isEmpty();
    TaskRunRecorder allowed = environment.runTask(ALLOW_ALL, fetch);
    assertThat(allowed.getActionCards())
        .flatExtracting(Card::network)
        .containsExactly(firstServer.getAddress(), secondServer.getAddress());
    assertThat(allowed.getToolResults()).containsExactly("HTTP 200\nserved\n");
  }

  @Test
  void fetchRejectsFileRedirectsAndRedirectLoops() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "a", "private")
            .runTask(
                ALLOW_ALL,
                callTool(
                    "fetch_url",
                    "url",
                    firstServer.getUrl("/to/" + environment.workspaceRoot.resolve("a").toUri())),
                callTool("fetch_url", "url", firstServer.getUrl("/to/".repeat(9))));
    assertThat(run.getToolResults().getFirst()).contains("http://").doesNotContain("private");
    assertThat(run.getToolResults().getLast()).contains("redirects more than");
  }

  @Test
  void ambiguousHeaderIsNotForwarded() throws Exception {
    TaskRunRecorder run =
        runScript(
            "",
            "curl -s -H 'Host : other.test' " + firstServer.getUrl("/"),
            TaskRunRecorder.ALLOW_ALL);
    assertThat(run.getToolResults().getFirst()).contains("not a proxy request");
    assertThat(firstServer.requests).isEmpty();
  }
}
