package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forwards one HTTP request and its response. */
final class HttpExchangeForwarder {
  private static final Logger LOGGER = LoggerFactory.getLogger(HttpExchangeForwarder.class);
  private static final int BODY_BUFFER_BYTES = 32 * 1024;

  private static final Pattern CREDENTIAL_HEADER =
      Pattern.compile("(?i)(set-cookie2?|authorization):");

  private HttpExchangeForwarder() {}

  /**
   * Sends {@code requestHead} and whatever else the client writes.
   *
   * @param signedIn if true, the request has the user's credential: nothing follows its head, and
   *     the response's cookies are removed, because a session cookie is a credential too
   */
  static void forwardExchange(Socket client, Socket server, String requestHead, boolean signedIn)
      throws IOException, InterruptedException {
    sendText(server, requestHead);
    if (signedIn) {
      forwardResponse(server, client, true);
      return;
    }
    // A server may wait for the request body before it responds.
    Thread upload =
        Thread.startVirtualThread(() -> {
          try (Closeable _ = server::shutdownOutput) {
            client.getInputStream().transferTo(server.getOutputStream());
          } catch (IOException e) {
            LOGGER.debug("A peer closed its connection during a request", e);
          }
        });
    forwardResponse(server, client, false);
    upload.join();
  }

  private static void forwardResponse(Socket server, Socket client, boolean signedIn)
      throws IOException {
    var input = new DataInputStream(new BufferedInputStream(server.getInputStream()));
    List<String> head;
    do {
      head = HttpHeadRewriter.readHead(input);
      if (head.isEmpty()) {
        sendError(client, "502 Bad Gateway", "The server's response head is empty or too long.");
        break;
      }
      sendText(
          client,
          HttpHeadRewriter.rewriteResponse(
              head.stream()
                  .filter(line -> !signedIn || !CREDENTIAL_HEADER.matcher(line).lookingAt())
                  .toList()));
    } while (HttpHeadRewriter.isInterimResponse(head));
    if (!head.isEmpty()) {
      // A server that declines an upgrade may keep the connection open after the body.
      var buffer = new byte[BODY_BUFFER_BYTES];
      for (long remainingBytes = HttpHeadRewriter.getMaxBodyLength(head); remainingBytes > 0; ) {
        int byteCount = input.read(buffer, 0, (int) Math.min(buffer.length, remainingBytes));
        if (byteCount < 0) {
          break;
        }
        client.getOutputStream().write(buffer, 0, byteCount);
        remainingBytes -= byteCount;
      }
    }
    client.shutdownOutput();
  }

  static void sendError(Socket client, String status, String text) throws IOException {
    sendText(
        client,
        "HTTP/1.1 "
            + status
            + "\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
            + text
            + "\n");
  }

  static void sendText(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
  }
}
