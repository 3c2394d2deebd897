package dev.countersign.secrets;

import dev.countersign.workspace.diff.DecodedText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Measures detection on the checkouts named as arguments. It prints each line that is masked in the
 * unchanged files, for labelling, and each planted secret that is missed.
 */
public final class SecretDetectionEvaluation {
  private static final String LETTERS = "abcdefghijklmnopqrstuvwxyz";
  private static final String ALPHANUMERIC =
      LETTERS + LETTERS.toUpperCase(Locale.ROOT) + "0123456789";
  private static final List<String> WORDS =
      List.of("amber", "falcon", "meadow", "copper", "violet", "harbor");
  private static final List<String> PASSWORD_KEYS =
      List.of("password", "db_password", "SMTP_PASS", "adminPassword");
  private static final List<String> TOKEN_KEYS =
      List.of("api_key", "ACCESS_TOKEN", "clientSecret", "SECRET_KEY");
  private static final Map<String, String> TEMPLATES =
      Map.of(
          "properties|ini|cfg|conf|example", "%s=%s",
          "ya?ml", "  %s: %s",
          "json", "  \"%s\": \"%s\",",
          "xml", "<%1$s>%2$s</%1$s>",
          "sh", "export %s='%s'",
          "toml|tf|tfvars|py|rb", "%s = \"%s\"",
          "java|go|js|ts|tsx|php", "var %s = \"%s\";");

  private final Random random = new Random(1);
  private final Map<String, Integer> counts = new TreeMap<>();

  private enum ValueKind {
    ALPHANUMERIC,
    HEX,
    PROVIDER_TOKEN,
    SYMBOLS,
    WORD_AND_NUMBER,
    LETTERS,
    DIGITS
  }

  private SecretDetectionEvaluation() {}

  public static void main(String[] arguments) throws IOException {
    for (String checkout : arguments) {
      new SecretDetectionEvaluation().evaluateCheckout(Path.of(checkout));
    }
  }

  private void evaluateCheckout(Path root) throws IOException {
    Map<String, String> texts = new TreeMap<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        byte[] bytes = Files.readAllBytes(file);
        if (!root.relativize(file).startsWith(".git") && !DecodedText.isBinary(bytes)) {
          texts.put(root.relativize(file).toString(), DecodedText.decode(bytes).text());
        }
      }
    }
    var redactor = new SecretRedactor();
    redactor.setSourceWordFilter(word ->
        texts.entrySet().stream()
            .anyMatch(file ->
                !SettingsFiles.isSettingsFile(file.getKey()) && file.getValue().contains(word)));
    texts.forEach(redactor::registerContent);
    texts.forEach((path, text) -> {
      List<String> lines = text.lines().toList();
      List<String> maskedLines = redactor.redactText(text).lines().toList();
      counts.merge("lines", lines.size(), Integer::sum);
      for (int index = 0; index < lines.size(); index++) {
        if (!lines.get(index).equals(maskedLines.get(index))) {
          counts.merge("masked lines", 1, Integer::sum);
          IO.println(
              "MASKED " + path + ": " + StringUtils.abbreviate(lines.get(index).strip(), 120));
        }
      }
      TEMPLATES.forEach((extensions, template) -> {
        if (StringUtils.substringAfterLast(path, '.').matches(extensions)) {
          plantSecret(path, lines, template);
        }
      });
    });
    IO.println("TOTAL " + root.getFileName() + " " + counts);
  }

  /** The redactor has seen no file, as when a command prints text from an old commit. */
  private void plantSecret(String path, List<String> lines, String template) {
    ValueKind kind = selectItem(List.of(ValueKind.values()));
    String value = generateValue(kind);
    String line =
        template.formatted(
            selectItem(kind.compareTo(ValueKind.SYMBOLS) < 0 ? TOKEN_KEYS : PASSWORD_KEYS), value);
    List<String> plantedLines = new ArrayList<>(lines);
    plantedLines.add(random.nextInt(lines.size() + 1), line);
    counts.merge("planted", 1, Integer::sum);
    if (new SecretRedactor()
        .redactText(String.join("\n", plantedLines))
        .contains(value.substring(value.length() - 8))) {
      counts.merge("missed", 1, Integer::sum);
      IO.println("MISSED " + path + ": " + line);
    }
  }

  private String generateValue(ValueKind kind) {
    return switch (kind) {
      case ALPHANUMERIC -> generateText(ALPHANUMERIC, 24);
      case HEX -> generateText("0123456789abcdef", 32);
      case PROVIDER_TOKEN -> "ghp_" + generateText(ALPHANUMERIC, 36);
      case SYMBOLS -> generateText(ALPHANUMERIC + "!#$%&()*+,-.:;=?@^_~", 14);
      case WORD_AND_NUMBER ->
          StringUtils.capitalize(selectItem(WORDS)) + random.nextInt(1000, 10_000);
      case LETTERS -> selectItem(WORDS) + selectItem(WORDS);
      case DIGITS -> generateText("0123456789", 10);
    };
  }

  private String generateText(String alphabet, int length) {
    return random
        .ints(length, 0, alphabet.length())
        .mapToObj(index -> alphabet.substring(index, index + 1))
        .collect(Collectors.joining());
  }

  private <T> T selectItem(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
