package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.List;

/**
 * Extracts a workspace and its data directory as a release stored them. The archives are never
 * regenerated.
 */
final class ReleaseArchive {
  static final Path ORIGINAL_WORKSPACE = Path.of("/srv/shop");

  private ReleaseArchive() {}

  /** Rewrites the workspace's path everywhere except in the history, whose hashes cover it. */
  static void extractArchive(TestEnvironment environment, String version, int expectedSchemaVersion)
      throws Exception {
    Process tar =
        new ProcessBuilder("tar", "-xzpf", "-", "-C", environment.tempDirectory.toString())
            .redirectErrorStream(true)
            .start();
    try (InputStream archive =
            ReleaseArchive.class.getResourceAsStream("stored-by-" + version + ".tar.gz");
        OutputStream stdin = tar.getOutputStream()) {
      archive.transferTo(stdin);
    }
    assertThat(tar.waitFor()).as(tar.inputReader().readAllAsString()).isZero();
    for (String parent : List.of("stages", "journals")) {
      Files.move(
          environment
              .dataDirectory
              .resolve(parent)
              .resolve(Workspace.computeId(ORIGINAL_WORKSPACE)),
          getWorkspaceDirectory(environment, parent));
    }
    for (Path journal : FileTrees.listEntries(getWorkspaceDirectory(environment, "journals"))) {
      if (Files.exists(journal.resolve("journal.json"))) {
        replaceText(
            journal.resolve("journal.json"),
            ORIGINAL_WORKSPACE.toString(),
            environment.workspaceRoot.toString());
      }
    }
    Path database = environment.dataDirectory.resolve("database/countersign.db");
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database)) {
      for (String table : List.of("accepted_rules", "grants", "spend")) {
        try (PreparedStatement update =
            connection.prepareStatement("UPDATE " + table + " SET workspace = ?")) {
          update.setString(1, environment.workspaceRoot.toString());
          assertThat(update.executeUpdate()).isPositive();
        }
      }
    }
    assertThat(ByteBuffer.wrap(Files.readAllBytes(database)).getInt(60))
        .as("user_version")
        .isEqualTo(expectedSchemaVersion);
  }

  static Path getWorkspaceDirectory(TestEnvironment environment, String parent) {
    return environment
        .dataDirectory
        .resolve(parent)
        .resolve(Workspace.computeId(environment.workspaceRoot));
  }

  static void replaceText(Path file, String target, String replacement) throws IOException {
    assertThat(file).content().contains(target);
    Files.writeString(file, Files.readString(file).replace(target, replacement));
  }
}
