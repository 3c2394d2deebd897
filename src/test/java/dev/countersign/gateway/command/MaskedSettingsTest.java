package dev.countersign.gateway.command;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.platform.DataDirectory;
import dev.countersign.secrets.PlaceholderKey;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Secrets in settings files are masked by content, and hidden files survive a copy. */
class MaskedSettingsTest {
  private static final String VALUE = "Vx4madeUp" + "Pass";
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  MaskedSettingsTest() throws IOException {}

  @Test
  void placeholderIsRestoredOnlyInItsOwnFile() throws Exception {
    environment.initRepository("", "app.properties", "db.password=" + VALUE + "\r\npool=5\r\n");
    String line = redactText("db.password=" + VALUE);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callReadFile("app.properties"),
            callWriteFile("copy.properties", line),
            callWriteFile("app.properties", line + "\npool=9\n"),
            callEditFile("app.properties", line, "# pool\n" + line),
            callEditFile("app.properties", "password=Vx5", "x"));
    assertThat(run.getModelInput()).doesNotContain(VALUE, "DIGIT FOUR");
    assertThat(environment.readFile("app.properties"))
        .isEqualTo("# pool\r\ndb.password=" + VALUE + "\r\npool=9\r\n");
    assertThat(environment.workspaceRoot.resolve("copy.properties")).doesNotExist();
  }

  @Test
  void valueIsMaskedWithoutItsKeyUnlessItIsAWordOfTheSource() throws Exception {
    environment.initRepository(
        "",
        "app.properties",
        "a.password=" + VALUE + "\nb.password=inventory\n",
        "Shop.java",
        "int inventory;\n",
        "job.sh",
        "cut -d= -f2 app.properties; cat Shop.java");
    assertThat(
            environment
                .runTask(DENY_ALL, callRunCommand("bash job.sh"))
                .getToolResults()
                .getFirst())
        .doesNotContain(VALUE)
        .contains("int inventory;");
  }

  @Test
  void commandsGetToolSettingsWithoutCredentialsAndNoSecretOfADependency() throws Exception {
    environment
        .initRepository(
            "",
            ".gitignore",
            "vendor/\n",
            "job.sh",
            "cat .npmrc web/.npmrc vendor/a/b/.env 2>/dev/null; cat d*mo/.env")
        .writeFile(".npmrc", "ignore-scripts=true\n//a/:_authToken=canary\n");
    environment.writeFile("web/.npmrc", "save-exact=true\n");
    environment.writeFile("vendor/a/b/.env", "canary\n");
    String script = "d=$(printf 'd\\351mo'); mkdir $d; echo canary > $d/.env";
    assertThat(
            new ProcessBuilder("sh", "-c", script)
                .directory(environment.workspaceRoot.toFile())
                .start()
                .waitFor())
        .isZero();
    TaskRunRecorder run =
        environment.runTask(DENY_ALL, callRunCommand("bash job.sh"), callReadFile("web/.npmrc"));
    assertThat(run.getToolResults().getFirst())
        .startsWith("ignore-scripts=true\n")
        .contains("save-exact=true\n")
        .doesNotContain("canary");
    assertThat(run.getToolResults().getLast()).isEqualTo("save-exact=true\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cp .env __init__.py",
        "(echo B=1; sort .env) | sed 's/=.*/=x/' > named.txt",
        "tar czf a.tgz .env; tar cJf b.txz a.tgz; rm a.tgz",
        "bzip2 < .env > a.bz2",
        "python3 -m zipfile -c a.zip .env",
        "cp .env a.txt; git add a.txt; git commit -qm a; rm a.txt",
        "cp -r web site"
      })
  void outputWithTheContentOfAHiddenPathIsRefused(String script) throws Exception {
    environment
        .initRepository("secrets: [web/keys/]\n", "job.sh", script)
        .writeFile(".env", "A=canary\n");
    environment.writeFile("web/keys/a", "canary\n");
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh && touch named.txt"));
    assertThat(run.getToolResults().getLast())
        .containsPattern("incomplete copy of (\\.env|web/keys)");
    assertThat(environment.workspaceRoot.resolve("named.txt")).doesNotExist();
  }

  @Test
  void copyOfAHiddenFileIsRefusedAfterADetourThroughScratch() throws Exception {
    environment.initRepository("", "job.sh", "cp .env /tmp/copy").writeFile(".env", "A=canary\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("bash job.sh"), callRunCommand("cp /tmp/copy a.txt"));
    assertThat(run.getToolResults().getLast()).contains("incomplete copy of .env");
  }

  @Test
  void scriptThatOnlyLoadsAHiddenFileKeepsItsOutput() throws Exception {
    environment
        .initRepository(
            "",
            "job.sh",
            "set -e; . ./.env; env $(cat .env) touch empty.txt; python3 -m json.tool credentials.json; tar czf a.tgz job.sh")
        .writeFile(".env", "A=canary\n");
    environment.writeFile("credentials.json", "{\"token\": \"canary\"}\n");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getPublishCard().paths()).containsExactly("a.tgz", "empty.txt");
    assertThat(run.getModelInput()).doesNotContain("canary");
  }

  @Test
  void placeholderThatACommandWritesIsRestoredOnlyInItsOwnFile() throws Exception {
    environment.initRepository("", "app.properties", "db.password=" + VALUE + "\n");
    String line = redactText("db.password=" + VALUE);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callRunCommand("echo '" + line + "' > copy.properties"),
            callRunCommand("printf '%s\\n' pool=9 '" + line + "' > app.properties"));
    assertThat(environment.readFile("app.properties"))
        .isEqualTo("pool=9\ndb.password=" + VALUE + "\n");
    assertThat(environment.workspaceRoot.resolve("copy.properties")).doesNotExist();
    assertThat(run.getModelInput()).doesNotContain(VALUE);
  }

  @Test
  void secretFileThatIsSavedDuringACommandIsMaskedAndThenHidden() throws Exception {
    environment.initRepository(
        "",
        "wait.sh",
        "touch /tmp/started; until test -e /tmp/saved; do sleep 0.01; done; echo using Vx4made''UpPass",
        "job.sh",
        "cat .env");
    var save =
        new FutureTask<>(() -> {
          Path stages = environment.dataDirectory.resolve("stages");
          while (!Thread.interrupted()) {
            try (Stream<Path> matches =
                Files.find(stages, 4, (path, _) -> path.endsWith("tmp/started"))) {
              Optional<Path> started = matches.findFirst();
              if (started.isPresent()) {
                environment.writeFile(".env", "DB_PASSWORD=" + VALUE + "\n");
                return Files.createFile(started.get().resolveSibling("saved"));
              }
            } catch (NoSuchFileException | UncheckedIOException e) { // The stage is being created.
            }
            Thread.sleep(10);
          }
          return stages;
        });
    Thread.ofVirtual().start(save);
    try {
      TaskRunRecorder run =
          environment.runTask(
              ALLOW_ALL, callRunCommand("bash wait.sh"), callRunCommand("bash job.sh"));
      assertThat(run.getToolResults().getFirst()).contains("using [masked-secret:");
      assertThat(run.getToolResults().getLast()).doesNotContain("DB_PASSWORD");
    } finally {
      save.cancel(true);
    }
  }

  private String redactText(String text) throws IOException {
    Path keyFile = new DataDirectory(environment.dataDirectory).getPlaceholderKeyFile();
    environment.getApp();
    return new SecretRedactor(() -> PlaceholderKey.loadKey(keyFile)).redactText(text);
  }

  @Test
  void copyOfAHiddenFileIsCompleteOrRefused() throws Exception {
    environment
        .initRepository("", "web/a.js", "1\n", "job.sh", "cp web/dev.key web/dev.key.bak")
        .writeFile("web/dev.key", "canary\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("cp -r web site"), callRunCommand("bash job.sh"));
    assertThat(environment.readFile("site/dev.key")).isEqualTo("canary\n");
    assertThat(run.getToolResults().getLast()).contains("incomplete copy");
    assertThat(run.getModelInput()).doesNotContain("canary");
    assertThat(environment.workspaceRoot.resolve("web/dev.key.bak")).doesNotExist();
  }
}
