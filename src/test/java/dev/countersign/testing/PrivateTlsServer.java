package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A loopback HTTPS server whose certificate is signed by a new, private authority. */
public final class PrivateTlsServer implements AutoCloseable {
  /** The certificate also has this name, which only a {@link TunnelProxy} can reach. */
  public static final String HOST_NAME = "internal.example.test";

  private static final String CERTIFICATE_SCRIPT =
      """
      set -e
      request='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
      $request -subj /CN=authority -keyout authority.key -out authority.crt
      $request -subj /CN=server -keyout server.key -out server.crt -CA authority.crt -CAkey authority.key \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.2,DNS:$0
      openssl pkcs12 -export -inkey server.key -in server.crt -out server.p12 -passout pass:password
      """;

  public final Path authorityFile;

  /** Commands reach this address through the sandbox's proxy, unlike 127.0.0.1. */
  private final HttpsServer server =
      HttpsServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.2"), 0), 0);

  public PrivateTlsServer(Path keyDirectory, HttpHandler handler) throws Exception {
    Process openssl =
        new ProcessBuilder("sh", "-c", CERTIFICATE_SCRIPT, HOST_NAME)
            .directory(keyDirectory.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertThat(openssl.waitFor()).as(output).isZero();
    authorityFile = keyDirectory.resolve("authority.crt");
    char[] password = "password".toCharArray();
    var keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keyManagers.init(
        KeyStore.getInstance(keyDirectory.resolve("server.p12").toFile(), password), password);
    var context = SSLContext.getInstance("TLS");
    context.init(keyManagers.getKeyManagers(), null, null);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            handler.handle(exchange);
          }
        });
    server.start();
  }

  public InetSocketAddress getSocketAddress() {
    return server.getAddress();
  }

  public String getAddress() {
    return "127.0.0.2:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
