package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TestEnvironment;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The installed hook makes Claude Code fail closed. */
class ClaudeSafeguardsTest {
  @Test
  void hookBlocksOnFailureAndBindsResolvedPaths() throws Exception {
    try (var environment = new TestEnvironment()) {
      environment
          .getApp()
          .createHookInstaller()
          .planInstall("claude", false, Path.of("/bin/true"))
          .applyEdit();
      assertThat(environment.readFile("../home/.claude/settings.json"))
          .containsIgnoringWhitespaces("\"onFailure\":\"block\"", "\"bindResolvedPaths\":true");
    }
  }
}
