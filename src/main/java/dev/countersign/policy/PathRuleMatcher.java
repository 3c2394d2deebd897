package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.PathLocation;
import dev.countersign.policy.Rule.Match;

/** Matches writes and deletions of {@code patterns} if {@code writes} is true, otherwise reads. */
public record PathRuleMatcher(boolean writes, PathPatterns patterns) implements Rule.RuleMatcher {
  @Override
  public String text() {
    return (writes ? "write " : "read ") + String.join(", ", patterns.lines());
  }

  @Override
  public Match match(Effect effect, boolean isAllowRule) {
    if (!(effect instanceof Effect.FileEffect file) || file.isModification() != writes) {
      return Match.NO;
    }
    if (file.isInWorkspace()) {
      return Match.of(
          isAllowRule ? patterns.matchesByLastPattern(file.path()) : patterns.matchesAnyName(file));
    }
    if (!isAllowRule) {
      return Match.of(file.location() == PathLocation.OUTSIDE && patterns.matchesAnyName(file));
    }
    // Only ~/ patterns allow outside paths: *.md must not match in every directory on the host.
    var homePatterns =
        new PathPatterns(
            patterns.lines().stream()
                .filter(line -> line.startsWith("~/") || line.startsWith("!"))
                .toList());
    return Match.of(
        file.aliases().stream()
            .anyMatch(name -> name.startsWith("~/") && homePatterns.matchesByLastPattern(name)));
  }
}
