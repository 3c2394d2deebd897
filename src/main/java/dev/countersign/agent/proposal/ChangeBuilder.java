package dev.countersign.agent.proposal;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.agent.context.PromptContextBuilder;
import dev.countersign.agent.context.SnippetRetriever;
import dev.countersign.agent.proposal.EditRequest.Format;
import dev.countersign.agent.proposal.FileSelection.Action;
import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelException;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Builds one change from several short requests: one selects the files, then one edits each file.
 * It stages nothing, so a rejected change has no effect.
 */
public final class ChangeBuilder {
  private static final int MAX_CONTEXT_CHARACTERS = 40_000;
  private static final int MAX_EDIT_ATTEMPTS = 4;
  private static final Pattern TEST_PATH =
      Pattern.compile("(^|[/_.-])(test|spec)s?[/_.-]|Tests?\\.");

  /** Returns the end of the system prompt for a request about {@code paths}. */
  public interface RuleFormatter {
    String formatRules(List<String> paths) throws IOException, InterruptedException;
  }

  /**
   * The size limits of the requests.
   *
   * @param availableBytes the size limit of one request
   * @param smallContext if true, each request contains as little text as possible
   */
  public record Limits(long availableBytes, boolean smallContext) {
    int getFileCharacters() {
      return (int) Math.min(MAX_CONTEXT_CHARACTERS, availableBytes / (smallContext ? 4 : 2));
    }
  }

  /** The edits of a change, in order. The list is empty if the model only answered a question. */
  public record Change(String summary, List<Proposal> edits) {}

  private final ProposalClient client;
  private final PromptContextBuilder contextBuilder;
  private final ContextFileReader sources;
  private final RuleFormatter rules;
  private final Limits limits;
  private final TaskText task;
  private final AttemptedVersions attemptedVersions;
  private final Map<String, FileDraft> draftsByPath = new LinkedHashMap<>();
  private final Map<String, String> blocksByPath = new LinkedHashMap<>();
  private final List<String> selectablePaths = new ArrayList<>();
  private boolean selectionRequired;

  public ChangeBuilder(
      ProposalClient client,
      PromptContextBuilder contextBuilder,
      RuleFormatter rules,
      Limits limits,
      TaskText task,
      AttemptedVersions attemptedVersions) {
    this.attemptedVersions = attemptedVersions;
    this.client = client;
    this.contextBuilder = contextBuilder;
    this.sources = contextBuilder.sources();
    this.rules = rules;
    this.limits = limits;
    this.task = task;
  }

  /** Shows the relevant files and asks which of them to change. */
  public ChatResponse requestSelection(String feedback)
      throws IOException, InterruptedException, ModelException {
    for (SnippetRetriever.Snippet snippet :
        contextBuilder.selectSnippets(task.joinParts(), limits.getFileCharacters())) {
      String path = snippet.source().path();
      FileDraft draft = draftsByPath.computeIfAbsent(path, _ -> new FileDraft(snippet.source()));
      boolean complete = snippet.firstLine() == 1 && snippet.lastLine() >= draft.getLines().size();
      blocksByPath.merge(
          path,
          ReplyText.formatBlock(complete ? path : snippet.getLabel(), snippet.text()),
          String::concat);
    }
    selectionRequired = limits.smallContext() && feedback.isEmpty() && !task.isQuestion();
    List<String> newPaths = new ArrayList<>();
    for (String path : task.listPathTokens()) {
      if (draftsByPath.keySet().stream().noneMatch(known -> ("/" + known).endsWith("/" + path))
          && !loadDraft(path)
          && !pathExists(path)) {
        newPaths.add(path);
      }
    }
    List<String> mentionedPaths =
        Stream.concat(
                newPaths.stream().filter(task::requestsCreationOf),
                draftsByPath.keySet().stream().filter(task::mentionsPath))
            .toList();
    // A small model ignores the path in the task. A mentioned test is usually only the symptom.
    if (limits.smallContext()
        && feedback.isEmpty()
        && task.checkReport().isEmpty()
        && !mentionedPaths.stream().allMatch(TEST_PATH.asPredicate())) {
      selectablePaths.addAll(mentionedPaths);
    } else {
      selectablePaths.addAll(draftsByPath.keySet());
      selectablePaths.addAll(newPaths);
      // Given a failed check, a small model edits the test.
      if (limits.smallContext() && !task.matchesRequest("test|spec")) {
        selectablePaths.removeIf(TEST_PATH.asPredicate().and(path -> !task.mentionsPath(path)));
      }
    }
    return client.sendPrompt(
        FileSelection.createPrompt(
            rules.formatRules(List.of()),
            selectablePaths.stream()
                .map(path -> blocksByPath.getOrDefault(path, ""))
                .collect(joining()),
            selectablePaths,
            task,
            feedback),
        0,
        !feedback.isEmpty());
  }

  /** Loads a file that retrieval did not select. Returns false if it is not readable text. */
  private boolean loadDraft(String path) throws IOException, InterruptedException {
    Optional<ContextFileReader.SourceFile> source =
        pathExists(path) ? sources.readSource(path) : Optional.empty();
    if (source.isEmpty() || !sources.authorizeReads(List.of(path))) {
      return false;
    }
    draftsByPath.put(path, new FileDraft(source.get()));
    return true;
  }

  private boolean pathExists(String path) throws IOException {
    try {
      return sources.pathExists(path);
    } catch (FileSystemLoopException e) {
      throw new InvalidProposalException(path + " is a symbolic link loop.");
    }
  }

  /**
   * Requests the content of each selected file. Throws {@link InvalidProposalException} for a
   * retry.
   */
  public Change buildChange(ChatResponse selectionReply)
      throws IOException, InterruptedException, ModelException {
    FileSelection selection =
        FileSelection.parseReply(client.requireCompleteText(selectionReply), selectablePaths);
    if (selectionRequired && selection.actionsByPath().isEmpty()) {
      throw new InvalidProposalException("No file was selected, so nothing was changed.");
    }
    for (String path : selection.actionsByPath().keySet()) {
      if (!draftsByPath.containsKey(path) && !loadDraft(path)) {
        if (pathExists(path) || selection.actionsByPath().get(path) == Action.DELETE) {
          throw new InvalidProposalException(path + " is not a readable text file.");
        }
        draftsByPath.put(path, new FileDraft(path));
      }
    }
    List<FileDraft> selectedDrafts =
        selection.actionsByPath().keySet().stream()
            .flatMap(path -> Optional.ofNullable(draftsByPath.get(path)).stream())
            .toList();
    boolean changed = false;
    for (FileDraft draft : selectedDrafts) {
      boolean deletion = selection.actionsByPath().get(draft.getPath()) == Action.DELETE;
      // Small models also select "delete" for the removal of a line.
      if (deletion && (task.mentionsWholeFile(draft.getPath()) || !limits.smallContext())) {
        draft.markDeleted();
      } else {
        editFile(draft, task, !changed && draft.equals(selectedDrafts.getLast()));
      }
      changed |= draft.isChanged();
    }
    for (FileDraft draft : selectedDrafts) {
      completeRename(draft);
    }
    List<Proposal> edits = new ArrayList<>();
    for (FileDraft draft : draftsByPath.values()) {
      if (draft.isChanged()) {
        draft.requireCurrent(sources);
        edits.addAll(draft.createProposals());
      }
    }
    draftsByPath.values().stream()
        .filter(FileDraft::isChanged)
        .forEach(attemptedVersions::recordChange);
    return new Change(selection.summary(), edits);
  }

  /**
   * Requests an edit, in another format after each rejection.
   *
   * @param changeRequired if true, a reply that changes nothing is rejected
   */
  private void editFile(FileDraft draft, TaskText editTask, boolean changeRequired)
      throws IOException, InterruptedException, ModelException {
    List<Format> formats = listFormats(draft, editTask);
    String feedback = "";
    for (int attempt = 0; ; attempt++) {
      EditRequest request =
          EditRequest.createRequest(
              draft, editTask, formats.get(attempt), limits.getFileCharacters());
      displayRequest(request);
      ChatResponse reply =
          client.sendPrompt(
              request.createPrompt(
                  rules.formatRules(List.of(draft.getPath())), formatReferences(draft), feedback),
              request.getVisibleText().length(),
              attempt > 1 || !editTask.checkReport().isEmpty());
      try {
        List<String> lines = request.applyReply(client.requireCompleteText(reply));
        boolean mustChange = changeRequired || (attempt == 0 && task.mentionsPath(draft.getPath()));
        if (mustChange && !draft.isNew() && lines.equals(draft.getLines())) {
          throw new InvalidProposalException(
              draft.getPath() + " must change: the task is not done yet.");
        }
        if (changeRequired
            && !editTask.checkReport().isEmpty()
            && attemptedVersions.repeatsEarlierState(draft.getPath(), lines)) {
          throw new InvalidProposalException(
              "That version of " + draft.getPath() + " was already tried. Make a different edit.");
        }
        Optional<String> uncorrectedWord =
            editTask.findUncorrectedWord(draft.getText(), String.join("\n", lines));
        if (changeRequired && uncorrectedWord.isPresent()) {
          throw new InvalidProposalException(
              "The misspelled word \"" + uncorrectedWord.get() + "\" is still there. Correct it.");
        }
        draft.setLines(lines);
        return;
      } catch (InvalidProposalException e) {
        if (attempt == MAX_EDIT_ATTEMPTS - 1) {
          throw new InvalidProposalException(
              "No valid edit of " + draft.getPath() + " was made. " + e.getMessage());
        }
        feedback = e.getMessage();
        client.recordRejection(feedback);
      }
    }
  }

  private List<Format> listFormats(FileDraft draft, TaskText editTask) {
    if (!limits.smallContext() && !EditRequest.isShortFile(draft)) {
      return List.of(
          Format.SEARCH_REPLACE,
          Format.SEARCH_REPLACE,
          Format.MINIMAL_REWRITE,
          Format.FREE_REWRITE);
    }
    return editTask.checkReport().isEmpty()
        ? List.of(
            Format.MINIMAL_REWRITE, Format.FREE_REWRITE, Format.FREE_REWRITE, Format.SEARCH_REPLACE)
        : List.of(
            Format.FREE_REWRITE,
            Format.FREE_REWRITE,
            Format.MINIMAL_REWRITE,
            Format.SEARCH_REPLACE);
  }

  /** Adds the lines of a request to the timeline, unless the selection request contained them. */
  private void displayRequest(EditRequest request) {
    if (!blocksByPath
        .getOrDefault(request.draft().getPath(), "")
        .contains(request.getVisibleText())) {
      int step =
          contextBuilder
              .timeline()
              .beginStep("context", RelativePaths.getFileName(request.draft().getPath()));
      contextBuilder.timeline().emitOutput(step, request.getVisibleText());
      contextBuilder.timeline().endStep(step, TaskEvent.Status.DONE, request.getLabel());
    }
  }

  /** A small model copies from any other file, so it gets only those that the task mentions. */
  private String formatReferences(FileDraft target) {
    return draftsByPath.values().stream()
        .filter(draft -> !draft.equals(target))
        .filter(draft -> !limits.smallContext() || task.mentionsPath(draft.getPath()))
        .map(draft ->
            draft.isChanged() && draft.getText().length() < limits.getFileCharacters() / 4
                ? ReplyText.formatBlock(draft.getPath() + " (already edited)", draft.getText())
                : blocksByPath.getOrDefault(draft.getPath(), ""))
        .collect(joining());
  }

  /** If the task renames an identifier in {@code edited}, requests edits for its remaining uses. */
  private void completeRename(FileDraft edited)
      throws IOException, InterruptedException, ModelException {
    Optional<Rename> rename = Rename.findRename(task, edited);
    if (rename.isEmpty()) {
      return;
    }
    String oldName = rename.get().oldName();
    Set<String> declarations = new HashSet<>();
    draftsByPath
        .values()
        .forEach(draft -> declarations.addAll(Definitions.findNames(draft.getOriginalLines())));
    // A variable of the same name in another file is usually unrelated.
    boolean crossesFiles = declarations.contains(oldName) || task.listPathTokens().isEmpty();
    var renameTask =
        new TaskText("", "Replace every " + oldName + " with " + rename.get().newName() + ".", "");
    for (FileDraft draft : crossesFiles ? List.copyOf(draftsByPath.values()) : List.of(edited)) {
      for (int pass = 0;
          pass < FileSelection.MAX_FILES && rename.get().hasRemainingUse(draft);
          pass++) {
        List<String> previousLines = draft.getLines();
        editFile(draft, renameTask, false);
        if (draft.getLines().equals(previousLines)) {
          break;
        }
      }
    }
  }
}
