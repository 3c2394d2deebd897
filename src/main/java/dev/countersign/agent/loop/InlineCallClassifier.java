package dev.countersign.agent.loop;

import dev.countersign.agent.loop.InlineToolCallParser.Candidate;
import dev.countersign.agent.loop.InlineToolCallParser.ParsedReply;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Decides whether call syntax in a reply's text is a request to run a tool. A call runs only on
 * positive evidence, so an ambiguous reply costs one more request and never has an effect.
 */
final class InlineCallClassifier {
  private static final int MAX_CALL_COUNT = 20;

  /** Closing tags, code fences and list punctuation: text around a call that is not prose. */
  private static final Pattern CALL_DELIMITER =
      Pattern.compile(
          "[<\\[]/?(?:tool_call|tools?)[>\\]]|\\[END_TOOL_REQUEST]|```\\w*+|[\\s\\[\\],;`{}]");

  private static final Pattern CUE =
      Pattern.compile(
          """
          \\b(?: (?<intent>
              let \\s me (?! \\s (?:know|show|explain|summari) ) | let['’]s
            | (?:I|we) (?:\\s now)? (?: ['’]ll | \\s will | \\s need \\s to | \\s must | (?:['’]m|\\s am) \\s going \\s to )
              (?! \\s (?:not|never|show|explain|summari) ) )
          | (?<example>
              examples? | e\\.g | for \\s instance | like \\s (?:this|so) | such \\s as | usage
            | (?:I|we|you) \\s (?:could|would) | you \\s (?:can|may|might) | if \\s you | (?:was|were) \\s (?:sent|used|run|made)
            | I (?: ['’]ve | \\s have )? \\s (?:ran|used|called|sent|made|did) )
          )\\b
          """,
          Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

  enum Classification {
    /** The reply requests no tool: any call syntax in it is an example. */
    TEXT,
    /** Every candidate is a complete call that the model intends to run. */
    CALLS,
    /** The reply may request a tool, but a call is incomplete or its intent is ambiguous. */
    INVALID
  }

  private enum Cue {
    NONE,
    INTENT,
    EXAMPLE
  }

  private InlineCallClassifier() {}

  /**
   * Classifies {@code reply}.
   *
   * @param usesNativeCalls whether the model has already made a structured tool call
   */
  static Classification classifyReply(ParsedReply reply, boolean usesNativeCalls) {
    List<Candidate> candidates = reply.candidates();
    if (candidates.isEmpty()) {
      return Classification.TEXT;
    }
    Candidate first = candidates.getFirst();
    String introduction = first.precedingText();
    boolean executable =
        candidates.size() <= MAX_CALL_COUNT
            && !containsProse(reply.trailingText())
            && candidates.stream()
                .allMatch(candidate ->
                    candidate.call() != null
                        && findLastCue(candidate.precedingText()) != Cue.EXAMPLE);
    Classification request = executable ? Classification.CALLS : Classification.INVALID;
    if (!containsProse(introduction)) {
      return request;
    }
    Cue cue = findLastCue(introduction);
    boolean tagged = first.tagged() && !endsInsideCode(introduction);
    if (cue == Cue.EXAMPLE && !endsWithSentence(introduction)) {
      return Classification.TEXT;
    }
    if (tagged) {
      // The cue is in a finished sentence, so it may or may not refer to the call.
      return cue == Cue.EXAMPLE ? Classification.INVALID : request;
    }
    if (cue == Cue.INTENT) {
      return usesNativeCalls ? Classification.INVALID : request;
    }
    return usesNativeCalls || candidates.stream().allMatch(candidate -> candidate.call() == null)
        ? Classification.TEXT
        : Classification.INVALID;
  }

  private static boolean containsProse(String text) {
    return !CALL_DELIMITER.matcher(text).replaceAll("").isEmpty();
  }

  private static boolean endsWithSentence(String text) {
    String prose = CALL_DELIMITER.matcher(text).replaceAll("");
    return prose.endsWith(".") && !prose.endsWith("e.g.");
  }

  /** Inline code and fences both open with an odd number of backticks. */
  private static boolean endsInsideCode(String text) {
    return StringUtils.countMatches(text, '`') % 2 == 1;
  }

  /** Returns the last cue in the last paragraph of {@code text} that contains prose. */
  private static Cue findLastCue(String text) {
    return List.of(text.split("\n\n")).reversed().stream()
        .filter(InlineCallClassifier::containsProse)
        .limit(1)
        .flatMap(paragraph -> CUE.matcher(paragraph).results())
        .map(match -> match.group("intent") != null ? Cue.INTENT : Cue.EXAMPLE)
        .reduce(Cue.NONE, (_, last) -> last);
  }
}
