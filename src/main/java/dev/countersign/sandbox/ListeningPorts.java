package dev.countersign.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the listening TCP ports of a network namespace from procfs, without connecting to them. */
public final class ListeningPorts {
  /** Matches the local address, the remote address and the state {@code TCP_LISTEN}. */
  private static final Pattern LISTENER = Pattern.compile(": \\w+:(\\w{4}) \\w+:0000 0A ");

  private ListeningPorts() {}

  /** Returns the ports in the namespace of {@code process}, or none if it has exited. */
  public static Set<Integer> listPorts(ProcessHandle process) {
    Set<Integer> ports = new HashSet<>();
    for (String table : List.of("tcp", "tcp6")) {
      try {
        Matcher listener =
            LISTENER.matcher(Files.readString(Path.of("/proc/" + process.pid(), "net", table)));
        listener.results().forEach(match -> ports.add(Integer.parseInt(match.group(1), 16)));
      } catch (IOException _) {
        // The process has exited, or the kernel has no IPv6.
      }
    }
    return ports;
  }
}
