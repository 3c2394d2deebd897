package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.analysis.shell.ShellWord;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Accumulates the analysis results of one simple command. */
final class EffectAccumulator {
  final Set<Permission> permissions = EnumSet.of(Permission.READ);
  final Set<EffectFlag> flags = EnumSet.noneOf(EffectFlag.class);
  final List<String> targets = new ArrayList<>();
  final List<Effect> effects = new ArrayList<>();

  /** Arguments that are appended to the subcommand in a grant target. */
  final List<String> grantQualifiers = new ArrayList<>();

  /** Whether a git command names its remote by the repository's configuration, and not by a URL. */
  boolean usesConfiguredRemote;

  /** Whether it continues a merge or rebase on the stage, which the grant for a commit covers. */
  boolean continuesOperation;

  /** Records that the command is not read-only. */
  void requireExecute() {
    permissions.add(Permission.EXECUTE);
  }

  void addTarget(ShellWord target) {
    targets.add(target.text());
    if (!target.isKnown()) {
      targets.add(Effect.CommandEffect.COMPUTED);
    }
  }
}
