package dev.countersign.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MirrorCredentialTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          .npmrc | //m.test/npm/:_authToken=${TOKEN} | https://m.test/npm/ Bearer pw
          .npmrc | registry=http://m.test:81/\\r\\n//m.test:81/:_auth="bWU6cHc=" | http://m.test:81/ Basic bWU6cHc=
          .npmrc | //m.test/:username=me\\r\\n//m.test/:_password=cHc= | https://m.test/ Basic bWU6cHc=
          .npmrc | //m.test/:_authToken=${UNSET} |
          .npmrc | ; //m.test/:_authToken=pw |
          .npmrc | //a.npmjs.test/:_authToken=pw |
          .npmrc | https-proxy=http://me:pw@proxy.test:8080 |
          .config/pip/pip.conf | index-url = https://me:p%77@m.test/py/simple/ | https://m.test/py/ Basic bWU6cHc=
          .netrc | machine go.test login me password pw\\r\\nmachine git.test login a password b | https://go.test/mod/ Basic bWU6cHc=
          .m2/settings.xml | <settings><server><id>a</id><username>me</username><password>${env.TOKEN}</password></server><mirror><id>a</id><url>https://m.test/maven</url></mirror><mirror><id>b</id><url>https://b.test</url></mirror></settings> | https://m.test/maven/ Basic bWU6cHc=
          .m2/settings.xml | <settings><server><id>a</id><password>{encrypted}</password></server><mirror><id>a</id><url>https://m.test</url></mirror></settings> |
          """)
  void credentialsAreReadFromTheToolsSettings(
      String fileName, String text, String expected, @TempDir Path home) throws IOException {
    Files.createDirectories(home.resolve(fileName).getParent());
    Files.writeString(home.resolve(fileName), text.translateEscapes());
    var host =
        new HostEnvironment(
            home,
            home.resolve("data"),
            Map.of("TOKEN", "pw", "GOPROXY", "https://go.test/mod,direct"));
    assertThat(MirrorCredentialReader.readCredentials(host))
        .map(credential -> credential + " " + credential.authorization())
        .containsExactly(expected == null ? new String[0] : new String[] {expected});
  }

  @ParameterizedTest
  @CsvSource({
    "/npm/kit/-/kit-1.0.0.tgz, true",
    "/npm/@shop%2Fkit, true",
    "/npm/auth/-/auth-1.0.0.tgz, true",
    "/npm/com/google/auth/maven-metadata.xml, true",
    "/npm-admin/kit, false",
    "/npm/../admin, false",
    "/npm/..%2fadmin, false",
    "/npm/%2e%2e/admin, false",
    "/npm/..;/admin, false",
    "/npm/kit?_method=DELETE, false",
    "/npm/-/npm/v1/tokens, false",
    "/npm/auth/shop, false"
  })
  void aCredentialCoversOnlyPackagesBelowItsPath(String path, boolean expected) {
    assertThat(
            MirrorCredential.parse("https://m.test/npm", "Bearer t").orElseThrow().coversPath(path))
        .isEqualTo(expected);
  }
}
