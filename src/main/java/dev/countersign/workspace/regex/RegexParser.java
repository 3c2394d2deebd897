package dev.countersign.workspace.regex;

import static java.util.stream.Collectors.joining;

import dev.countersign.workspace.regex.RegexNode.Alternation;
import dev.countersign.workspace.regex.RegexNode.Assertion;
import dev.countersign.workspace.regex.RegexNode.ByteClass;
import dev.countersign.workspace.regex.RegexNode.Repetition;
import dev.countersign.workspace.regex.RegexNode.Sequence;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Translates a {@link Pattern} into an expression that matches its matches in any ASCII-compatible
 * encoding. It may match more: lookarounds are dropped, and a back reference matches anything.
 */
final class RegexParser {
  private static final int MAX_NESTING_DEPTH = 100;

  /** A larger repetition count is treated as "at least this many". */
  private static final int MAX_REPETITION_COUNT = 200;

  private static final Pattern TOKEN =
      Pattern.compile(
          """
          \\G(?: (?<literal> [\\p{ASCII}&&[^\\\\\\[(){|*+?.^$]] | \\\\\\p{Punct} )
            | (?<quantifier> [*+?] | \\{(?<min>[0-9]{1,9})(?<range>,(?<max>[0-9]{1,9})?)?} ) [?+]?
            | (?<flags> \\(\\?[ism]*(?:-[ism]*)? ) [:)]
            | (?<lookaround> \\(\\?<?[=!] )
            | (?<group> \\((?: \\?> | \\?<\\w+> | (?!\\?) ) )
            | (?<class> \\[ \\^?+ (?: ITEM | \\[ \\^?+ ITEM++ ] )++ ]
                | \\\\[dDsSwWhHvVtnrf] | \\\\[pP]\\{\\w+} | \\\\x\\p{XDigit}{2} | [.\\P{ASCII}] )
            | (?<reference> \\\\[1-9][0-9]* | \\\\k<\\w+> )
            | \\\\b(?!\\{g) | \\\\[BAzZ] | [)|^$] )\
          """
              .replace("ITEM", "(?: [^\\\\\\[\\]] | \\\\[^Qc] )"),
          Pattern.COMMENTS);

  private static final Pattern ASCII_CLASS =
      Pattern.compile("(?:[\\p{ASCII}&&[^\\\\^]]|\\\\[\\p{Punct}dswtnrf])++");

  /**
   * The bytes of one or more characters. In Shift JIS and GB 18030, a trailing byte may be ASCII.
   */
  private static final RegexNode NON_ASCII_CHARACTER =
      new Repetition(
          new Sequence(
              List.of(
                  ByteClass.ofRange(0x80, 0xff),
                  new Repetition(ByteClass.ofRange('0', '~'), 0, 1))),
          1,
          Repetition.UNBOUNDED);

  private static final String ASCII_CHARACTERS =
      IntStream.range(0, 0x80).mapToObj(Character::toString).collect(joining());

  private final Deque<MatchResult> tokens;

  /**
   * The flags that are set anywhere in the pattern. They are assumed to apply everywhere or
   * nowhere.
   */
  private final int inlineFlags;

  private boolean supported = true;

  private RegexParser(List<MatchResult> tokens) {
    this.tokens = new ArrayDeque<>(tokens);
    String flags =
        tokens.stream()
            .map(token -> token.group("flags"))
            .filter(Objects::nonNull)
            .collect(joining());
    inlineFlags =
        (flags.contains("i") ? Pattern.CASE_INSENSITIVE : 0)
            | (flags.contains("s") ? Pattern.DOTALL : 0);
  }

  /**
   * Returns empty for unsupported syntax. {@code pattern} must be compiled with {@code MULTILINE}
   * or {@code LITERAL} at most.
   */
  static Optional<RegexNode> parsePattern(Pattern pattern) {
    String source =
        (pattern.flags() & Pattern.LITERAL) == 0
            ? pattern.pattern()
            : pattern.pattern().replaceAll("\\p{Punct}", "\\\\$0");
    List<MatchResult> tokens = TOKEN.matcher(source).results().toList();
    if (tokens.isEmpty() || tokens.getLast().end() != source.length()) {
      return Optional.empty();
    }
    var parser = new RegexParser(tokens);
    RegexNode node = parser.parseAlternation(0);
    return parser.supported ? Optional.of(node) : Optional.empty();
  }

  /** Consumes the tokens up to and including the end of the group or pattern. */
  private RegexNode parseAlternation(int depth) {
    supported &= depth <= MAX_NESTING_DEPTH;
    List<RegexNode> branches = new ArrayList<>();
    do {
      List<RegexNode> nodes = new ArrayList<>();
      while (supported
          && !tokens.isEmpty()
          && !Set.of("|", ")").contains(tokens.element().group())) {
        MatchResult token = tokens.remove();
        if (token.group("flags") == null || token.group().endsWith(":")) {
          nodes.add(parseQuantifier(parseOperand(token, depth)));
        }
      }
      branches.add(new Sequence(nodes));
    } while (supported && !tokens.isEmpty() && tokens.remove().group().equals("|"));
    return new Alternation(branches);
  }

  private RegexNode parseOperand(MatchResult token, int depth) {
    String text = token.group();
    if (text.startsWith("(")) {
      RegexNode group = parseAlternation(depth + 1);
      return token.group("lookaround") == null ? group : RegexNode.EMPTY;
    }
    if (token.group("literal") != null || token.group("class") != null) {
      ByteClass ascii = findAsciiMatches(text);
      return !text.equals(".")
              && (token.group("literal") != null || ASCII_CLASS.matcher(text).matches())
          ? ascii
          : new Alternation(List.of(ascii, NON_ASCII_CHARACTER));
    }
    if (token.group("reference") != null) {
      return new Repetition(ByteClass.ofRange(0, 0xff), 0, Repetition.UNBOUNDED);
    }
    supported &= token.group("quantifier") == null;
    return switch (text) {
      case "^", "\\A" -> Assertion.LINE_START;
      case "$", "\\z", "\\Z" -> Assertion.LINE_END;
      case "\\b" -> Assertion.WORD_BOUNDARY;
      case "\\B" -> Assertion.NOT_WORD_BOUNDARY;
      default -> RegexNode.EMPTY;
    };
  }

  /** Tests each character with {@link Pattern} itself, so that both agree on every class. */
  private ByteClass findAsciiMatches(String characterClass) {
    var bytes = new BitSet();
    for (int flags : new TreeSet<>(List.of(0, inlineFlags))) {
      Matcher matcher = Pattern.compile(characterClass, flags).matcher(ASCII_CHARACTERS);
      while (matcher.find()) {
        bytes.set(matcher.start());
      }
    }
    if (bytes.get('\n')) {
      // A search reads a bare carriage return as a line feed.
      bytes.set('\r');
    }
    return new ByteClass(bytes);
  }

  private RegexNode parseQuantifier(RegexNode operand) {
    if (tokens.isEmpty() || tokens.element().group("quantifier") == null) {
      return operand;
    }
    MatchResult token = tokens.remove();
    String quantifier = token.group("quantifier");
    if (token.group("min") == null) {
      return new Repetition(
          operand,
          quantifier.equals("+") ? 1 : 0,
          quantifier.equals("?") ? 1 : Repetition.UNBOUNDED);
    }
    int minCount = Integer.parseInt(token.group("min"));
    int maxCount =
        token.group("range") == null
            ? minCount
            : token.group("max") == null
                ? Repetition.UNBOUNDED
                : Integer.parseInt(token.group("max"));
    return new Repetition(
        operand,
        Math.min(minCount, MAX_REPETITION_COUNT),
        maxCount > MAX_REPETITION_COUNT ? Repetition.UNBOUNDED : maxCount);
  }
}
