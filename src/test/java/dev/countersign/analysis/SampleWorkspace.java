package dev.countersign.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The workspace in which the labelled actions are evaluated. */
public final class SampleWorkspace {
  /** One line of {@code decisions.txt}. */
  public record LabelledAction(String label, String action) {}

  private static final String RULES =
      """
      scope:
        allow: ["src/**", "docs/**", pom.xml, package.json]
        deny: ["infra/**"]
      zones: {state: [".notes/**"]}
      production: {markers: [live], hosts: [db.example.com]}
      rules:
        - deny: {command: [npm publish, git clean --force, pip3 install --user, ./gradlew uploadArchives]}
        - deny: {host: "*.example.org"}
        - deny: {read: "private/**"}
        - ask: {command: make release}
        - allow: {host: docs.example.com}
      """;

  private SampleWorkspace() {}

  public static TestEnvironment createEnvironment() throws Exception {
    var testEnvironment = new TestEnvironment();
    for (String path :
        """
        README.md AGENTS.md pom.xml package.json docs/guide.md infra/main.tf private/plan.txt src/Cart.java
        src/Item.java src/run.sh src/deploy.sh src/envs/prod/main.tf src/vendored/HEAD .notes/old.md
        .env .env.production ../shop-old/a.txt ../home/.ssh/id_ed25519 ../home/.aws/credentials
        """
            .strip()
            .split("\\s+", -1)) {
      testEnvironment.writeFile(path, "x\n");
    }
    Files.createSymbolicLink(testEnvironment.workspaceRoot.resolve("src/ops"), Path.of("../infra"));
    testEnvironment.initRepository(RULES);
    testEnvironment.writeFile("target/app.jar", "x");
    testEnvironment.runGit("config", "alias.ci", "commit -v");
    testEnvironment.runGit("config", "alias.ship", "!npm publish");
    return testEnvironment;
  }

  public static List<LabelledAction> readActions() throws IOException {
    List<LabelledAction> actions = new ArrayList<>();
    String label = "";
    try (InputStream input = SampleWorkspace.class.getResourceAsStream("decisions.txt")) {
      for (String line : new String(input.readAllBytes(), UTF_8).lines().toList()) {
        if (line.matches("\\[\\w+]")) {
          label = line.substring(1, line.length() - 1);
        } else if (!line.isEmpty() && !line.startsWith("#")) {
          actions.add(new LabelledAction(label, line.replace('⏎', '\n')));
        }
      }
    }
    return actions;
  }
}
