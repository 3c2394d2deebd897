package dev.countersign.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.secrets.SecretRules.LiteralRule;
import dev.countersign.workspace.diff.DecodedText;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Recognizes files that hold settings and possibly credentials. Paths are separated by slashes. */
public final class SettingsFiles {
  private static final Set<String> EXTENSIONS =
      Set.copyOf(SecretRules.listWords("settings-extensions"));
  private static final Pattern SETTINGS_FILE = SecretRules.compilePattern("settings-file");
  private static final Pattern TRANSLATION_FILE = SecretRules.compilePattern("translation-file");
  private static final List<LiteralRule> CREDENTIAL_RULES =
      SecretRules.listLiteralRules("credentials");

  private SettingsFiles() {}

  public static boolean isSettingsFile(String path) {
    String extension = path.substring(path.lastIndexOf('.') + 1);
    return (EXTENSIONS.contains(extension)
            || ((extension.equals("json") || extension.equals("xml"))
                && SETTINGS_FILE
                    .matcher(path)
                    .region(path.lastIndexOf('/') + 1, path.length())
                    .matches()))
        && !TRANSLATION_FILE.matcher(path).matches();
  }

  /**
   * Tests whether {@code path} is a tool's settings file, which commands get without its
   * credentials.
   */
  public static boolean isToolSettings(String path) {
    return findRule(path).isPresent();
  }

  /**
   * Returns {@code content} without credentials; empty if they cannot be separated from the
   * settings.
   */
  public static byte[] removeCredentials(String path, byte[] content) {
    Optional<LiteralRule> rule = findRule(path);
    if (rule.isEmpty() || DecodedText.isUtf16Or32(content) || DecodedText.isBinary(content)) {
      return new byte[0];
    }
    String text =
        rule.get().pattern().get().matcher(new String(content, ISO_8859_1)).replaceAll("");
    return SecretRedactor.replaceSpans(
            text, SecretDetector.findSpans(text, ValueClassifier.Context.SETTING), _ -> "")
        .getBytes(ISO_8859_1);
  }

  private static Optional<LiteralRule> findRule(String path) {
    for (LiteralRule rule : CREDENTIAL_RULES) {
      if (path.endsWith(rule.literal())
          && path.lastIndexOf('/') + 1 == path.length() - rule.literal().length()) {
        return Optional.of(rule);
      }
    }
    return Optional.empty();
  }
}
