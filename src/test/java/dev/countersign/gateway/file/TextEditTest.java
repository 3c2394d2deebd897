package dev.countersign.gateway.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.UnaryOperator.identity;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.secrets.SecretRedactor;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextEditTest {
  private static byte[] replaceText(byte[] file, String old, String replacement) {
    return TextEditApplier.replaceUniqueMatch(file, old, replacement, identity());
  }

  private static String generateText(Random random, String... tokens) {
    return random
        .ints(random.nextInt(8), 0, tokens.length)
        .mapToObj(index -> tokens[index])
        .collect(joining());
  }

  static Stream<Arguments> provideFailedEdits() {
    return Stream.of(
        arguments("a\nplum\nb\nplum\n", "plum", "2 times, at lines 2, 4."),
        arguments("a\r\nb\r\na\r\nb\r\n", "a\nb", "at lines 1, 3."),
        arguments("aaa", "aa", "2 times, at line 1."),
        arguments("a\n".repeat(99), "a", "more than 20 times"),
        arguments("x\nIt is 10\u00a0euros", "10 euros", "line 2, column 9, the file has U+00A0"),
        arguments("to\u200btal = 1", "total", "U+200B ZERO WIDTH SPACE"),
        arguments("total = 1", "\u200btotal", "The file starts where old has U+200B"),
        arguments("if a:\n\treturn 1\n", "    return 1", "U+0009 TAB where old has U+0020"),
        arguments("a \nb\n", "a\nb", "U+0020 SPACE where old has U+000A"),
        arguments("say \u201chi\u201d", "say \"hi\"", "U+201C"),
        arguments("cafe\u0301 noir", "caf\u00e9 noir", "where old has U+00E9"),
        arguments("int v\u0430lue = 1;", "int value = 1;", "CYRILLIC SMALL LETTER A"),
        arguments("x\nlast", "last\n", "The file ends where old has U+000A"),
        arguments("}\n}\nfirst();\nsecond();", "first();\nthird();", "At line 4, column 1"),
        arguments("the changed text", "zzzz", "new already occurs at line 1"),
        arguments("key=abc", "key=" + SecretRedactor.MARKER, "stands for a hidden value"),
        arguments("", "a", "No line is similar"));
  }

  @ParameterizedTest
  @MethodSource("provideFailedEdits")
  void aFailedEditNamesItsCause(String content, String old, String expectedMessage) {
    assertThatThrownBy(() -> replaceText(content.getBytes(UTF_8), old, "changed text"))
        .isInstanceOf(InvalidProposalException.class)
        .hasMessageContaining(expectedMessage);
  }

  @Test
  void aMismatchInALegacyFileNamesTheEncoding() {
    assertThatThrownBy(() -> replaceText("K\u00f6ln\n".getBytes(ISO_8859_1), "Koln", "Bonn"))
        .hasMessageContainingAll("U+00F6", "windows-1252");
  }

  @Test
  void aGuessedCharsetAcceptsOnlyCharactersThatTheFileContains() {
    byte[] file = "K\u00f6ln\nBonn\n".getBytes(ISO_8859_1);
    assertThat(replaceText(file, "Bonn", "G\u00f6rlitz"))
        .isEqualTo("K\u00f6ln\nG\u00f6rlitz\n".getBytes(ISO_8859_1));
    assertThatThrownBy(() -> replaceText(file, "Bonn", "M\u00fcnchen"))
        .hasMessageContainingAll("U+00FC", "windows-1252");
    assertThatThrownBy(() -> TextEditApplier.replaceContent(file, "K\uFFFDln\n"))
        .hasMessageContaining("U+FFFD");
  }

  @Test
  void aTrailingByteOfADoubleByteCharacterDoesNotMatchAscii() {
    Charset charset = Charset.forName("Shift_JIS");
    String comment = "// \u6ce8\u6587\u306e\u5408\u8a08\u3092\u8868\u793a\u3059\u308b\n";
    assertThat(replaceText((comment + "a\\b").getBytes(charset), "\\", "/"))
        .isEqualTo((comment + "a/b").getBytes(charset));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void anEditPreservesEncodingByteOrderMarkAndLineEndings(Charset charset) {
    var random = new Random(14);
    String[] tokens = {"a", "\u00e9", "\uD83D\uDE00", "\uD83D\uDE01", "\n"};
    for (int round = 0; round < 300; round++) {
      String ending = List.of("\n", "\r\n", "\r").get(round % 3);
      String prefix = "\uFEFF" + generateText(random, tokens);
      String suffix = generateText(random, tokens) + "\n";
      String old = "<" + generateText(random, tokens) + ">";
      String replacement = "<" + generateText(random, tokens) + "!>";
      byte[] file = (prefix + old + suffix).replace("\n", ending).getBytes(charset);
      assertThat(replaceText(file, old, replacement))
          .isEqualTo((prefix + replacement + suffix).replace("\n", ending).getBytes(charset));
    }
    assertThat(TextEditApplier.replaceContent("\uFEFFa\r\n".getBytes(charset), "\u00e9\n"))
        .isEqualTo("\uFEFF\u00e9\r\n".getBytes(charset));
  }

  @Test
  void anEditPreservesArbitraryBytes() {
    var random = new Random(15);
    String[] tokens = {"\u00c3", "\u00a9", "\u0081", "\u00f0", "\u009f", "\u00e9", " ", "\n"};
    for (int round = 0; round < 1000; round++) {
      String file = generateText(random, tokens) + "   n=1 " + generateText(random, tokens);
      assertThat(replaceText(file.getBytes(ISO_8859_1), "n=1", "m=22"))
          .isEqualTo(file.replace("n=1", "m=22").getBytes(ISO_8859_1));
    }
  }

  @Test
  void everyMismatchIsDiagnosed() {
    var random = new Random(16);
    String[] tokens = {"a", "A", " ", "\n", "\t", "\u200b", "\uD83D\uDE00", "\uD83D\uDE01"};
    for (int round = 0; round < 5000; round++) {
      String content = generateText(random, tokens);
      String old = generateText(random, tokens);
      if (!content.contains(old)) {
        assertThat(new EditDiagnosis(content, old).explainMismatch("", identity()))
            .containsAnyOf("where old has U+", "No line is similar");
      }
    }
  }

  @Test
  void predictionReplacesEveryMatchWithTheEndingOfItsLine() {
    byte[] file = "é x\r\nx\nxx".getBytes(UTF_8);
    assertThat(
            TextEditApplier.predictReplacement(
                file, "x", "y\nz", TextEditApplier.MatchMode.REPLACE_ALL))
        .contains("é y\r\nz\r\ny\nz\ny\nzy\nz".getBytes(UTF_8));
    assertThat(
            TextEditApplier.predictReplacement(
                file, "x", "y", TextEditApplier.MatchMode.REQUIRE_UNIQUE))
        .isEmpty();
    assertThat(
            TextEditApplier.predictReplacement(
                file, "q", "y", TextEditApplier.MatchMode.REPLACE_ALL))
        .isEmpty();
  }

  @Test
  void predictionOfAWholeFileEditKeepsItsLineEndingChange() {
    assertThat(
            TextEditApplier.predictReplacement(
                "a\r\n".getBytes(UTF_8), "a\r\n", "a\n", TextEditApplier.MatchMode.REQUIRE_UNIQUE))
        .contains("a\n".getBytes(UTF_8));
  }
}
