package dev.countersign.platform;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * The proxy and the certificate authorities of the user's environment, for one destination. Equal
 * settings can share an HTTP client.
 *
 * @param secure whether the destination uses TLS
 * @param authorityPaths the PEM files and directories that are trusted besides the JDK's
 *     authorities
 */
public record NetworkSettings(
    boolean secure, Optional<UpstreamProxy> proxy, List<Path> authorityPaths) {
  /** The variables that name files or directories of certificate authorities. */
  public static final List<String> AUTHORITY_VARIABLES =
      List.of(
          "SSL_CERT_FILE",
          "SSL_CERT_DIR",
          "NODE_EXTRA_CA_CERTS",
          "REQUESTS_CA_BUNDLE",
          "CURL_CA_BUNDLE",
          "GIT_SSL_CAINFO",
          "PIP_CERT",
          "CARGO_HTTP_CAINFO",
          "NIX_SSL_CERT_FILE",
          "AWS_CA_BUNDLE",
          "npm_config_cafile");

  public static final NetworkSettings DIRECT_HTTP =
      new NetworkSettings(false, Optional.empty(), List.of());

  /** A packaged runtime has its own trust store, which lacks what an administrator added here. */
  private static final List<String> SYSTEM_BUNDLES =
      List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt");

  private static final Pattern PEM_CERTIFICATE =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]++-----END CERTIFICATE-----");

  static {
    // By default the JDK removes Basic credentials from a CONNECT request.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
  }

  public static NetworkSettings of(Map<String, String> environment, URI destination)
      throws IOException {
    boolean secure = "https".equalsIgnoreCase(destination.getScheme());
    int port = destination.getPort() >= 0 ? destination.getPort() : secure ? 443 : 80;
    return new NetworkSettings(
        secure,
        UpstreamProxy.findProxy(environment, secure, String.valueOf(destination.getHost()), port),
        secure ? listAuthorityPaths(environment) : List.of());
  }

  /** Returns the readable paths that {@link #AUTHORITY_VARIABLES} name. */
  public static List<Path> listAuthorityPaths(Map<String, String> environment) {
    return AUTHORITY_VARIABLES.stream()
        .flatMap(
            name -> Arrays.stream(environment.getOrDefault(name, "").split(File.pathSeparator)))
        .flatMap(value -> PortablePaths.parseVariable(value).stream())
        .filter(path -> path.isAbsolute() && Files.isReadable(path))
        .distinct()
        .toList();
  }

  /** Returns the readable files of {@code path}, which is a file or a directory. */
  public static List<Path> listAuthorityFiles(Path path) throws IOException {
    try (Stream<Path> files = Files.isDirectory(path) ? Files.list(path) : Stream.of(path)) {
      return files.filter(file -> Files.isRegularFile(file) && Files.isReadable(file)).toList();
    }
  }

  /** Returns the PEM certificates in {@code file}, without any key that it also contains. */
  public static List<String> readCertificates(Path file) throws IOException {
    return PEM_CERTIFICATE
        .matcher(Files.readString(file, ISO_8859_1))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  public HttpClient.Builder createClientBuilder() throws IOException {
    HttpClient.Builder builder = HttpClient.newBuilder();
    proxy.ifPresent(upstream ->
        builder.proxy(ProxySelector.of(new InetSocketAddress(upstream.host(), upstream.port()))));
    // The placeholder context avoids loading the ciphers and the trust store.
    return secure
        ? builder.sslContext(createSslContext(loadAuthorities()))
        : builder
            .sslContext(new SSLContext(null, null, "none") {})
            .sslParameters(new SSLParameters());
  }

  /** The JDK sends the proxy's credentials to the proxy only, also for a tunnel. */
  public HttpRequest.Builder createRequestBuilder(URI uri) {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri);
    proxy
        .flatMap(UpstreamProxy::authorization)
        .ifPresent(credentials -> request.header("Proxy-Authorization", credentials));
    return request;
  }

  /** Returns the authorities of the JDK, of the system and of {@code authorityPaths}. */
  public KeyStore loadAuthorities() throws IOException {
    Set<String> pemBlocks = new LinkedHashSet<>();
    for (Path path :
        Stream.concat(SYSTEM_BUNDLES.stream().map(Path::of), authorityPaths.stream()).toList()) {
      for (Path file : listAuthorityFiles(path)) {
        pemBlocks.addAll(readCertificates(file));
      }
    }
    try {
      var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      List<Certificate> authorities =
          new ArrayList<>(
              List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()));
      authorities.addAll(
          CertificateFactory.getInstance("X.509")
              .generateCertificates(
                  new ByteArrayInputStream(String.join("\n", pemBlocks).getBytes(ISO_8859_1))));
      var store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate authority : new LinkedHashSet<>(authorities)) {
        store.setCertificateEntry("authority-" + store.size(), authority);
      }
      return store;
    } catch (GeneralSecurityException e) {
      throw new IOException(
          "cannot load the certificate authorities in " + authorityPaths + ": " + e.getMessage(),
          e);
    }
  }

  public static SSLContext createSslContext(KeyStore authorities) throws IOException {
    try {
      var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(authorities);
      var context = SSLContext.getInstance("TLS");
      context.init(null, factory.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot set up TLS: " + e.getMessage(), e);
    }
  }
}
