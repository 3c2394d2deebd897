package dev.countersign.sandbox.proxy;

import dev.countersign.action.Effect;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.MirrorCredential;
import dev.countersign.sandbox.MirrorCredentialReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Adds the user's credentials to downloads from their package mirrors, so that commands need none.
 *
 * @param tls present if a mirror uses TLS
 */
public record MirrorSignIn(List<MirrorCredential> credentials, Optional<MirrorTls> tls) {
  static final MirrorSignIn NONE = new MirrorSignIn(List.of(), Optional.empty());

  /** Other headers could override the method or the path of a request that is signed in. */
  private static final String DOWNLOAD_HEADERS =
      "(?is)(accept[\\w-]*|user-agent|if-[\\w-]+|range|cache-control|pragma):.*";

  public static MirrorSignIn load(HostEnvironment host) throws IOException {
    List<MirrorCredential> credentials = MirrorCredentialReader.readCredentials(host);
    List<String> secureHosts =
        credentials.stream()
            .filter(MirrorCredential::secure)
            .map(MirrorCredential::host)
            .distinct()
            .sorted()
            .toList();
    return new MirrorSignIn(
        credentials,
        secureHosts.isEmpty() ? Optional.empty() : Optional.of(new MirrorTls(host, secureHosts)));
  }

  /** Maps the path of each trust store that commands need to its content. */
  public Map<Path, byte[]> getTrustStores() {
    return tls.map(MirrorTls::getFiles).orElse(Map.of());
  }

  /**
   * Tests whether a tunnel to {@code target} leads to a mirror, and must therefore be decrypted.
   */
  boolean isSecureMirror(Effect.NetworkEffect target) {
    return credentials.stream().anyMatch(credential -> credential.matchesServer(target, true));
  }

  /**
   * Returns {@code head} with the credential, or empty unless it is an authorized download from a
   * mirror that has no credential of its own.
   */
  Optional<List<String>> signInRequest(
      Effect.NetworkEffect target,
      boolean usesTls,
      String path,
      List<String> head,
      ConnectionAuthorizer authorizer)
      throws InterruptedException {
    MirrorCredential credential =
        credentials.stream()
            .filter(
                candidate -> candidate.matchesServer(target, usesTls) && candidate.coversPath(path))
            .max(Comparator.comparingInt(candidate -> candidate.basePath().length()))
            .orElse(null);
    if (credential == null
        || !head.getFirst().matches("(GET|HEAD) .*")
        || head.stream()
            .anyMatch(header ->
                header.matches(
                    "(?is)(authorization|transfer-encoding):.*|content-length:(?!\\s*0\\s*$).*"))
        || !authorizer.authorizeMirrorSignIn(credential.toString())) {
      return Optional.empty();
    }
    return Optional.of(
        Stream.concat(
                Stream.of(head.getFirst(), "Authorization: " + credential.authorization()),
                head.stream().filter(header -> header.matches(DOWNLOAD_HEADERS)))
            .toList());
  }
}
