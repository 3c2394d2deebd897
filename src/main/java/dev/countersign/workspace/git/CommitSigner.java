package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Signs the new commits and tags of an update on the host, if the developer's git would. The key
 * never enters the sandbox, so a published commit has another id than it had on the stage.
 */
public final class CommitSigner {
  private static final Pattern IDENTITY =
      Pattern.compile("(?m)^(author|committer|tagger) (.*) <(.*)> (\\d+ \\S+)$");
  private final GitProgram git;
  private final Path objectStore;
  private final RepositoryUpdate update;
  private final List<GitProgram.Setting> settings;
  private final Map<String, String> signedIds = new HashMap<>();

  public CommitSigner(GitProgram git, Path objectStore, RepositoryUpdate update)
      throws IOException {
    this.git = git;
    this.objectStore = objectStore;
    this.update = update;
    this.settings =
        update.refs().isEmpty()
            ? List.of()
            : git.readSettings(
                git.workspaceRoot()
                    .resolve(update.createsRepository() ? "" : update.location().workTree()));
  }

  private boolean isEnabled(String key) {
    return GitProgram.Setting.findValue(settings, key)
        .filter(value -> value.matches("(?i)true|yes|on|1"))
        .isPresent();
  }

  /** Adds the signed objects to the store, and returns the update that points to them. */
  public RepositoryUpdate signUpdate(BlobStore blobs) throws IOException {
    if (!isEnabled("commit.gpgsign") && !isEnabled("tag.gpgsign")) {
      return update;
    }
    try (var shadow =
        new ShadowRepository(
            git, update.location(), update.storageFormat(), FileSource.REAL, objectStore)) {
      RepositoryState real = shadow.readState(false);
      if (!shadow.hasHead()) {
        shadow.applyUpdate(update.withTransitions(List.of(), List.of(), List.of()), real, "sign");
      }
      List<String> tips = update.withTransitions(update.refs(), List.of(), List.of()).listNewTips();
      if (isEnabled("commit.gpgsign")) {
        for (List<String> ids :
            new CommitReader(shadow, "", blobs).listCommitsWithParents(tips, real.listTips())) {
          List<String> arguments =
              new ArrayList<>(List.of("commit-tree", "-S", ids.getFirst() + "^{tree}"));
          ids.stream()
              .skip(1)
              .forEach(parent ->
                  arguments.addAll(List.of("-p", signedIds.getOrDefault(parent, parent))));
          signedIds.put(
              ids.getFirst(), recreateObject(shadow, "commit", ids.getFirst(), arguments));
        }
      }
      List<Transition> refs = new ArrayList<>();
      for (Transition ref : update.refs()) {
        boolean isNewTag =
            ref.name().startsWith("refs/tags/")
                && !ref.after().isEmpty()
                && !real.listTips().contains(ref.after());
        refs.add(
            new Transition(
                ref.name(),
                ref.before(),
                isNewTag
                    ? signTag(shadow, ref)
                    : signedIds.getOrDefault(ref.after(), ref.after())));
      }
      return update.withTransitions(refs, update.index(), update.stashes());
    }
  }

  private String signTag(ShadowRepository shadow, Transition ref) throws IOException {
    String commit = shadow.runGit("", "rev-parse", ref.after() + "^{commit}").strip();
    String target = signedIds.getOrDefault(commit, commit);
    if (commit.equals(ref.after())) {
      return target;
    }
    recreateObject(
        shadow,
        "tag",
        ref.after(),
        List.of(
            "tag",
            isEnabled("tag.gpgsign") ? "--sign" : "--annotate",
            "--force",
            "--cleanup=verbatim",
            "--file=-",
            "--",
            ref.name().substring("refs/tags/".length()),
            target));
    return shadow.runGit("", "rev-parse", ref.name()).strip();
  }

  /**
   * Runs git with the message and the identities of the object {@code id}, and returns its output.
   */
  private String recreateObject(
      ShadowRepository shadow, String type, String id, List<String> arguments) throws IOException {
    String[] parts =
        Files.readString(shadow.runGitToFile(new byte[0], "cat-file", type, id), ISO_8859_1)
            .split("\n\n", 2);
    Map<String, String> environment = git.getDeveloperEnvironment();
    environment.put("GIT_DIR", shadow.getGitDirectory().toString());
    environment.put("GIT_OBJECT_DIRECTORY", objectStore.toString());
    environment.put(
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "\"" + PortablePaths.of(shadow.getObjectDirectory()) + "\"");
    for (Matcher identity = IDENTITY.matcher(new String(parts[0].getBytes(ISO_8859_1), UTF_8));
        identity.find(); ) {
      String prefix = identity.group(1).equals("author") ? "GIT_AUTHOR_" : "GIT_COMMITTER_";
      environment.putAll(
          Map.of(
              prefix + "NAME",
              identity.group(2),
              prefix + "EMAIL",
              identity.group(3),
              prefix + "DATE",
              "@" + identity.group(4)));
    }
    List<String> command = new ArrayList<>();
    settings.stream()
        .filter(
            setting -> setting.key().matches("gpg\\..+|user\\.signingkey|i18n\\.commitencoding"))
        .forEach(setting -> command.addAll(List.of("-c", setting.key() + "=" + setting.value())));
    command.addAll(arguments);
    try {
      return new String(
              git.runCommand(
                  shadow.getTemporaryDirectory(),
                  environment,
                  parts.length == 1 ? new byte[0] : parts[1].getBytes(ISO_8859_1),
                  command),
              UTF_8)
          .strip();
    } catch (GitProgram.GitFailedException e) {
      throw new IOException(
          "the " + type + " " + id + " could not be signed: " + e.getMessage(), e);
    }
  }
}
