package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Determines from {@code /proc} which process tree has a TCP socket open. */
public final class SocketOwnership {
  private static final int LOCAL_ADDRESS_COLUMN = 1;
  private static final int REMOTE_ADDRESS_COLUMN = 2;
  private static final int STATE_COLUMN = 3;
  private static final String LISTENING_STATE = "0A";
  private static final int INODE_COLUMN = 9;
  private static final int HEX_DIGITS_PER_INT = 8;

  private SocketOwnership() {}

  /**
   * Returns the inode of the socket that connects {@code client} to {@code server} in the network
   * namespace of {@code namespacePid}; empty if no process has it open.
   */
  static Optional<String> findSocketInode(
      long namespacePid, InetSocketAddress client, InetSocketAddress server) throws IOException {
    for (String[] columns : readSocketTable(namespacePid)) {
      if (!columns[INODE_COLUMN].equals("0")
          && parseAddress(columns[LOCAL_ADDRESS_COLUMN]).equals(client)
          && parseAddress(columns[REMOTE_ADDRESS_COLUMN]).equals(server)) {
        return Optional.of(columns[INODE_COLUMN]);
      }
    }
    return Optional.empty();
  }

  /** Returns the sorted ports on which {@code rootProcess} or a descendant listens. */
  public static List<Integer> listListeningPorts(ProcessHandle rootProcess) {
    Set<Integer> ports = new TreeSet<>();
    try {
      for (String[] columns : readSocketTable(rootProcess.pid())) {
        if (columns[STATE_COLUMN].equals(LISTENING_STATE)
            && ownsSocket(rootProcess, columns[INODE_COLUMN])) {
          ports.add(parseAddress(columns[LOCAL_ADDRESS_COLUMN]).getPort());
        }
      }
    } catch (IOException _) {
      // The process has exited.
    }
    return List.copyOf(ports);
  }

  private static List<String[]> readSocketTable(long namespacePid) throws IOException {
    List<String[]> rows = new ArrayList<>();
    for (String tableName : List.of("tcp", "tcp6")) {
      Path table = Path.of("/proc", Long.toString(namespacePid), "net", tableName);
      if (Files.exists(table)) {
        Files.readAllLines(table, US_ASCII).stream()
            .skip(1)
            .forEach(row -> rows.add(row.strip().split(" +", -1)));
      }
    }
    return rows;
  }

  /** The kernel prints an address as 32-bit integers in native byte order, then the port. */
  private static InetSocketAddress parseAddress(String text) throws IOException {
    int colonIndex = text.indexOf(':');
    ByteBuffer address = ByteBuffer.allocate(colonIndex / 2).order(ByteOrder.nativeOrder());
    for (int index = 0; index < colonIndex; index += HEX_DIGITS_PER_INT) {
      address.putInt(HexFormat.fromHexDigits(text, index, index + HEX_DIGITS_PER_INT));
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(address.array()),
        HexFormat.fromHexDigits(text, colonIndex + 1, text.length()));
  }

  /** Tests whether {@code rootProcess} or a descendant has the socket {@code inode} open. */
  static boolean ownsSocket(ProcessHandle rootProcess, String inode) {
    Path socketLink = Path.of("socket:[" + inode + "]");
    return Stream.concat(Stream.of(rootProcess), rootProcess.descendants())
        .flatMap(SocketOwnership::listDescriptors)
        .anyMatch(descriptor -> isLinkTo(descriptor, socketLink));
  }

  private static Stream<Path> listDescriptors(ProcessHandle process) {
    try {
      return FileTrees.listEntries(Path.of("/proc", Long.toString(process.pid()), "fd")).stream();
    } catch (IOException | UncheckedIOException _) {
      // The process has exited or is not inspectable.
      return Stream.empty();
    }
  }

  private static boolean isLinkTo(Path descriptor, Path target) {
    try {
      return Files.readSymbolicLink(descriptor).equals(target);
    } catch (IOException _) {
      // The descriptor was closed after it was listed.
      return false;
    }
  }
}
