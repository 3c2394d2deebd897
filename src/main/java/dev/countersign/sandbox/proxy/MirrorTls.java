package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.sandbox.ToolSettings;
import dev.countersign.workspace.file.FileTrees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Ends a command's TLS connection to a mirror, and opens a verified one in its place. The
 * certificate names only the mirrors, cannot sign others, and is trusted only inside the sandbox.
 */
public final class MirrorTls {
  private static final Path PEM_BUNDLE = Path.of("/run/certificates/bundle.pem");
  private static final Path JAVA_TRUST_STORE = Path.of("/run/certificates/cacerts");
  private static final String ALIAS = "countersign-mirrors";

  /** PKCS #12 requires one. The mode of the data directory is what protects the key. */
  private static final String STORE_PASSWORD = "changeit";

  private final SSLContext serverContext;
  private final SSLContext clientContext;
  private final Map<Path, byte[]> files;

  MirrorTls(HostEnvironment host, List<String> mirrorHosts) throws IOException {
    try {
      KeyStore keys =
          KeyStore.getInstance(
              createKeyStore(host, mirrorHosts).toFile(), STORE_PASSWORD.toCharArray());
      var keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keyManagers.init(keys, STORE_PASSWORD.toCharArray());
      serverContext = SSLContext.getInstance("TLS");
      serverContext.init(keyManagers.getKeyManagers(), null, null);

      KeyStore authorities =
          new NetworkSettings(true, Optional.empty(), ToolSettings.listAuthorityPaths(host))
              .loadAuthorities();
      addJdkAuthorities(host, authorities);
      clientContext = NetworkSettings.createSslContext(authorities);
      authorities.setCertificateEntry(ALIAS, keys.getCertificate(ALIAS));
      var trustStore = new ByteArrayOutputStream();
      authorities.store(trustStore, STORE_PASSWORD.toCharArray());
      files =
          Map.of(PEM_BUNDLE, formatPem(authorities), JAVA_TRUST_STORE, trustStore.toByteArray());
    } catch (GeneralSecurityException e) {
      throw new IOException(
          "cannot set up TLS for the mirrors " + mirrorHosts + ": " + e.getMessage(), e);
    }
  }

  /** The JDK has no API that creates a certificate, so keytool does, once for each set of hosts. */
  private static Path createKeyStore(HostEnvironment host, List<String> mirrorHosts)
      throws IOException {
    String names =
        mirrorHosts.stream()
            .map(name -> (name.matches("[\\d.]+") ? "ip:" : "dns:") + name)
            .collect(joining(","));
    Path directory = Files.createDirectories(host.getDataDirectory().getMirrorKeyDirectory());
    Path file = directory.resolve(DigestUtils.sha256Hex(names) + ".p12");
    if (Files.exists(file)) {
      return file;
    }
    Path partialFile = Files.createTempDirectory(directory, "partial-").resolve("key.p12");
    try {
      var builder =
          new ProcessBuilder(
              ToolchainPaths.getRuntimeJdk().resolve("bin/keytool").toString(),
              "-genkeypair",
              "-keyalg",
              "EC",
              "-groupname",
              "secp256r1",
              "-alias",
              ALIAS,
              "-dname",
              "CN=" + ALIAS,
              "-startdate",
              "-1d",
              "-validity",
              "7300",
              "-ext",
              "san=" + names,
              "-storepass",
              STORE_PASSWORD,
              "-keystore",
              partialFile.toString());
      Process keytool = builder.redirectErrorStream(true).start();
      String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
      if (keytool.onExit().join().exitValue() != 0) {
        throw new IOException(
            "keytool cannot create a certificate for " + names + ": " + output.strip());
      }
      FileTrees.moveAtomically(partialFile, file);
      return file;
    } finally {
      FileTrees.deleteRecursively(partialFile.resolveSibling(""));
    }
  }

  /**
   * Adds what the user imported into their own JDK, whose trust store the commands no longer read.
   */
  private static void addJdkAuthorities(HostEnvironment host, KeyStore authorities)
      throws IOException, GeneralSecurityException {
    Optional<Path> jdk = host.expandPath(host.environment().getOrDefault("JAVA_HOME", ""));
    Optional<Path> java = host.findProgram("java", host.data());
    if (jdk.isEmpty() && java.isPresent()) {
      jdk = Optional.of(java.get().toRealPath().resolve("../..").normalize());
    }
    Path file =
        jdk.map(home -> home.resolve("lib/security/cacerts"))
            .filter(Files::isReadable)
            .orElse(null);
    if (file != null) {
      KeyStore store = KeyStore.getInstance(file.toFile(), (char[]) null);
      for (String alias : Collections.list(store.aliases())) {
        if (store.isCertificateEntry(alias)
            && authorities.getCertificateAlias(store.getCertificate(alias)) == null) {
          authorities.setCertificateEntry("jdk-" + alias, store.getCertificate(alias));
        }
      }
    }
  }

  private static byte[] formatPem(KeyStore authorities) throws GeneralSecurityException {
    var text = new StringBuilder();
    for (String alias : Collections.list(authorities.aliases())) {
      text.append("-----BEGIN CERTIFICATE-----\n")
          .append(
              Base64.getMimeEncoder(64, new byte[] {'\n'})
                  .encodeToString(authorities.getCertificate(alias).getEncoded()))
          .append("\n-----END CERTIFICATE-----\n");
    }
    return text.toString().getBytes(ISO_8859_1);
  }

  /** Maps each trust store's path in the sandbox to its content. */
  Map<Path, byte[]> getFiles() {
    return files;
  }

  /** Returns the variables that make tools read {@link #getFiles}. */
  static Map<String, String> getVariables() {
    Map<String, String> variables = new HashMap<>();
    NetworkSettings.AUTHORITY_VARIABLES.forEach(name -> variables.put(name, PEM_BUNDLE.toString()));
    variables.remove("SSL_CERT_DIR");
    variables.put(
        "JAVA_TOOL_OPTIONS",
        "-Djavax.net.ssl.trustStore="
            + JAVA_TRUST_STORE
            + " -Djavax.net.ssl.trustStorePassword="
            + STORE_PASSWORD);
    return variables;
  }

  Socket acceptHandshake(Socket client) throws IOException {
    return serverContext.getSocketFactory().createSocket(client, null, true);
  }

  /** Completes a handshake that verifies the certificate and the name of {@code target}. */
  Socket startHandshake(Socket server, Effect.NetworkEffect target) throws IOException {
    var socket =
        (SSLSocket)
            clientContext
                .getSocketFactory()
                .createSocket(server, target.host(), target.port(), true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    socket.setSSLParameters(parameters);
    socket.startHandshake();
    return socket;
  }
}
