package dev.countersign.gateway.command;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommittedSecretsTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  CommittedSecretsTest() throws IOException {}

  @BeforeEach
  void commitSecrets() throws Exception {
    environment.initRepository(
        "rules: [{deny: {read: 'h r/**'}}]",
        "h r/pay.txt",
        "canary one\n",
        "conf/server.key",
        "canary two\n",
        "open.txt",
        "canopy\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"git log -p", "git show HEAD", "git grep can HEAD"})
  void gitOutputOmitsHiddenContent(String command) throws Exception {
    assertThat(environment.runTask(ALLOW_ALL, callRunCommand(command)).getModelInput())
        .contains("canopy")
        .doesNotContain("canary");
  }

  @Test
  void renamingTheParentDirectoryDoesNotExposeAHiddenFile() throws Exception {
    environment.writeFile("job.sh", "mv conf moved; ln open.txt kept; echo RAN\n");
    assertThat(
            environment
                .runTask(TaskRunRecorder.DENY_ALL, callRunCommand("sh job.sh; cat moved/*"))
                .getModelInput())
        .doesNotContain("canary");
    TaskRunRecorder run =
        environment.runTask(
            card -> card.kind() == Card.Kind.ACTION ? TaskRunRecorder.ONCE : CardAnswer.DENY,
            callRunCommand("sh job.sh"),
            callRunCommand("grep -r can . --exclude-dir=.git"));
    assertThat(run.getModelInput()).contains("RAN", "canopy").doesNotContain("canary");
  }
}
