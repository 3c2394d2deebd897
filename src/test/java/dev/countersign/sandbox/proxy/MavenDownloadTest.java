package dev.countersign.sandbox.proxy;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the Maven on {@code PATH} in the sandbox, against a repository on loopback. */
class MavenDownloadTest {
  private static final String PARENT_COORDINATES =
      "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  @AutoClose private final LoopbackWebServer repository = new LoopbackWebServer();

  MavenDownloadTest() throws IOException {}

  @Test
  void mavenDownloadsThroughTheProxyAfterOneCard() throws Exception {
    environment.variables.put("PATH", System.getenv("PATH"));
    environment.writeFile(
        "../repository/test/parent/1/parent-1.pom",
        "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>"
            .formatted(PARENT_COORDINATES));
    repository.serveDirectory(environment.tempDirectory.resolve("repository"));
    String pom =
        """
        <project><modelVersion>4.0.0</modelVersion><artifactId>child</artifactId>
        <parent>%s<relativePath/></parent>
        <repositories><repository><id>central</id><url>%s</url></repository></repositories></project>
        """
            .formatted(PARENT_COORDINATES, repository.getUrl("/files/"));
    // An empty http.nonProxyHosts makes the JVM send loopback requests to the proxy too.
    String script =
        "MAVEN_OPTS='-Dhttp.nonProxyHosts= -XX:TieredStopAtLevel=1' mvn -B -gs empty.xml validate";

    TaskRunRecorder run =
        environment
            .initRepository("", "pom.xml", pom, "empty.xml", "<settings/>", "build.sh", script)
            .runTask(ALLOW_ALL, callRunCommand("bash build.sh"));

    assertThat(run.getToolResults().getFirst()).contains("BUILD SUCCESS");
    assertThat(run.getActionCards())
        .flatExtracting(Card::network)
        .containsExactly(repository.getAddress());
  }
}
