package dev.countersign.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The sandbox could not be set up, so the command did not run. The message names the fix. */
public final class SandboxUnavailableException extends IOException {
  private static final long serialVersionUID = 1L;

  private static final Path APPARMOR_RESTRICTION =
      Path.of("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
  private static final String APPARMOR_FIX =
      " AppArmor restricts user namespaces. To allow them for bubblewrap, run:"
          + " echo 'abi <abi/4.0>, profile countersign-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }'"
          + " | sudo tee /etc/apparmor.d/countersign-bwrap && sudo apparmor_parser --replace /etc/apparmor.d/countersign-bwrap";

  public SandboxUnavailableException(String message) {
    super(message);
  }

  /**
   * Creates the exception for the {@code output} that bubblewrap printed when it failed to start.
   */
  public static SandboxUnavailableException fromStartupOutput(String output) {
    String fix = "";
    if (output.contains("Unknown option")) {
      fix = " Countersign needs bubblewrap 0.6 or newer.";
    } else if (output.contains("uid map")
        || output.contains("namespace")
        || output.contains("RTM_NEWADDR")) {
      fix =
          Files.exists(APPARMOR_RESTRICTION)
              ? APPARMOR_FIX
              : " Unprivileged user namespaces must be allowed: see the sysctl user.max_user_namespaces, or in a container its seccomp profile.";
    }
    return new SandboxUnavailableException(
        "The sandbox did not start (" + output.strip() + ")." + fix);
  }
}
