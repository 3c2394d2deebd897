package dev.countersign.approval;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class NeedlessCardTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  NeedlessCardTest() throws IOException {}

  @Test
  void unrunnableAndHarmlessCommandsRaiseNoCard() throws Exception {
    environment.initRepository("");
    TaskRunRecorder run =
        environment.runTask(
            DENY_ALL,
            callRunCommand("if then fi ("),
            callRunCommand("sudo touch a.txt"),
            callRunCommand("ls /etc"),
            callRunCommand("find / -maxdepth 1"));
    assertThat(run.cards).isEmpty();
    assertThat(run.getToolResults())
        .satisfiesExactly(
            result -> assertThat(result).contains("syntax error"),
            result -> assertThat(result).contains("sudo cannot"),
            result -> assertThat(result).contains("passwd"),
            result -> assertThat(result).contains("/usr"));
  }

  @Test
  void restoringTheAgentsOwnChangeRaisesNoCard() throws Exception {
    environment.initRepository("", "pom.xml", "1\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("pom.xml", "1", "2"),
            callEditFile("pom.xml", "2", "1"),
            callEditFile("pom.xml", "1", "3"),
            callRunCommand("git checkout pom.xml"));
    assertThat(run.cards).hasSize(2);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void restoringOverUncommittedWorkRaisesACard() throws Exception {
    environment.initRepository("", "pom.xml", "1\n").writeFile("pom.xml", "mine\n");
    assertThat(
            environment.runTask(DENY_ALL, callRunCommand("git checkout pom.xml")).getActionCards())
        .hasSize(1);
  }

  @Test
  void onlyMigrationsInAPackageNamedMigrationsRaiseACard() throws Exception {
    environment.initRepository("");
    List<String> migrations =
        List.of(
            "app/migrations/0001_initial.py",
            "app/migrations/add_users.py",
            "app/migrations/users.sql",
            "app/migrations/versions/abc.py",
            "app/migrations/2024_users/up.go",
            "migrations/users.py");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            Stream.concat(
                    Stream.of(
                        "orm/db/migrations/loader.py",
                        "orm/db/migrations/operations/base.py",
                        "tests/migrations/test_loader.py"),
                    migrations.stream())
                .map(path -> callWriteFile(path, "x"))
                .toArray(FakeModel.ResponseStep[]::new));
    assertThat(run.getActionCards()).flatExtracting(Card::paths).isEqualTo(migrations);
  }

  @Test
  void scopeNamesADirectory() throws Exception {
    environment.initRepository("").writeFile("../notes/a.txt", "x\n");
    assertThat(environment.runTask(DENY_ALL, callRunCommand("grep -r x ../notes")).getActionCards())
        .extracting(Card::scope)
        .containsExactly("one directory with all its contents");
  }
}
