package dev.countersign.hook;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.FileChange;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Proposal;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.PendingAction;
import dev.countersign.hook.HookAuthorizer.PolicyState;
import dev.countersign.hook.HookAuthorizer.PolicyStateProvider;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/**
 * One hooked tool call, which the agent executes on the real files. Closing it deletes its diff
 * preview.
 */
final class HookAction implements PendingAction, Closeable {
  private static final int MAX_ARGUMENTS_LENGTH = 64_000;
  private static final int MAX_SUMMARY_LENGTH = 300;

  private final HookRequest request;
  private final PolicyStateProvider stateProvider;
  private final Authorizer authorizer;
  private final HistoryWriter historyWriter;
  private final Optional<Path> previewRoot;
  private PolicyState state;
  private ParsedToolCall toolCall = ParsedToolCall.of(List.of());
  private Decision decision = new Decision(List.of());
  private @Nullable HookDiffPreview preview;

  /**
   * {@code previewRoot} is the directory for diff files, or empty if no console can show a card.
   */
  HookAction(
      HookRequest request,
      PolicyStateProvider stateProvider,
      PolicyState state,
      Authorizer authorizer,
      HistoryWriter historyWriter,
      Optional<Path> previewRoot) {
    this.request = request;
    this.stateProvider = stateProvider;
    this.state = state;
    this.authorizer = authorizer;
    this.historyWriter = historyWriter;
    this.previewRoot = previewRoot;
  }

  @Override
  public EffectAnalysis deriveEffects() throws IOException {
    toolCall = HookToolMapper.mapRequest(request);
    synchronized (stateProvider) {
      return new EffectAnalysis(createAnalyzer().deriveEffects(toolCall), List.of());
    }
  }

  @Override
  public void recordProposal(boolean omitsContent) {
    int length = request.input().toString().length();
    JsonNode arguments =
        omitsContent || length > MAX_ARGUMENTS_LENGTH
            ? StringNode.valueOf("[" + length + " characters]")
            : request.input();
    historyWriter.record(
        ActionEvent.Proposed.ofToolCall(
            request.tool(),
            summarizeSubject(),
            getReason(),
            arguments,
            request.directory().toString()));
  }

  @Override
  public Optional<AuthorizationRequest> createRequest(EffectAnalysis analysis) throws IOException {
    List<Effect> effects = analysis.effects();
    List<FileChange> changes = List.of();
    decision = authorizer.evaluateEffects(effects);
    if (previewRoot.isPresent() && decision.computeVerdict() == Verdict.ASK) {
      preview =
          new HookDiffPreview(
              previewRoot.get().resolve(UUID.randomUUID().toString()), createAnalyzer());
      synchronized (stateProvider) {
        changes = preview.previewChanges(toolCall);
      }
    }
    return Optional.of(
        new AuthorizationRequest(
                effects,
                toolCall.displayCommand(),
                getReason(),
                changes,
                describeWorkingDirectory())
            .withNoStage());
  }

  @Override
  public PolicyEvaluator reloadState() throws IOException {
    state = stateProvider.loadState();
    return state.evaluator();
  }

  @Override
  public void close() throws IOException {
    if (preview != null) {
      preview.close();
    }
  }

  /** Returns the policy decision that {@link #createRequest} evaluated. */
  Decision getDecision() {
    return decision;
  }

  private HookEffectAnalyzer createAnalyzer() {
    return new HookEffectAnalyzer(request, state.files(), state.evaluator(), state.guard());
  }

  private String getReason() {
    return Stream.of("description", "instruction", "justification")
        .map(request.input()::path)
        .filter(JsonNode::isString)
        .map(node -> node.asString(""))
        .findFirst()
        .orElse("");
  }

  /** Returns a note for the card if a command runs outside the workspace root directory. */
  private String describeWorkingDirectory() throws IOException {
    Path directory = request.directory().resolve(toolCall.directory());
    WorkspaceView view = state.files().getView();
    return toolCall.proposals().stream().anyMatch(Proposal.RunCommand.class::isInstance)
            && !view.resolvePath(directory, true).equals(view.getWorkspace().getRoot())
        ? "It runs in " + directory + "."
        : "";
  }

  private String summarizeSubject() {
    String subject =
        toolCall.displayCommand() != null
            ? toolCall.displayCommand()
            : toolCall.proposals().stream()
                .map(Proposal::subject)
                .distinct()
                .collect(joining(", "));
    if (subject.equals(request.tool() + " " + request.input())) {
      subject = formatArguments("", request.input()).collect(joining(", "));
    }
    String line = subject.lines().findFirst().orElse("");
    // Truncates at a space, because the redactor would not match part of a secret.
    String summary =
        line.length() <= MAX_SUMMARY_LENGTH
            ? line
            : line.substring(0, Math.max(0, line.lastIndexOf(' ', MAX_SUMMARY_LENGTH)));
    return ((summary + " ").startsWith(request.tool() + " ")
            ? summary.substring(request.tool().length())
            : summary)
        .strip();
  }

  /** Flattens {@code node} to {@code name: value} pairs, so that a summary contains no JSON. */
  private static Stream<String> formatArguments(String name, JsonNode node) {
    if (node.isObject()) {
      return node.propertyStream()
          .flatMap(field -> formatArguments(field.getKey(), field.getValue()));
    }
    return node.isArray()
        ? node.valueStream().flatMap(item -> formatArguments(name, item))
        : Stream.of(name + ": " + node.asString(""));
  }
}
