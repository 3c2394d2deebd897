package dev.countersign.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.TextSanitizer;
import dev.countersign.secrets.ValueClassifier.Context;
import dev.countersign.secrets.ValueClassifier.Shape;
import dev.countersign.workspace.diff.DecodedText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces secrets with placeholders, and restores them. It masks what {@link SecretDetector} finds
 * in a text, and every registered value.
 */
public final class SecretRedactor {
  private static final Logger LOGGER = LoggerFactory.getLogger(SecretRedactor.class);

  /** The start of every placeholder. */
  public static final String MARKER = "[masked-secret:";

  /** The second form has no id, and occurs in histories that 0.3.0 wrote. */
  private static final Pattern PLACEHOLDER =
      Pattern.compile("\\[masked(?:-secret:[0-9a-f]{10}| secret)]");

  private static final int ID_LENGTH = 10;
  private static final int MAX_FILE_BYTES = 256 * 1024;
  private static final int MIN_REGISTERED_LENGTH = 6;
  private static final int MAX_WORD_LENGTH = 15;

  /** A generated value that fills a line of a secret file, or its last field. */
  private static final Pattern LAST_FIELD =
      Pattern.compile("(?m)(?:^|[=:][ \"']{0,2})([A-Za-z0-9+/_-]{20,}+={0,2})[\"']?$");

  /**
   * Holds every value that any redactor in this process has learned. The log is written through it.
   */
  public static final SecretRedactor PROCESS_WIDE = new SecretRedactor();

  private final KnownValues knownValues = new KnownValues();
  private final Map<String, String> valuesByPlaceholder = new ConcurrentHashMap<>();
  private final Map<Path, List<Object>> registeredFileVersions = new ConcurrentHashMap<>();
  private final Map<String, Boolean> sourceWordCache = new ConcurrentHashMap<>();
  private final Supplier<String> keySupplier;
  private volatile Predicate<String> occursInSource = _ -> false;
  private @Nullable String key;

  /** Creates a redactor whose placeholders are stable for its lifetime. */
  public SecretRedactor() {
    this(PlaceholderKey::generateKey);
  }

  /**
   * @param keySupplier called once, when the first placeholder is needed
   */
  public SecretRedactor(Supplier<String> keySupplier) {
    this.keySupplier = keySupplier;
  }

  /** A password that is a plain word and passes {@code occursInSource} is not masked. */
  public void setSourceWordFilter(Predicate<String> occursInSource) {
    this.occursInSource = occursInSource;
  }

  public void registerEnvironment(Map<String, String> environment) {
    environment.forEach((name, value) -> {
      KeyKind kind = name.equals("key") ? KeyKind.TOKEN : KeyKind.of(name);
      if (ValueClassifier.isSecret(kind, value, Context.SECRET_FILE) && !isShortWord(value)) {
        addValue(value);
      }
      SecretDetector.findSecrets(value).stream()
          .filter(secret -> !isShortWord(secret))
          .forEach(this::addValue);
    });
  }

  /** Registers the values in {@code file}, which is secret as a whole. */
  public void registerFile(Path file) {
    registerFile(file, Context.SECRET_FILE);
  }

  public void registerSettingsFile(Path file) {
    registerFile(file, Context.SETTING);
  }

  private void registerFile(Path file, Context context) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      List<Object> version = List.of(attributes.size(), attributes.lastModifiedTime(), context);
      if (attributes.isRegularFile()
          && attributes.size() <= MAX_FILE_BYTES
          && !(context == Context.SETTING
              && version.equals(registeredFileVersions.put(file, version)))) {
        registerText(DecodedText.decode(Files.readAllBytes(file)).text(), context);
      }
    } catch (IOException e) {
      // A file that Countersign cannot read is also unreadable to commands.
      LOGGER.debug("Reading a file for its secrets failed", e);
    }
  }

  /** Registers the secret values in {@code text}, the content of a secret file. */
  public void registerText(String text) {
    registerText(text, Context.SECRET_FILE);
  }

  /** Registers the secrets in {@code text}, the content of the ordinary file {@code path}. */
  public void registerContent(String path, String text) {
    registerText(text, SettingsFiles.isSettingsFile(path) ? Context.SETTING : Context.CODE);
  }

  /**
   * Registers the secrets in {@code command}, up to its first here-document. Its arguments are also
   * stored one by one, without the option that identifies a secret.
   */
  public void registerCommandLine(String command) {
    String line = command.replace("\\\n", " ").replaceFirst("(?s)<<.*", "");
    SecretDetector.findSecrets(line).stream()
        .filter(value -> !isOrdinaryWord(value))
        .forEach(this::addValue);
  }

  private void registerText(String text, Context context) {
    for (SecretSpan span : SecretDetector.findSpans(text, context)) {
      String value = span.extractValue(text);
      if (value.length() >= MIN_REGISTERED_LENGTH
          && (ValueClassifier.getShape(value) == Shape.RANDOM
              || (context != Context.CODE && !isOrdinaryWord(value)))) {
        addValue(value);
      }
    }
    if (context == Context.SECRET_FILE) {
      LAST_FIELD
          .matcher(text)
          .results()
          .map(match -> match.group(1))
          .filter(value -> ValueClassifier.getShape(value) == Shape.RANDOM)
          .forEach(this::addValue);
    }
  }

  private static boolean isShortWord(String value) {
    return value.length() <= MAX_WORD_LENGTH && ValueClassifier.getShape(value) == Shape.WORDS;
  }

  private boolean isOrdinaryWord(String value) {
    return ValueClassifier.getShape(value) == Shape.WORDS
        && sourceWordCache.computeIfAbsent(value, occursInSource::test);
  }

  /** Registers a value that is known to be secret, whatever its format. */
  public void addValue(String value) {
    value
        .lines()
        .forEach(line -> {
          knownValues.addValue(line);
          PROCESS_WIDE.knownValues.addValue(line);
        });
  }

  /** Unlike {@link #containsSecret}, it does not match random bytes by chance. */
  public boolean containsKnownValue(String text) {
    return !knownValues.findSpans(text).isEmpty();
  }

  public boolean containsSecret(String text) {
    return !findSpans(text).isEmpty();
  }

  /**
   * Replaces each secret with its placeholder. Line numbers are preserved, and a second call
   * changes nothing.
   */
  public String redactText(String text) {
    return text.length() < KnownValues.MIN_LENGTH
        ? text
        : replaceSpans(text, findSpans(text), this::createPlaceholder);
  }

  /** Escape sequences are ignored, because a color can separate a key from its value. */
  private List<SecretSpan> findSpans(String text) {
    String plainText = TextSanitizer.stripEscapeSequences(text);
    List<SecretSpan> spans = findPlainSpans(plainText);
    if (spans.isEmpty() || plainText.length() == text.length()) {
      return spans;
    }
    var retainedIndexes = new BitSet();
    retainedIndexes.set(0, text.length());
    TextSanitizer.ANSI_ESCAPE
        .matcher(text)
        .results()
        .forEach(match -> retainedIndexes.clear(match.start(), match.end()));
    int[] textIndexes = retainedIndexes.stream().toArray();
    return spans.stream()
        .filter(span -> span.end() > span.start())
        .map(span -> new SecretSpan(textIndexes[span.start()], textIndexes[span.end() - 1] + 1))
        .toList();
  }

  private List<SecretSpan> findPlainSpans(String text) {
    List<SecretSpan> spans = new ArrayList<>(knownValues.findSpans(text));
    for (SecretSpan span : SecretDetector.findSpans(text, Context.CODE)) {
      if (!sourceWordCache.getOrDefault(span.extractValue(text), false)) {
        spans.add(span);
      }
    }
    if (!spans.isEmpty() && text.contains(MARKER)) {
      var placeholderIndexes = new BitSet();
      PLACEHOLDER
          .matcher(text)
          .results()
          .forEach(match -> placeholderIndexes.set(match.start(), match.end()));
      spans.removeIf(span -> placeholderIndexes.get(span.start()));
    }
    return spans;
  }

  /** Overlapping spans are replaced as one. */
  static String replaceSpans(String text, List<SecretSpan> spans, UnaryOperator<String> replacer) {
    if (spans.isEmpty()) {
      return text;
    }
    List<SecretSpan> sorted =
        spans.stream().sorted(Comparator.comparingInt(SecretSpan::start)).toList();
    var result = new StringBuilder(text.length());
    int copiedEnd = 0;
    for (int index = 0; index < sorted.size(); ) {
      int start = sorted.get(index).start();
      int end = sorted.get(index++).end();
      while (index < sorted.size() && sorted.get(index).start() < end) {
        end = Math.max(end, sorted.get(index++).end());
      }
      result.append(text, copiedEnd, start).append(replacer.apply(text.substring(start, end)));
      copiedEnd = end;
    }
    return result.append(text, copiedEnd, text.length()).toString();
  }

  private synchronized String createPlaceholder(String value) {
    if (key == null) {
      key = keySupplier.get();
    }
    String placeholder = MARKER + DigestUtils.sha256Hex(key + value).substring(0, ID_LENGTH) + "]";
    valuesByPlaceholder.put(placeholder, value);
    return placeholder;
  }

  /**
   * Replaces the placeholders in {@code text} whose values are masked in {@code fileText}, the
   * current content of the file that is written. Any other placeholder stays, so that the write is
   * refused.
   */
  public String restorePlaceholders(String text, String fileText) {
    if (!text.contains(MARKER)) {
      return text;
    }
    Set<String> ownPlaceholders = findPlaceholders(redactText(fileText));
    Set<String> literalPlaceholders = findPlaceholders(fileText);
    String restored =
        PLACEHOLDER
            .matcher(text)
            .replaceAll(match ->
                Matcher.quoteReplacement(
                    ownPlaceholders.contains(match.group())
                            && !literalPlaceholders.contains(match.group())
                        ? valuesByPlaceholder.getOrDefault(match.group(), match.group())
                        : match.group()));
    // A value that was moved away from its key would no longer be detected.
    if (!redactText(restored).equals(redactText(text))) {
      findPlaceholders(text).stream()
          .filter(ownPlaceholders::contains)
          .forEach(placeholder ->
              addValue(valuesByPlaceholder.getOrDefault(placeholder, StringUtils.EMPTY)));
    }
    return restored;
  }

  private static Set<String> findPlaceholders(String text) {
    return Set.copyOf(PLACEHOLDER.matcher(text).results().map(match -> match.group()).toList());
  }

  /**
   * Counts the placeholders in {@code bytes}. A write that adds one would overwrite the real value.
   */
  public static int countMarkers(byte[] bytes) {
    String text =
        DecodedText.isUtf16Or32(bytes)
            ? DecodedText.decode(bytes).text()
            : new String(bytes, ISO_8859_1);
    return text.contains("[masked") ? (int) PLACEHOLDER.matcher(text).results().count() : 0;
  }
}
