package dev.countersign.sandbox;

/**
 * The guarantees of a {@link SandboxBackend}.
 *
 * @param isolatesFileSystem a process accesses only the stage, system programs and the request's
 *     bind mounts, and its home directory is private
 * @param isolatesNetwork every connection passes the request's authorizer, and the loopback
 *     interface is private to the task
 * @param preservesWorkspacePath the stage is mounted at the workspace's own path; if false, a
 *     process starts in a copy, and the workspace's path refers to the real files
 * @param hasPrivateTmp {@code /tmp} is private to the task; if false, only {@code $TMPDIR} is
 */
public record SandboxCapabilities(
    boolean isolatesFileSystem,
    boolean isolatesNetwork,
    boolean preservesWorkspacePath,
    boolean hasPrivateTmp) {
  public static final SandboxCapabilities FULL = new SandboxCapabilities(true, true, true, true);
  public static final SandboxCapabilities NONE =
      new SandboxCapabilities(false, false, false, false);

  /**
   * Tests whether every guarantee applies. Policy evaluation relies on all of them together, and
   * the history stores this value as {@code standing.confined}.
   */
  public boolean isConfined() {
    return equals(FULL);
  }
}
