package dev.countersign.app.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.RuleFiles;
import dev.countersign.policy.RuleTextEditor;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * One entry that could be added to a rule file.
 *
 * @param kind a matcher key such as {@code command}, or {@link #SCOPE} for an entry of {@code
 *     scope.allow}
 */
public record RuleProposal(Verdict verdict, String kind, String value) {
  public static final String SCOPE = "scope";

  /** Returns the text of a rule file that has {@code proposals}, each below its comment lines. */
  public static String formatRuleFile(
      List<RuleProposal> proposals, Function<RuleProposal, List<String>> comments) {
    var scope = new StringBuilder();
    var rules = new StringBuilder();
    for (RuleProposal proposal : proposals) {
      boolean isScope = proposal.kind().equals(SCOPE);
      String indent = isScope ? "    " : "  ";
      StringBuilder section = isScope ? scope : rules;
      comments.apply(proposal).forEach(line -> section.append(indent).append(formatComment(line)));
      section.append(indent).append("- ").append(proposal.formatEntry()).append('\n');
    }
    return (scope.isEmpty() ? "" : "scope:\n  allow:\n" + scope)
        + (rules.isEmpty() ? "" : "rules:\n" + rules);
  }

  /** Returns this entry as one YAML list item, without the dash. */
  public String formatEntry() {
    String quotedValue = Json.toTree(value).toString();
    return kind.equals(SCOPE)
        ? quotedValue
        : "%s: {%s: %s}".formatted(EnumNames.of(verdict), kind, quotedValue);
  }

  /** Returns {@code text}, a valid rule file, with those {@code proposals} that it lacks. */
  public static String addToText(String text, List<RuleProposal> proposals) {
    String editedText = text;
    for (RuleProposal proposal : proposals) {
      editedText =
          RuleTextEditor.appendEntry(
              editedText,
              proposal.kind().equals(SCOPE) ? List.of("scope", "allow") : List.of("rules"),
              proposal.formatEntry());
    }
    return editedText;
  }

  /** Returns {@code text} as one YAML comment line. */
  public static String formatComment(String text) {
    return "# " + TextSanitizer.sanitizeLine(text.replaceAll("\\R", " ")) + "\n";
  }

  /** Returns {@code files} with {@code proposals} added as an override, for a preview. */
  static RuleFiles addToFiles(RuleFiles files, List<RuleProposal> proposals) {
    return files.withFile(
        RuleFiles.OVERRIDES + "/(proposed).yaml", formatRuleFile(proposals, _ -> List.of()));
  }

  /** Returns whether a rule file accepts this entry. */
  boolean isValid() {
    try {
      addToFiles(new RuleFiles("", new TreeMap<>()), List.of(this)).parsePolicy();
      return true;
    } catch (PolicyException _) {
      return false;
    }
  }
}
