package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import java.util.List;
import java.util.stream.Stream;

/**
 * Classifies paths as system zone, overrides, state zone or secret.
 *
 * @param system the rule files' additions to the system zone, one list for each layer
 */
public record PathZones(
    List<PathPatterns> system, List<PathPatterns> state, List<PathPatterns> secrets) {
  static final PathPatterns RULE_FILES =
      new PathPatterns(
          List.of(
              ".git",
              "AGENTS.md",
              "AGENTS.override.md",
              "CLAUDE.md",
              "CLAUDE.local.md",
              "GEMINI.md",
              "QWEN.md",
              ".claude",
              ".codex",
              ".gemini",
              ".qwen",
              ".opencode",
              ".mcp.json",
              "opencode.json",
              "opencode.jsonc",
              ".agents",
              "AGENT.md",
              ".cursor",
              ".cursorrules",
              ".windsurf",
              ".windsurfrules",
              ".clinerules",
              ".cline",
              ".roo",
              ".roorules*",
              ".roomodes",
              ".kilocode",
              ".continue",
              ".junie",
              ".amazonq",
              ".augment",
              ".augment-guidelines",
              ".goosehints",
              ".rules",
              ".aider.conf.yml",
              ".aiassistant",
              ".trae",
              ".factory",
              ".openhands",
              "WARP.md",
              "CRUSH.md",
              "**/.kiro/steering",
              "**/.kiro/settings",
              "**/.kiro/hooks",
              "**/.vscode/mcp.json",
              "**/.github/copilot-instructions.md",
              "**/.github/instructions",
              "**/.github/prompts",
              "**/.github/agents",
              "**/.github/chatmodes",
              "**/.github/skills",
              "**/.github/hooks"));
  static final PathPatterns COUNTERSIGN_FILES =
      new PathPatterns(List.of("/" + RuleFiles.CONSTRAINTS, "/.countersign"));
  private static final PathPatterns OTHER_WORKSPACE_FILES =
      new PathPatterns(List.of(RuleFiles.CONSTRAINTS, ".countersign"));
  private static final String STATE_DIRECTORY = ".countersign/state";
  private static final PathPatterns BUILT_IN_STATE =
      new PathPatterns(List.of("/" + STATE_DIRECTORY + "/"));
  private static final PathPatterns OVERRIDE_FILES =
      new PathPatterns(List.of("/" + RuleFiles.OVERRIDES + "/"));

  /**
   * Returns whether {@code file} is in the system zone. Agent settings outside the workspace are
   * included because they define hooks.
   */
  public boolean isSystem(Effect.FileEffect file) {
    if (file.location() == PathLocation.OUTSIDE) {
      return RULE_FILES.matchesAnyName(file) || OTHER_WORKSPACE_FILES.matchesAnyName(file);
    }
    return file.location() == PathLocation.WORKSPACE
        && (file.flags().contains(EffectFlag.LINKED_FROM_RULES)
            || RULE_FILES.matchesAnyName(file)
            || PathPatterns.anyMatchesFile(system, file)
            || (COUNTERSIGN_FILES.matchesAnyName(file)
                && !isBuiltInState(file)
                && !isOverride(file)));
  }

  public boolean isOverride(Effect.FileEffect file) {
    return file.isInWorkspace()
        && (OVERRIDE_FILES.matchesByLastPattern(file.path())
            || file.path().equals(RuleFiles.OVERRIDES));
  }

  public boolean isState(Effect.FileEffect file) {
    return file.isInWorkspace()
        && !isOverride(file)
        && (isBuiltInState(file)
            || state.stream().anyMatch(patterns -> patterns.matchesByLastPattern(file.path())));
  }

  /** Returns the built-in state directory, followed by each layer's {@code zones.state}. */
  public List<PathPatterns> listStatePatterns() {
    return Stream.concat(Stream.of(BUILT_IN_STATE), state.stream()).toList();
  }

  public boolean isSecret(Effect.FileEffect file) {
    return file.kinds().contains(Permission.SECRETS)
        || ((file.isInWorkspace() || file.location() == PathLocation.OUTSIDE)
            && PathPatterns.anyMatchesFile(secrets, file));
  }

  /**
   * Includes creating or deleting the state directory itself, but not a file or symlink with its
   * name.
   */
  private static boolean isBuiltInState(Effect.FileEffect file) {
    return BUILT_IN_STATE.matchesByLastPattern(file.path())
        || (file.path().equals(STATE_DIRECTORY) && file.hasFlag(EffectFlag.DISPOSABLE));
  }
}
