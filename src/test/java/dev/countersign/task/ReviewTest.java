package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.publish.CommitPlan;
import dev.countersign.app.publish.PatchExporter;
import dev.countersign.app.publish.PostPublishStatus;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The user's review actions between the agent's final reply and the publish. */
class ReviewTest {
  private static final String LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
  private static final String EDITED_LINES = LINES.replace("1", "one").replace("9", "nine");

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  ReviewTest() throws IOException {}

  /** Answers the publish cards interactively with {@code answers}, in order. */
  private TaskRunRecorder runReview(
      List<TaskRunRecorder.CardResponder> answers, FakeModel.ResponseStep... steps)
      throws Exception {
    Iterator<TaskRunRecorder.CardResponder> remainingAnswers = answers.iterator();
    var run =
        new TaskRunRecorder(
            new FakeModel(steps),
            card -> card.kind() == Card.Kind.PUBLISH ? remainingAnswers.next().answer(card) : ONCE);
    run.interactive = true;
    UserSimulator.runTask(environment, run);
    assertThat(remainingAnswers).as("answers left, at %s", run.endEvent).isExhausted();
    return run;
  }

  private static FileChange findFile(Card card, String path) {
    return card.files().stream().filter(file -> file.path().equals(path)).findFirst().orElseThrow();
  }

  private static ReviewAction createRejection(Card card, String path, Integer... hunks) {
    return new ReviewAction.RejectChange(findFile(card, path), Set.of(hunks));
  }

  private static CardAnswer createPublishAnswer(ReviewAction... revisions) {
    return new CardAnswer(CardAnswer.Choice.ONCE, "", List.of(revisions));
  }

  private static CardAnswer createRevisionAnswer(ReviewAction... revisions) {
    return new CardAnswer(CardAnswer.Choice.DENY, "", List.of(revisions));
  }

  private static String formatCheckPolicy(String command) {
    return "acceptance: {required_check: t}\nchecks: {t: '" + command + "'}";
  }

  private List<HistoryEntry> findHistoryEntries(String kind) throws IOException {
    return environment
        .getApp()
        .getHistoryStore()
        .streamEntries(Optional.empty())
        .filter(entry -> entry.kind().equals(kind))
        .toList();
  }

  @Test
  void onlyTheAcceptedFilesAndHunksAreCheckedAndPublished() throws Exception {
    environment.initRepository(formatCheckPolicy("cat a b; ls"), "a", LINES, "b", "old\n");
    TaskRunRecorder run =
        runReview(
            List.of(card ->
                createPublishAnswer(
                    createRejection(card, "a", 1),
                    createRejection(card, "b"),
                    createRejection(card, "new"))),
            callRunCommand("sed -i 's/1/one/;s/9/nine/' a; echo staged >b; touch new"));
    assertThat(run.endEvent.reason()).isEqualTo("Published one file.");
    assertThat(environment.readFile("a")).isEqualTo(LINES.replace("1", "one"));
    assertThat(environment.runGit("status", "--short")).isEqualTo(" M a\n");
    assertThat(findHistoryEntries("check").getLast().parseDetails().path("output").asString(""))
        .contains("one", "old")
        .doesNotContain("nine", "staged", "new");
    assertThat(findHistoryEntries("revision").getLast().details()).contains("+nine", "+staged");
    assertThat(environment.getSessionService().listRetainedStages()).isEmpty();
  }

  @Test
  void selectionThatFailsTheCheckRequiresAReason() throws Exception {
    environment.initRepository(formatCheckPolicy("test -e a -a -e b"));
    TaskRunRecorder run =
        runReview(
            List.of(
                card -> createPublishAnswer(createRejection(card, "b")),
                card -> {
                  assertThat(card.needsReason()).isTrue();
                  assertThat(environment.readFile("a")).isNull();
                  return new CardAnswer(
                      CardAnswer.Choice.ONCE, "b follows", List.of(createRejection(card, "b")));
                }),
            callWriteFile("a", "a\n"),
            callWriteFile("b", "b\n"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(findHistoryEntries("publish").getLast().details()).contains("\"verified\":false");
    assertThat(environment.readFile("b")).isNull();
  }

  @Test
  void checkRerunsOnRequest() throws Exception {
    environment.initRepository(formatCheckPolicy("test -e ready"), ".gitignore", "ready\n");
    runReview(
        List.of(
            _ -> {
              environment.writeFile("ready", "");
              return createRevisionAnswer(new ReviewAction.RunCheck());
            },
            _ -> ONCE),
        callWriteFile("a", "a\n"));
    assertThat(findHistoryEntries("publish").getLast().details()).contains("\"verified\":true");
  }

  @Test
  void checkExcludesAnInstallWhoseManifestIsRejected() throws Exception {
    FileTrees.setMode(
        environment.writeFile(
            "../tools/bin/npm", "#!/bin/sh\nmkdir -p node_modules/x; echo x >package.json\n"),
        0755);
    environment.variables.put(
        "PATH",
        environment.tempDirectory.resolve("tools/bin") + ":" + environment.variables.get("PATH"));
    environment.initRepository(
        formatCheckPolicy("test -e node_modules/x"), ".gitignore", "node_modules/\n");
    TaskRunRecorder run =
        runReview(
            List.of(
                card -> createPublishAnswer(createRejection(card, "package.json")),
                _ -> CardAnswer.DENY),
            callRunCommand("npm install x"),
            callWriteFile("a", "a\n"));
    assertThat(run.cards)
        .filteredOn(card -> card.kind() == Card.Kind.PUBLISH)
        .extracting(Card::verification)
        .containsExactly("passed", "failed");
  }

  @Test
  void rejectedDeletionRetainsItsDirectoryForTheCheck() throws Exception {
    environment.initRepository(
        formatCheckPolicy("test ! -e d/x && ls d || true"), "d/x", "x\n", "d/y", "y\n");
    runReview(
        List.of(card -> createPublishAnswer(createRejection(card, "d/y"))),
        callRunCommand("rm -r d"));
    assertThat(findHistoryEntries("check").getLast().parseDetails().path("output").asString(""))
        .isEqualTo("y\n");
    assertThat(environment.runGit("status", "--short")).isEqualTo(" D d/x\n");
  }

  @Test
  void rejectingAHunkOfALinkRejectsTheWholeChange() throws Exception {
    environment.initRepository("", "a", "a\n");
    runReview(
        List.of(card -> createPublishAnswer(createRejection(card, "a", 0))),
        callRunCommand("touch b; ln -sf b a"));
    assertThat(FileTrees.getMode(environment.workspaceRoot.resolve("a"))).isNotZero();
    assertThat(environment.runGit("status", "--short")).isEqualTo("?? b\n");
  }

  @Test
  void newFileCannotReplaceARetainedPath() throws Exception {
    environment.initRepository("", "f", "f\n", "d/x", "x\n");
    TaskRunRecorder run =
        runReview(
            List.of(
                card -> createPublishAnswer(createRejection(card, "f")),
                card ->
                    new CardAnswer(
                        CardAnswer.Choice.DENY, "Keep x.", List.of(createRejection(card, "d/x"))),
                _ -> ONCE),
            callRunCommand("rm -r f d"),
            callRunCommand("mkdir f; touch f/g d"));
    assertThat(run.events.toString()).contains("f/g cannot be published while f stays");
    assertThat(environment.runGit("status", "--short", "-uall")).isEqualTo(" D f\n?? f/g\n");
  }

  @Test
  void rejectionsBeforeAHostCommandAreReportedToTheAgent() throws Exception {
    environment.initRepository("");
    environment.runGit("init", "-q", "--bare", "../remote.git");
    environment.runGit("remote", "add", "origin", environment.tempDirectory + "/remote.git");
    TaskRunRecorder run =
        runReview(
            List.of(card -> createPublishAnswer(createRejection(card, "b"))),
            callWriteFile("a", "a\n"),
            callWriteFile("b", "b\n"),
            callRunCommand("git push origin main"));
    assertThat(run.getToolResults().getLast()).contains("rejected changes to b");
  }

  @Test
  void staleHunkIndexesRejectTheWholeFile() throws Exception {
    environment.initRepository("", "a", LINES);
    var staleRejection = new AtomicReference<ReviewAction>();
    runReview(
        List.of(
            card -> {
              staleRejection.set(createRejection(card, "a", 1));
              return createRevisionAnswer(new ReviewAction.RunStageCommand("sed -i s/5/five/ a"));
            },
            _ -> createPublishAnswer(staleRejection.get())),
        callReadFile("a"),
        callWriteFile("a", EDITED_LINES),
        callWriteFile("b", "b\n"));
    assertThat(environment.runGit("status", "--short")).isEqualTo("?? b\n");
  }

  @Test
  void userEditsAndCommandsInvalidateTheCheck() throws Exception {
    environment.initRepository(formatCheckPolicy("cat a"));
    runReview(
        List.of(
            card ->
                createRevisionAnswer(
                    new ReviewAction.EditStagedFile(findFile(card, "a"), "draft\n", "final\n"),
                    new ReviewAction.RunStageCommand("cp a copy")),
            card -> {
              assertThat(card.verification()).isEqualTo("stale");
              assertThat(card.paths()).containsExactly("a", "copy");
              return ONCE;
            }),
        callWriteFile("a", "draft\r\n"));
    assertThat(environment.readFile("copy")).isEqualTo("final\r\n");
    assertThat(findHistoryEntries("check"))
        .hasSize(2)
        .last()
        .satisfies(entry -> assertThat(entry.details()).contains("final"));
  }

  @Test
  void feedbackUnstagesRejectionsAndIsSentToTheAgent() throws Exception {
    environment.initRepository("", "a", LINES);
    TaskRunRecorder run =
        runReview(
            List.of(
                card ->
                    new CardAnswer(
                        CardAnswer.Choice.DENY,
                        "Less.",
                        List.of(createRejection(card, "a", 0), createRejection(card, "b"))),
                _ -> ONCE),
            callReadFile("a"),
            callWriteFile("a", EDITED_LINES),
            callWriteFile("b", "b\n"));
    assertThat(run.getModelInput()).contains("Less.", "rejected changes to a, b");
    assertThat(environment.readFile("a")).isEqualTo(LINES.replace("9", "nine"));
    assertThat(environment.readFile("b")).isNull();
  }

  @Test
  void aRemovedPrivateKeyStaysOutOfTheHistory() throws Exception {
    String line = "MIIEvQ0".repeat(9);
    String fence = "-----%s PRIVATE KEY-----\n";
    String key = fence.formatted("BEGIN") + (line + "\n").repeat(3) + fence.formatted("END");
    environment.initRepository("", "notes", key + "kept\n" + key.indent(2));
    runReview(List.of(_ -> ONCE), callRunCommand("rm notes"));
    assertThat(findHistoryEntries("publish").getLast().details())
        .contains("-kept")
        .doesNotContain(line);
  }

  @Test
  void scratchIsPromotedUnlessTheRulesRefuseIt() throws Exception {
    environment.initRepository(
        "",
        ".gitignore",
        "out/\nvendor/\n",
        "make.sh",
        "mkdir -p out vendor/.claude; echo made >out/a; echo x >vendor/.claude/settings.json");
    TaskRunRecorder run =
        runReview(
            List.of(
                _ ->
                    createRevisionAnswer(
                        new ReviewAction.PromoteScratch("out/"),
                        new ReviewAction.PromoteScratch("vendor/"),
                        new ReviewAction.PromoteScratch("../")),
                _ -> ONCE),
            callRunCommand("sh make.sh"),
            callWriteFile("a", "a\n"));
    assertThat(environment.readFile("out/a")).isEqualTo("made\n");
    assertThat(environment.workspaceRoot.resolve("vendor")).doesNotExist();
    assertThat(run.events.toString()).contains("vendor/ stays scratch. Refused by");
  }

  @Test
  void aStageThatFailedItsCheckIsQuarantinedAndOnlyItsScratchIsEverPruned() throws Exception {
    environment.initRepository(formatCheckPolicy("test ! -e bad"));
    environment.runTask(
        TaskRunRecorder.DENY_ALL,
        callWriteFile("bad", "bad\n"),
        callRunCommand("mkdir target; touch target/x"));
    environment.runTask(TaskRunRecorder.DENY_ALL, callWriteFile("good", "good\n"));
    List<StageStore.StageSummary> summaries = environment.getSessionService().listRetainedStages();
    assertThat(summaries)
        .extracting(StageStore.StageSummary::state)
        .containsExactly(StageStore.State.WAITING, StageStore.State.QUARANTINED);
    environment.getSessionService().discardStage(summaries.getFirst());
    Path stages =
        environment
            .dataDirectory
            .resolve("stages")
            .resolve(Workspace.computeId(environment.workspaceRoot));
    Path foreignCache =
        Files.createDirectories(environment.dataDirectory.resolve("caches/0123456789abcdef-0"));
    for (Path old :
        List.of(
            stages.resolve(summaries.getFirst().id() + "/discarded"),
            stages.resolve(summaries.getLast().id() + "/stage.json"),
            foreignCache)) {
      Files.setLastModifiedTime(old, FileTime.from(Instant.now().minus(Duration.ofDays(40))));
    }
    environment.runTask(TaskRunRecorder.DENY_ALL);
    assertThat(environment.getSessionService().listRetainedStages())
        .extracting(StageStore.StageSummary::id)
        .containsExactly(summaries.getLast().id());
    assertThat(List.of(foreignCache, stages.resolve(summaries.getLast().id() + "/layer/target")))
        .noneMatch(Files::exists);
    assertThat(
            UserSimulator.resumeTask(
                    environment,
                    Optional.of("Go."),
                    TaskRunRecorder.DENY_ALL,
                    callRunCommand("cat bad"))
                .getToolResults()
                .getFirst())
        .startsWith("bad");
  }

  @Test
  void exportedPatchReproducesThePublishedBytes() throws Exception {
    environment.initRepository(
        "", "a b", LINES, "gone", "x\n", "tool", "x\n", "crlf", "a\nb\n", "to link", "x\n");
    Path patch = environment.tempDirectory.resolve("change.patch");
    runReview(
        List.of(card -> {
          List<ReviewAction.RejectChange> rejections =
              List.of(new ReviewAction.RejectChange(findFile(card, "a b"), Set.of(0)));
          PatchExporter.exportPatch(
              environment.getWorkspaceService(), patch, card.files(), rejections);
          assertThatThrownBy(() ->
                  PatchExporter.exportPatch(
                      environment.getWorkspaceService(), patch, card.files(), rejections))
              .hasMessageContaining("exists already");
          return new CardAnswer(CardAnswer.Choice.ONCE, "", List.copyOf(rejections));
        }),
        callRunCommand(
            "sed -i 's/1/one/;s/9/nine/' 'a b'; rm gone 'to link'; ln -s tool 'to link'; chmod +x tool; printf 'a\\r\\nb' >crlf; printf '\\0\\1' >bin; touch empty; echo x >'q\"t'"));
    assertThat(FileTrees.getMode(patch)).isEqualTo(0600);
    assertThat(findHistoryEntries("export").getFirst().summary()).endsWith("change.patch");
    environment.runGit("add", "-A");
    String published = environment.runGit("write-tree");
    environment.runGit("reset", "-q", "--hard");
    environment.runGit("apply", "--index", "--whitespace=nowarn", patch.toString());
    assertThat(environment.runGit("write-tree")).isEqualTo(published);
  }

  @Test
  void patchFromASubdirectoryAppliesThere() throws Exception {
    WorkspaceService subproject =
        environment
            .initRepository("", "sub/a", "old\n")
            .getApp()
            .openWorkspace(environment.workspaceRoot.resolve("sub"));
    subproject.trustRules(subproject.loadPolicy());
    Path patch = environment.tempDirectory.resolve("change.patch");
    var model = new FakeModel(callEditFile("a", "old", "new"));
    try (AgentSession session =
        environment
            .getApp()
            .createSessionService(subproject)
            .startSession(AgentFactory.of(model), "Go.")) {
      new TaskRunRecorder(model, TaskRunRecorder.DENY_ALL).runTask(session, Optional.of("Go."));
      PatchExporter.exportPatch(subproject, patch, session.listStagedChanges(), List.of());
    }
    environment.runGit("-C", "sub", "apply", patch.toString());
    assertThat(environment.readFile("sub/a")).isEqualTo("new\n");
  }

  @Test
  void commitIncludesPublishedLinesAndExcludesUserEdits() throws Exception {
    environment.initRepository(
        "acceptance: {merge: pull_request_only}", "a", LINES, "added", "old\n");
    environment.writeFile("a", LINES.replace("1", "mine"));
    environment.writeFile("added", "mine\n");
    environment.runGit("add", "added");
    FileTrees.setMode(
        environment.writeFile(".git/hooks/pre-commit", "#!/bin/sh\ntouch .git/hooked\n"), 0755);
    environment.runGit("config", "filter.x.clean", "touch .git/filtered; cat");
    environment.writeFile(".git/info/attributes", "added filter=x\n");
    runReview(List.of(_ -> ONCE), callEditFile("a", "9", "nine"), callWriteFile("new", "new\n"));

    PostPublishStatus after = PostPublishStatus.of(environment.getWorkspaceService()).orElseThrow();
    assertThat(after.published())
        .extracting(PostPublishStatus.FileStatus::gitStatus)
        .containsExactly(" M", "??");
    assertThat(after.otherChanges())
        .extracting(listed ->
            listed.file().path() + " " + Files.readString(listed.file().after()).contains("nine"))
        .containsExactly("a false", "added false");
    assertThat(environment.workspaceRoot.resolve(".git/filtered")).doesNotExist();

    CommitPlan commitPlan = CommitPlan.of(environment.getWorkspaceService(), "Spell it out!");
    assertThat(commitPlan.hooks()).containsExactly("pre-commit");
    assertThatThrownBy(() -> commitPlan.createCommit("main", "x", false))
        .hasMessageContaining("pull_request_only");
    commitPlan.createCommit(commitPlan.branch(), "Spell it out", false);
    assertThat(environment.runGit("show", "spell-it-out:a")).isEqualTo(LINES.replace("9", "nine"));
    assertThat(environment.runGit("status", "--short")).isEqualTo(" M a\nM  added\n");
    assertThat(environment.workspaceRoot.resolve(".git/hooked")).doesNotExist();

    runReview(List.of(_ -> ONCE), callWriteFile("more", "more\n"));
    CommitPlan.of(environment.getWorkspaceService(), "").createCommit("spell-it-out", "More", true);
    assertThat(environment.workspaceRoot.resolve(".git/hooked")).exists();
  }
}
