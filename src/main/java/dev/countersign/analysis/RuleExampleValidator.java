package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.policy.CommandRuleMatcher;
import dev.countersign.policy.HostRuleMatcher;
import dev.countersign.policy.PathRuleMatcher;
import dev.countersign.policy.Policy;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.Rule;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** Checks each rule against its own {@code examples} and {@code not_examples}. */
public final class RuleExampleValidator {
  private RuleExampleValidator() {}

  /**
   * Validates every rule of {@code policy}.
   *
   * @throws PolicyException for the first example with an unexpected match result
   */
  public static void validateExamples(Policy policy, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    // An entry with a list of commands or hosts is several rules, which share its examples.
    for (List<Rule> entry :
        policy.getRules().stream()
            .collect(
                Collectors.groupingBy(
                    rule ->
                        List.of(
                            rule.location(), rule.verdict(), rule.examples(), rule.notExamples()),
                    LinkedHashMap::new,
                    Collectors.toList()))
            .values()) {
      Rule firstRule = entry.getFirst();
      for (String example : firstRule.examples()) {
        if (!matchesExample(entry, example, fileAnalyzer)) {
          throw new PolicyException(
              firstRule.location(),
              "the rule does not match its example \"" + example + "\". Change one of them.");
        }
      }
      for (String example : firstRule.notExamples()) {
        if (matchesExample(entry, example, fileAnalyzer)) {
          throw new PolicyException(
              firstRule.location(),
              "the rule matches \""
                  + example
                  + "\", which is among its not_examples. Change one of them.");
        }
      }
    }
  }

  private static boolean matchesExample(
      List<Rule> entry, String example, FileEffectAnalyzer fileAnalyzer) throws IOException {
    try {
      List<? extends Effect> effects =
          switch (entry.getFirst().matcher()) {
            case CommandRuleMatcher _ ->
                EffectAnalysis.of(new Proposal.RunCommand(example), fileAnalyzer).effects();
            case HostRuleMatcher _ -> HostAddresses.parse(example, 443).stream().toList();
            case PathRuleMatcher path ->
                EffectAnalysis.of(
                        path.writes()
                            ? new Proposal.WriteFile(example, "")
                            : new Proposal.ListFiles(example),
                        fileAnalyzer)
                    .effects();
          };
      return effects.stream()
          .anyMatch(
              effect -> entry.stream().anyMatch(rule -> rule.match(effect) == Rule.Match.YES));
    } catch (InvalidProposalException e) {
      throw new PolicyException(
          entry.getFirst().location(),
          "the example \"" + example + "\" cannot be read. " + e.getMessage());
    }
  }
}
