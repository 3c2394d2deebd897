package dev.countersign.sandbox.proxy;

import static java.util.stream.Collectors.joining;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;

/**
 * Rewrites the heads of plain HTTP messages. A connection carries one request, because the next
 * could be for another host, so both the server and the client are sent {@code Connection: close}.
 */
final class HttpHeadRewriter {
  private static final int MAX_HEAD_BYTES = 64 * 1024;
  private static final String HOP_BY_HOP_HEADERS = "connection|keep-alive|proxy-[\\w-]+";

  private HttpHeadRewriter() {}

  /** Returns the lines of the next head, or none if it exceeds {@link #MAX_HEAD_BYTES}. */
  static List<String> readHead(DataInputStream input) throws IOException {
    var head = new StringBuilder();
    while (head.length() < MAX_HEAD_BYTES) {
      head.append((char) input.readUnsignedByte());
      if (head.indexOf("\n\r\n", head.length() - 3) >= 0
          || head.indexOf("\n\n", head.length() - 2) >= 0) {
        return head.toString().strip().lines().toList();
      }
    }
    return List.of();
  }

  static String rewriteRequest(String requestLine, String host, List<String> head) {
    boolean upgrade = head.stream().anyMatch(header -> header.matches("(?is)upgrade:.*"));
    return "%s\r\nHost: %s\r\n%sConnection: %s\r\n\r\n"
        .formatted(
            requestLine,
            host,
            formatHeadersExcept(head, "host|" + HOP_BY_HOP_HEADERS),
            upgrade ? "Upgrade, close" : "close");
  }

  static String rewriteResponse(List<String> head) {
    String statusLine = head.getFirst();
    return "%s\r\n%s%s\r\n"
        .formatted(
            statusLine,
            formatHeadersExcept(head, HOP_BY_HOP_HEADERS),
            isInterimResponse(head)
                ? ""
                : statusLine.matches("(?s)\\S+ 101\\b.*")
                    ? "Connection: Upgrade\r\n"
                    : "Connection: close\r\n");
  }

  /** Returns the Content-Length of a response if that delimits it, otherwise no bound. */
  static long getMaxBodyLength(List<String> head) {
    boolean unbounded =
        head.getFirst().matches("(?s)\\S+ 101\\b.*")
            || head.stream().anyMatch(header -> header.matches("(?is)transfer-encoding:.*"));
    return head.stream()
        .filter(header -> !unbounded && header.matches("(?i)content-length:\\s*\\d{1,18}\\s*"))
        .map(header -> Long.parseLong(header.replaceAll("\\D", "")))
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }

  /** Whether another response head follows, as after {@code 100 Continue}. */
  static boolean isInterimResponse(List<String> head) {
    return head.getFirst().matches("(?s)\\S+ 1(?!01)\\d\\d\\b.*");
  }

  private static String formatHeadersExcept(List<String> head, String namePattern) {
    return head.stream()
        .skip(1)
        .filter(header -> !header.matches("(?is)(" + namePattern + "):.*"))
        .map(header -> header + "\r\n")
        .collect(joining());
  }
}
