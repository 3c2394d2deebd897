package dev.countersign.gateway;

import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests the discovery and loading of skills. */
class SkillsTest {
  private static final String TIDY_PATH = ".claude/skills/tidy/SKILL.md";
  private static final String TIDY =
      "\uFEFF---\r\nname: tidy\r\ndescription: Use when: imports are unsorted\r\nallowed-tools: Write\r\n---\r\nProject body.";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  SkillsTest() throws IOException {
    testEnvironment.writeFile(
        "../home/.agents/skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Mine\n---\nUser body.");
    testEnvironment.writeFile(
        "../home/.agents/skills/deploy/SKILL.md",
        "---\ndescription: >\n  Ships\n  it\n---\nUse postgres://app:Xk29fjw0Qz7Lp@db/x");
    testEnvironment.writeFile("../home/.agents/skills/broken/SKILL.md", "No front matter.");
  }

  @Test
  void descriptionsAreOfferedAndBodyIsLoadedOnUseWithoutAGrant() throws Exception {
    testEnvironment.initRepository("scope: {deny: [infra/**]}", TIDY_PATH, TIDY);
    TaskRunRecorder run =
        testEnvironment.runTask(
            DENY_ALL,
            callTool("use_skill", "name", "tidy"),
            callTool("use_skill", "name", "deploy"),
            callTool("use_skill", "name", "absent"),
            callWriteFile("infra/a", "x"),
            replyText("Done."));
    assertThat(run.model.requests.getFirst().tools().toString())
        .contains("tidy: Use when: imports are unsorted", "deploy: Ships it")
        .doesNotContain("Mine", "Project body");
    assertThat(run.getToolResults().get(0)).endsWith("Project body.");
    assertThat(run.getToolResults().get(1)).contains("Use postgres://").doesNotContain("Xk29");
    assertThat(run.getToolResults().get(2)).contains("The skills are: tidy, deploy.");
    assertThat(run.getToolResults().get(3)).contains("scope.deny");
    assertThat(run.cards).isEmpty();
    assertThat(run.events.toString())
        .contains("broken was not loaded: it does not start with YAML front matter");
  }

  @Test
  void untrustedWorkspaceContributesNoSkill() throws Exception {
    testEnvironment.writeFile(TIDY_PATH, TIDY);
    TaskRunRecorder run = testEnvironment.runTask(TaskRunRecorder.ALLOW_ALL, replyText("Done."));
    assertThat(run.model.requests.getFirst().tools().toString())
        .contains("tidy: Mine")
        .doesNotContain("unsorted");
  }
}
