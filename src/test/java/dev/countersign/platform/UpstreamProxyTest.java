package dev.countersign.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamProxyTest {
  @ParameterizedTest
  @CsvSource({
    "example.test, wiki.example.test, false",
    ".example.test, example.test, false",
    "example.test, badexample.test, true",
    "example.test:8443, example.test, true",
    "10.0.0.0/8, 10.2.3.4, false",
    "10.0.0.0/8, 11.2.3.4, true",
    "*, example.test, false",
    "other.test, localhost, false"
  })
  void noProxySelectsDirectConnections(String exclusion, String host, boolean proxied)
      throws IOException {
    var environment =
        Map.of("HTTPS_PROXY", "proxy.test:3128", "no_proxy", "first.test, " + exclusion);
    assertThat(UpstreamProxy.findProxy(environment, true, host, 443).isPresent())
        .isEqualTo(proxied);
  }

  @Test
  void credentialsArePercentDecoded() throws IOException {
    assertThat(
            UpstreamProxy.findProxy(
                Map.of("http_proxy", "http://me:a%40b+@proxy.test:3128/"),
                false,
                "example.test",
                80))
        .contains(new UpstreamProxy("proxy.test", 3128, Optional.of("Basic bWU6YUBiKw==")));
  }

  @Test
  void anUnsupportedProxyIsAnErrorThatOmitsItsValue() {
    assertThatIOException()
        .isThrownBy(() ->
            UpstreamProxy.findProxy(
                Map.of("https_proxy", "socks5://me:canary@proxy.test"), true, "example.test", 443))
        .withMessageContaining("https_proxy")
        .withMessageNotContaining("canary");
  }
}
