package dev.countersign.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretRedactorTest {
  private static final String VALUE = "Zq4madeUp" + "Value7";
  private final SecretRedactor redactor = new SecretRedactor();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.datasource.password=%s\r\n",
        "  password: %s # note",
        "-API_TOKEN=%s",
        "a.yml:3:token: '%s'",
        "db_password = \"%s\"",
        "export DB_PW=%s; run",
        "{\"env\": {\"TRACKER_API_KEY\": \"%s\"}}",
        "{\"args\": [\"--api-key\", \"%s\"]}",
        "{\\\"password\\\":\\\"%s\\\"}",
        "<password>%s</password>",
        "<add key=\"ApiKey\" value=\"%s\"/>",
        "<property name=\"password\">%s</property>",
        "- name: DB_PASSWORD\n  value: %s\n",
        "postgres://shop:%s@db/shop",
        "jdbc:h2://db?user=a&password=%s&ssl=1",
        "Server=db;Pwd=%s;",
        "Authorization: Bearer %s",
        "\"Bash(curl -H 'X-Api-Key: %s' localhost)\"",
        "\"Bash(PGPASSWORD=%s psql:*)\"",
        "tool --password %s",
        "password: ${DB_PASSWORD:%s}",
        "ENV APP_SECRET %s",
        "String clientSecret = \"%s\";",
        "'password' => '%s',",
        "props.put(\"password\", \"%s\");",
        "define( 'DB_PASSWORD', '%s' );",
        "password: >-\n  %s\n",
        "variable \"db_password\" {\n  type = string\n  default = \"%s\"\n}",
        "curl -u shop:%s host"
      })
  void valueIsMaskedAndRestoredInEachSyntax(String template) {
    String text = template.formatted(VALUE);
    String masked = redactor.redactText(text);
    assertThat(masked.replaceAll("\\[masked-secret:\\w+]", "%s")).isEqualTo(template);
    assertThat(redactor.redactText(masked)).isEqualTo(masked);
    assertThat(redactor.restorePlaceholders(masked, text)).isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "correcthorse",
        "4815162342",
        "$9xYz1234567",
        "p@ss#w0rd!,;x",
        "Summer2024",
        "~qZSw~B(:uJInh",
        "Ab3(x9!k<q",
        "Ab3$(x9!kq",
        "gr\u00fcnerTee77"
      })
  void passwordIsMaskedWhateverItsCharacters(String password) {
    for (String template : new String[] {"db.password=%s", "DB_PASSWORD='%s'", "  password: %s"}) {
      assertThat(redactor.redactText(template.formatted(password)))
          .matches(template.formatted("\\[masked-secret:\\w+]"));
    }
    redactor.registerText("DB_PASSWORD='" + password + "'");
    assertThat(redactor.redactText("logged in with " + password)).doesNotContain(password);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "password = request.getParameter(\"password\");",
        "this.password = password;",
        "password: string;",
        "token = base64Token",
        "password=${DB_PASSWORD}",
        "API_TOKEN=$CI_JOB_TOKEN",
        "password: changeme",
        "password=$(cat secret.txt)",
        "password: %{db_password}",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "POSTGRES_PASSWORD=postgres",
        "max_tokens: 1000000",
        "\"password\": \"Enter your password\"",
        ".sk-loading-spinner-wrapper-large-item2 { top: 0 }",
        "PASSWORD_FILE=/run/secrets/db",
        "connect(password=db_password, port=1)",
        "\"js-tokens\": \"^4.0.0\"",
        "password: hashedPassword,",
        "SECRET_KEY = os.environ[\"SECRET_KEY\"]",
        "KEYCLOAK_CLIENT_ID=shop-backend",
        "http://localhost:8080/a@b",
        "List<Token>tokens1x = parse();",
        "PWD=/home/Dev1x",
        "secret: |\n  user: shop\n",
        "variable \"db_password\" {}\nvariable \"region\" {\n  default = \"eu-west-1a\"\n}",
        "${MVNW_PASSWORD:+has-password}"
      })
  void ordinaryTextIsUnchanged(String text) {
    assertThat(redactor.redactText(text)).isEqualTo(text);
    assertThat(SecretDetector.containsSecret(text)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\n-", "\n+", "\n    ", "\\n", "\nkey.txt:12:"})
  void eachLineOfAPrivateKeyIsMasked(String separator) {
    String line = "MIIEvQ+/" + "madeUp12".repeat(7);
    String text =
        String.join(
            separator,
            "-----BEGIN PRIVATE" + " KEY-----",
            line,
            "A" + line,
            "Tail9w==",
            "-----END PRIVATE KEY-----");
    assertThat(redactor.redactText(text))
        .doesNotContain("madeUp", "Tail")
        .hasLineCount((int) text.lines().count())
        .endsWith("-----END PRIVATE KEY-----");
  }

  @Test
  void placeholderIsNotRestoredInAnotherFile() {
    String masked = redactor.redactText("password=" + VALUE);
    assertThat(redactor.restorePlaceholders(masked, "password=Other9madeUp")).isEqualTo(masked);
    assertThat(SecretRedactor.countMarkers(masked.getBytes(UTF_8))).isOne();
  }

  @Test
  void valueStaysMaskedAfterItIsMovedAwayFromItsKey() {
    String file = "password=" + VALUE;
    String moved =
        redactor.restorePlaceholders(redactor.redactText(file).replace("password=", "# "), file);
    assertThat(moved).isEqualTo("# " + VALUE);
    assertThat(redactor.redactText(moved)).doesNotContain(VALUE);
  }

  @Test
  void placeholderDependsOnTheStoredKey(@TempDir Path directory) {
    String file = "password=" + VALUE;
    String masked =
        new SecretRedactor(() -> PlaceholderKey.loadKey(directory.resolve("key"))).redactText(file);
    assertThat(
            new SecretRedactor(() -> PlaceholderKey.loadKey(directory.resolve("key")))
                .restorePlaceholders(masked, file))
        .isEqualTo(file);
    assertThat(redactor.redactText(file)).isNotEqualTo(masked);
  }

  @Test
  void maskingIsReversibleForGeneratedText() {
    String[] fragments = {
      "password",
      "API_TOKEN",
      "=",
      ": ",
      "\"",
      "'",
      "\n",
      " ",
      VALUE,
      "Ab3$x9kq",
      "://a:",
      "@h",
      "${",
      "}",
      "<",
      ">",
      "\\",
      ","
    };
    var random = new Random(1);
    for (int iteration = 0; iteration < 3_000; iteration++) {
      String text =
          random
              .ints(12, 0, fragments.length)
              .mapToObj(index -> fragments[index])
              .collect(Collectors.joining());
      var fresh = new SecretRedactor(() -> "key");
      assertThat(fresh.restorePlaceholders(fresh.redactText(text), text)).isEqualTo(text);
    }
  }

  @Test
  void toolSettingsLoseOnlyTheirCredentials() {
    String npmrc = "ignore-scripts=true\n//a/:_authToken=${NPM_TOKEN}\n";
    assertThat(
            SettingsFiles.removeCredentials(
                "web/.npmrc", (npmrc + "//b/:_authToken=abc").getBytes(UTF_8)))
        .asString(UTF_8)
        .isEqualTo(npmrc);
    assertThat(
            SettingsFiles.removeCredentials(
                "settings.xml",
                "<id>a</id><password>abc</password><url>https://u:p@h/</url>".getBytes(UTF_8)))
        .asString(UTF_8)
        .isEqualTo("<id>a</id><password></password><url>https://h/</url>");
  }

  @Test
  void propertyMaySeparateItsValueWithASpace() {
    redactor.registerContent("app.properties", "db.password " + VALUE + "\n");
    assertThat(redactor.redactText("db.password " + VALUE)).doesNotContain(VALUE);
  }
}
