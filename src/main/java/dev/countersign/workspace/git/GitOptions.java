package dev.countersign.workspace.git;

import java.util.List;

/** Global options of the git program. */
public final class GitOptions {
  /** Prevents git from starting the repository's hooks and its file system monitor. */
  public static final List<String> DISABLE_HOOKS =
      List.of("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false");

  private GitOptions() {}
}
