package dev.countersign.gateway.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Where there is no sandbox, names git's hooks and filters on a card before git can run them. */
record UnconfinedGitAuthorizer(Stage stage, Authorizer authorizer) {

  /** An answer holds for the task, until the list of hooks and filters changes. */
  AuthorizationResult authorizeHooks(String command, String reason, EffectAnalysis analysis)
      throws IOException, InterruptedException {
    boolean runsGit =
        analysis.getEffects(Effect.CommandEffect.class).stream()
            .anyMatch(effect -> effect.programs().contains("git"));
    List<String> programs =
        runsGit && !authorizer.getEvaluator().getContext().confined()
            ? listPrograms(analysis.requiresPermission(Permission.EXECUTE))
            : List.of();
    if (programs.isEmpty()) {
      return AuthorizationResult.Allowed.WITHOUT_DECISION;
    }
    String description = String.join(", ", programs);
    var effect =
        new Effect.CommandEffect(
            List.of("git may run"),
            List.of(description),
            List.of(),
            Set.of(Permission.EXECUTE),
            Set.of(EffectFlag.RECONFIGURES),
            List.of(),
            description);
    return authorizer.authorizeForTask(
        new AuthorizationRequest(
            List.of(effect),
            command,
            reason,
            List.of(),
            "There is no sandbox, and git may run these on your machine: " + description + "."));
  }

  private List<String> listPrograms(boolean includesHooks) throws IOException {
    Workspace workspace = stage.getWorkspace();
    WorkspaceView view = stage.getView();
    List<GitProgram.Setting> settings = workspace.getGitProgram().readSettings(workspace.getRoot());
    List<String> programs = new ArrayList<>();
    String hooksPath =
        GitProgram.Setting.findValue(settings, "core.hookspath").orElse(".git/hooks");
    Path hooksDirectory =
        hooksPath.startsWith("~/")
            ? workspace.getGitProgram().host().home().resolve(hooksPath.substring(2))
            : workspace.getRoot().resolve(hooksPath);
    for (Path hook :
        includesHooks
            ? view.listDirectory(view.resolvePath(hooksDirectory, true))
            : List.<Path>of()) {
      if (hook.getFileName().toString().matches("[a-z]+(-[a-z]+)+")) {
        programs.add("the hook " + hook.getFileName());
      }
    }
    Optional<Path> attributesFile =
        view.findBackingPath(workspace.getRoot().resolve(".gitattributes"))
            .filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS));
    String attributes =
        attributesFile.isPresent() ? Files.readString(attributesFile.get(), ISO_8859_1) : "";
    for (GitProgram.Setting setting : settings) {
      String filter = setting.key().replaceFirst("^filter\\.(.+)\\.(clean|smudge|process)$", "$1");
      if (!filter.equals(setting.key())
          && (setting.scope().equals("local") || attributes.contains("filter=" + filter))) {
        programs.add("the filter " + filter);
      }
    }
    return programs.stream().distinct().toList();
  }
}
