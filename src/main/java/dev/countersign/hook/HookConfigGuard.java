package dev.countersign.hook;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.analysis.FileEffectAnalyzer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Classifies the files that hooks depend on as {@link PathLocation#OWN_DATA}, which the policy
 * denies regardless of rules and grants. All paths are real paths.
 *
 * @param settings files and directories that configure or run the hooks; writes are denied
 * @param hidden paths that contain the token; reads, and searches of a parent directory, are denied
 * @param plans the agents' plan directories, which are private to the agent although they are
 *     beside its settings
 */
public record HookConfigGuard(Path home, List<Path> settings, List<Path> hidden, List<Path> plans) {
  /** Project-level settings files, which can disable hooks. */
  private static final Pattern PROJECT_SETTINGS =
      Pattern.compile(
          "(?is).*/\\.(claude/settings(\\.local)?\\.json|gemini/settings\\.json|codex/(hooks\\.json|config\\.toml))");

  private static final Pattern PLAN =
      Pattern.compile(".*/plans/(?!(?i:CLAUDE|GEMINI|AGENTS)\\.)[\\w-][\\w.-]*\\.md");

  boolean isProtected(Path realPath) {
    return settings.stream().anyMatch(realPath::startsWith)
        || PROJECT_SETTINGS.matcher(realPath.toString()).matches();
  }

  List<Effect> reclassifyEffects(List<Effect> effects, FileEffectAnalyzer analyzer) {
    boolean searchesSecrets =
        effects.stream().anyMatch(effect -> effect.hasFlag(EffectFlag.SWEEPS_SECRETS));
    boolean executesCode =
        effects.stream()
            .anyMatch(effect ->
                effect instanceof Effect.ExecutionEffect execution
                    && execution.requiredPermissions().contains(Permission.EXECUTE));
    return effects.stream()
        .map(effect ->
            effect instanceof FileEffect file
                ? new FileEffect(
                    file.access(),
                    file.path(),
                    file.aliases(),
                    classifyLocation(
                        file, analyzer.getAbsolutePath(file), searchesSecrets, executesCode),
                    file.kinds(),
                    file.flags())
                : effect)
        .toList();
  }

  private PathLocation classifyLocation(
      FileEffect file, Path realPath, boolean searchesSecrets, boolean executesCode) {
    boolean changesHooks =
        file.isModification()
            && settings.stream()
                .anyMatch(protectedPath ->
                    realPath.startsWith(protectedPath)
                        || (file.access() == FileAccess.DELETE
                            && protectedPath.startsWith(realPath)));
    boolean reachesToken =
        hidden.stream()
            .anyMatch(protectedPath ->
                realPath.startsWith(protectedPath)
                    || (searchesSecrets && protectedPath.startsWith(realPath))
                    || (executesCode
                        && realPath.equals(protectedPath.getParent())
                        && !realPath.equals(home)));
    if (changesHooks || reachesToken) {
      return PathLocation.OWN_DATA;
    }
    boolean isPlanFile =
        !executesCode
            && file.location() == PathLocation.OUTSIDE
            && plans.stream()
                .anyMatch(directory ->
                    realPath.startsWith(directory) && PLAN.matcher(realPath.toString()).matches());
    return isPlanFile ? PathLocation.PRIVATE : file.location();
  }
}
