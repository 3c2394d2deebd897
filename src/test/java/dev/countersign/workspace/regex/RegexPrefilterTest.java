package dev.countersign.workspace.regex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.junit.jupiter.api.Test;

class RegexPrefilterTest {
  private static final List<String> PARTS =
      List.of(
          "a",
          "b",
          "A",
          "ab",
          " ",
          "é",
          "\\.",
          "\\(",
          "\\\\",
          "\\|",
          ".",
          "*",
          "+",
          "?",
          "{0}",
          "{0,2}",
          "{2}",
          "|",
          "|",
          "(",
          ")",
          "(a|b)",
          "(?>ab|(B))",
          "(?:a|)",
          "(?:",
          "(?!",
          "(?<=",
          "(?i)",
          "(?-i)",
          "(?x)",
          "[ab]",
          "[^a]",
          "[]a]",
          "[^]a]",
          "[(]",
          "[|]",
          "[a[b]]",
          "[",
          "]",
          "\\w",
          "\\b",
          "\\x61",
          "\\1",
          "\\Q",
          "\\E",
          "^",
          "$",
          "\\B",
          "\\s",
          "\\S",
          "\\W",
          "\\n",
          "\\A",
          "\\z",
          "\\Z",
          "\\p{L}",
          "\\h",
          "(?s)",
          "(?i:",
          "(?<n>",
          "\\k<n>",
          "(?u)",
          "(?U)",
          "{1,}",
          "}",
          "[^\\n]",
          "[\\w&&[^a]]",
          "\\xe9",
          "É",
          "😀",
          "\\b{g}",
          "\\R");

  private static String generateText(Random random, List<String> parts, int maxPartCount) {
    return random
        .ints(1 + random.nextInt(maxPartCount), 0, parts.size())
        .mapToObj(parts::get)
        .collect(joining());
  }

  @Test
  void neverRejectsMatchingText() {
    var random = new Random(8);
    int rejectedCount = 0;
    for (int round = 0; round < 20_000; round++) {
      Pattern pattern = compilePattern(generateText(random, PARTS, 6));
      RegexPrefilter prefilter = new RegexPrefilter(pattern);
      for (int sample = 0; sample < 10; sample++) {
        String text =
            generateText(
                random,
                List.of(
                    "a", "b", "a", "b", "A", "B", " ", ".", "(", "|", "]", "é", "\n", "\r\n", "_",
                    "😀", "\u0301", "\u2028", "\u212a"),
                6);
        if (!mayMatch(prefilter, text.getBytes(UTF_8))) {
          rejectedCount++;
          assertThat(pattern.matcher(text).find()).as("%s in %s", pattern, text).isFalse();
        }
      }
    }
    assertThat(rejectedCount).isGreaterThan(50_000);
  }

  @Test
  void aGroupRequiresOneOfItsAlternativesUnlessItIsOptional() {
    RegexPrefilter prefilter = new RegexPrefilter(compilePattern("\\b(old)?(?:save|(re)load)\\b"));
    assertThat(List.of("save", "reload", "load", "old"))
        .filteredOn(text -> mayMatch(prefilter, text.getBytes(UTF_8)))
        .containsExactly("save", "reload");
  }

  private static Pattern compilePattern(String source) {
    try {
      return Pattern.compile(source, Pattern.MULTILINE);
    } catch (PatternSyntaxException e) {
      return Pattern.compile(source, Pattern.LITERAL);
    }
  }

  private static boolean mayMatch(RegexPrefilter prefilter, byte[] bytes) {
    return prefilter.mayMatch(bytes, bytes.length);
  }

  @Test
  void agreesExactlyOnAsciiTextWithoutLookaroundsOrReferences() {
    var random = new Random(9);
    List<String> parts =
        List.of(
            "a",
            "[ab]",
            "[^a]+",
            "\\w{2}",
            "\\s*",
            ".",
            "(a|bb)",
            "(?:b ?){1,3}",
            "\\b",
            "\\B",
            "|b");
    for (int round = 0; round < 2_000; round++) {
      Pattern pattern =
          compilePattern(
              (round % 3 == 0 ? "^a" : "a")
                  + generateText(random, parts, 4)
                  + (round % 2 == 0 ? "$" : ""));
      var prefilter = new RegexPrefilter(pattern);
      for (int sample = 0; sample < 10; sample++) {
        String text = generateText(random, List.of("a", "b", " ", "\n", "-"), 30);
        assertThat(mayMatch(prefilter, text.getBytes(UTF_8)))
            .as("%s in %s", pattern, text)
            .isEqualTo(pattern.matcher(text).find());
      }
    }
  }

  @Test
  void acceptsMatchesInEncodingsWhoseTrailingBytesAreAscii() {
    for (String charset : List.of("Shift_JIS", "GB18030", "Big5", "EUC-JP")) {
      for (String source : List.of("x.{2}\\by", "x表功y", "^x[^a]\\Wy$", "\\by")) {
        assertThat(
                mayMatch(
                    new RegexPrefilter(compilePattern(source)),
                    "x表功y".getBytes(Charset.forName(charset))))
            .as("%s in %s", source, charset)
            .isTrue();
      }
    }
  }

  @Test
  void rulesOutTextOnWhichBacktrackingIsExponential() {
    assertThat(
            mayMatch(
                new RegexPrefilter(compilePattern("(.*a){25}[0-9]")),
                "a".repeat(100_000).getBytes(UTF_8)))
        .isFalse();
  }

  @Test
  void acceptsTheTextWhenAnAutomatonExceedsItsLimit() {
    String text =
        generateText(new Random(3), List.of("a", "b"), 1_000_000) + "a" + "b".repeat(30) + "c";
    for (String source : List.of("a[ab]{30}c", "(((a|b){1,200}){1,200}){1,200}c")) {
      assertThat(mayMatch(new RegexPrefilter(compilePattern(source)), text.getBytes(UTF_8)))
          .isTrue();
    }
  }
}
