package dev.countersign.workspace.git;

import java.nio.file.Path;
import org.apache.commons.lang3.SystemUtils;
import org.eclipse.jgit.lib.Config;

/** The storage format of a repository, which is all that is taken from its configuration. */
public record RepositoryFormat(boolean sha256, boolean reftable) {
  /** Reads {@code configFile} without following its includes. A missing file has the defaults. */
  public static RepositoryFormat read(Path configFile) {
    Config config = GitRepository.readConfig(configFile);
    return new RepositoryFormat(
        "sha256".equals(config.getString("extensions", null, "objectformat")),
        "reftable".equals(config.getString("extensions", null, "refstorage")));
  }

  /** Returns the default configuration of a repository in this format. */
  String formatConfig() {
    return "[core]\n\trepositoryformatversion = "
        + (sha256 || reftable ? 1 : 0)
        + "\n\tfilemode = "
        + !SystemUtils.IS_OS_WINDOWS
        + "\n\tbare = false\n\tlogallrefupdates = true\n"
        + (sha256 || reftable ? "[extensions]\n" : "")
        + (sha256 ? "\tobjectformat = sha256\n" : "")
        + (reftable ? "\trefstorage = reftable\n" : "");
  }

  String getZeroId() {
    return "0".repeat(sha256 ? 64 : 40);
  }
}
