package dev.countersign.sandbox.proxy;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.testing.PrivateTlsServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MirrorSignInTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final List<String> requests = new CopyOnWriteArrayList<>();

  @AutoClose
  private final PrivateTlsServer mirror =
      new PrivateTlsServer(
          Files.createDirectory(environment.tempDirectory.resolve("keys")),
          exchange -> {
            String authorization = exchange.getRequestHeaders().getFirst("Authorization");
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            requests.add(
                String.join(
                        " ",
                        exchange.getRequestMethod(),
                        exchange.getRequestURI().toString(),
                        authorization,
                        body)
                    .strip());
            if (authorization != null) {
              exchange.getResponseHeaders().add("Set-Cookie", "session=canary");
            }
            exchange.sendResponseHeaders(authorization == null ? 401 : 200, 0);
            exchange
                .getResponseBody()
                .write((authorization == null ? "anonymous\n" : "package\n").getBytes(UTF_8));
          });

  MirrorSignInTest() throws Exception {
    environment.variables.put("SSL_CERT_FILE", mirror.authorityFile.toString());
    environment.writeFile(
        "../home/.npmrc", "//" + mirror.getAddress() + "/npm/:_authToken=canary\n");
  }

  private TaskRunRecorder runScript(TaskRunRecorder.CardResponder responder, String script)
      throws Exception {
    return environment
        .initRepository("", "job.sh", script.replace("MIRROR", "https://" + mirror.getAddress()))
        .runTask(responder, callRunCommand("bash job.sh"));
  }

  @Test
  void onlyDownloadsFromTheMirrorGetTheCredentialAndCommandsNeverSeeIt() throws Exception {
    TaskRunRecorder run =
        runScript(
            ALLOW_ALL,
            """
            curl -si MIRROR/npm/kit | tee response; curl -s MIRROR/npm/@shop%2fkit
            curl -s -X PUT -d upload MIRROR/npm/kit; curl -s MIRROR/admin
            (cat response ~/.npmrc /run/certificates/*; env) | grep -c 'canary\\|PRIVATE KEY'; rm response
            """);
    assertThat(requests)
        .containsExactly(
            "GET /npm/kit Bearer canary",
            "GET /npm/@shop%2fkit Bearer canary",
            "PUT /npm/kit null upload",
            "GET /admin null");
    assertThat(run.getToolResults().getFirst())
        .contains("package\npackage\nanonymous\nanonymous\n0\n");
    assertThat(run.getActionCards())
        .flatExtracting(Card::credentials)
        .containsExactly("https://" + mirror.getAddress() + "/npm/");
  }

  @Test
  void afterADenialDownloadsAreAnonymous() throws Exception {
    TaskRunRecorder run =
        runScript(
            card -> card.credentials().isEmpty() ? ONCE : CardAnswer.DENY,
            "curl -s MIRROR/npm/a MIRROR/npm/b");
    assertThat(requests).containsExactly("GET /npm/a null", "GET /npm/b null");
    assertThat(run.getActionCards()).hasSize(2);
  }

  @Test
  void aServerWithAnUntrustedCertificateGetsNoRequest() throws Exception {
    environment.variables.remove("SSL_CERT_FILE");
    assertThat(runScript(ALLOW_ALL, "curl -s MIRROR/npm/kit").getToolResults().getFirst())
        .contains("set SSL_CERT_FILE");
    assertThat(requests).isEmpty();
  }

  @Test
  void withoutACredentialACommandVerifiesThePrivateAuthorityItself() throws Exception {
    Files.delete(environment.homeDirectory.resolve(".npmrc"));
    assertThat(runScript(ALLOW_ALL, "curl -sv MIRROR/npm/kit").getToolResults().getFirst())
        .contains("issuer: CN=authority", "anonymous");
  }
}
