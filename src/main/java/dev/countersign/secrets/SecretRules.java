package dev.countersign.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The rules in {@code secrets.txt}. */
final class SecretRules {
  private static final Map<String, List<String>> VALUES_BY_KIND = loadTable();

  private SecretRules() {}

  /** A pattern that is compiled on first use, and applies only where {@code literal} occurs. */
  record LiteralRule(String literal, Supplier<Pattern> pattern) {}

  private static final class LazyPattern implements Supplier<Pattern> {
    private final String regex;
    private volatile @Nullable Pattern compiled;

    LazyPattern(String regex) {
      this.regex = regex;
    }

    @Override
    public Pattern get() {
      Pattern pattern = compiled;
      if (pattern == null) {
        pattern = Pattern.compile(regex);
        compiled = pattern;
      }
      return pattern;
    }
  }

  private static Map<String, List<String>> loadTable() {
    try (InputStream input = requireNonNull(SecretRules.class.getResourceAsStream("secrets.txt"))) {
      return new String(input.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .collect(
              groupingBy(
                  line -> StringUtils.substringBefore(line, ": "),
                  mapping(line -> StringUtils.substringAfter(line, ": "), toList())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> getValues(String kind) {
    return requireNonNull(VALUES_BY_KIND.get(kind), kind);
  }

  static Pattern compilePattern(String kind) {
    return Pattern.compile(String.join("|", getValues(kind)));
  }

  static List<String> listWords(String kind) {
    return getValues(kind).stream().flatMap(line -> Stream.of(StringUtils.split(line))).toList();
  }

  static List<LiteralRule> listLiteralRules(String kind) {
    return getValues(kind).stream()
        .map(line ->
            new LiteralRule(
                StringUtils.substringBefore(line, ' '),
                new LazyPattern(StringUtils.substringAfter(line, ' '))))
        .toList();
  }
}
