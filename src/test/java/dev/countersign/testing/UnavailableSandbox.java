package dev.countersign.testing;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Simulates a host on which bubblewrap cannot create namespaces, such as a default Ubuntu 24.04.
 */
public final class UnavailableSandbox {
  private UnavailableSandbox() {}

  public static TestEnvironment installIn(TestEnvironment testEnvironment) throws IOException {
    Path script =
        Files.createDirectory(testEnvironment.tempDirectory.resolve("blocked")).resolve("bwrap");
    Files.writeString(
        script, "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n");
    FileTrees.setMode(script, 0755);
    testEnvironment.variables.put(
        "PATH", script.getParent() + ":" + testEnvironment.variables.get("PATH"));
    return testEnvironment;
  }
}
