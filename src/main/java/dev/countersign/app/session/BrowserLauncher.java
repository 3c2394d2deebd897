package dev.countersign.app.session;

import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.lang3.SystemUtils;

/** Opens an address in the developer's default browser. */
public record BrowserLauncher(HostEnvironment host, Path workspace) {
  /** Returns false if no program that opens an address is installed. */
  public boolean openAddress(URI address) throws IOException {
    Optional<Path> program =
        host.findProgram(
            SystemUtils.IS_OS_WINDOWS ? "explorer" : SystemUtils.IS_OS_MAC ? "open" : "xdg-open",
            workspace);
    if (program.isPresent()) {
      var builder =
          new ProcessBuilder(program.get().toString(), address.toString())
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .redirectError(ProcessBuilder.Redirect.DISCARD);
      builder.environment().clear();
      builder.environment().putAll(host.environment());
      builder.start().getOutputStream().close();
    }
    return program.isPresent();
  }
}
