package dev.countersign.agent.loop;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.Verdict;
import dev.countersign.agent.context.ProjectRules;
import dev.countersign.agent.context.PromptContextBuilder;
import dev.countersign.agent.proposal.AttemptedVersions;
import dev.countersign.agent.proposal.ChangeBuilder;
import dev.countersign.agent.proposal.ProposalClient;
import dev.countersign.agent.proposal.TaskText;
import dev.countersign.approval.ModeGuard;
import dev.countersign.approval.PlanApprover;
import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelException;
import dev.countersign.policy.Policy;
import dev.countersign.policy.Profile;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Requests one change from a model without tools and submits its edits. */
final class ProposalMode {
  private static final int SMALL_CONTEXT_TOKENS = 8_192;
  private static final int MAX_REPORT_CHARACTERS = 8_000;

  private final ModelAgent agent;
  private final ContextFileReader sources;
  private boolean fallbackEnabled;
  private AttemptedVersions attemptedVersions = new AttemptedVersions();

  /** The summary of the last reply if it changed nothing, as it may have been a question. */
  private String lastAnswer = "";

  ProposalMode(ModelAgent agent, ContextFileReader sources) {
    this.agent = agent;
    this.sources = sources;
  }

  /** Whether the next request uses this mode; {@code hasCalledTool} is true after any tool call. */
  boolean isActive(AgentDriver.DriverContext context, boolean hasCalledTool) {
    Policy policy = context.getPolicy();
    return agent.lacksTools
        || (!hasCalledTool
            && (fallbackEnabled
                || (policy.getProfile() == Profile.OFFLINE
                    && policy.getLevel(Permission.EXECUTE) == Verdict.DENY)));
  }

  /**
   * Enables this mode for a model that was offered tools and produced no valid call.
   *
   * @return false if the fallback is already enabled or the model has no server to enforce a schema
   */
  boolean tryFallback(AgentDriver.DriverContext context) {
    Optional<URI> server = agent.model.getServerUri();
    if (fallbackEnabled || server.isEmpty()) {
      return false;
    }
    fallbackEnabled = true;
    context
        .eventEmitter()
        .emitNotice("The model made no valid tool call, so it is asked for one proposed change.");
    return true;
  }

  /**
   * Requests a change and stages it, with retries for invalid replies.
   *
   * @param checkReport the report of the failed required check, or an empty string
   * @param constraints the scope, the required check and the root rules, for the system prompt
   * @return a reply whose text is the summary, or the model's own reply if it contains tool calls
   */
  ChatResponse requestChange(
      String checkReport,
      String constraints,
      ProjectRules rules,
      ModelRequestExecutor requestExecutor,
      AgentDriver.DriverContext context)
      throws IOException, InterruptedException, ModelException {
    var client = new ProposalClient(prompt -> requestExecutor.sendRequest(prompt, false), context);
    var contextBuilder =
        new PromptContextBuilder(sources, context.eventEmitter(), context.historyWriter());
    var limits =
        new ChangeBuilder.Limits(
            agent.conversation.getRequestLimit(requestExecutor.getContextTokens()),
            requestExecutor.getContextTokens().orElse(Integer.MAX_VALUE) <= SMALL_CONTEXT_TOKENS);
    long rulesLimit =
        agent.conversation.computeDirectoryRulesLimit(requestExecutor.getContextTokens());
    TaskText task =
        createTask(
            checkReport, (int) Math.min(MAX_REPORT_CHARACTERS, limits.availableBytes() / 12));
    if (checkReport.isEmpty()) {
      attemptedVersions = new AttemptedVersions();
    }
    String feedback = "";
    // ProposalClient.recordRejection ends the loop.
    while (true) {
      var builder =
          new ChangeBuilder(
              client,
              contextBuilder,
              paths -> constraints + rules.formatDirectoryRules(paths, new HashSet<>(), rulesLimit),
              limits,
              task,
              attemptedVersions);
      try {
        ChatResponse reply = builder.requestSelection(feedback);
        if (!reply.truncated() && !reply.message().calls().isEmpty()) {
          return reply;
        }
        ChangeBuilder.Change change = builder.buildChange(reply);
        submitEdits(change, context);
        lastAnswer = change.edits().isEmpty() ? change.summary() : "";
        return new ChatResponse(
            new ChatMessage.Assistant(change.summary(), List.of(), List.of()),
            false,
            reply.usage());
      } catch (InvalidProposalException e) {
        feedback = e.getMessage();
        client.recordRejection(feedback);
      }
    }
  }

  private TaskText createTask(String checkReport, int maxReportCharacters) {
    List<String> messages = new ArrayList<>(agent.conversation.getDeveloperMessages());
    String request = messages.removeLast();
    if (!lastAnswer.isEmpty()) {
      messages.add("Your reply: " + lastAnswer);
    }
    return new TaskText(
        String.join("\n", messages),
        request,
        StringUtils.abbreviateMiddle(checkReport, "\n[...]\n", maxReportCharacters));
  }

  private static void submitEdits(ChangeBuilder.Change change, AgentDriver.DriverContext context)
      throws IOException, InterruptedException {
    context.eventEmitter().emitReplyChunk(change.summary());
    context.eventEmitter().flushReply();
    ModeGuard modeGuard = context.authorizer().getModeGuard();
    if (modeGuard.isAwaitingPlan() && !change.edits().isEmpty()) {
      ToolResult answer =
          context
              .gateway()
              .submitProposal(
                  new Proposal.ProposePlan(
                      change.summary(),
                      change.edits().stream().map(Proposal::subject).distinct().toList()),
                  "");
      // An edited plan or a note needs a new change from the model.
      if (!answer.text().equals(PlanApprover.APPROVED)) {
        throw new InvalidProposalException(answer.text());
      }
    }
    for (Proposal edit : change.edits()) {
      ToolResult result = context.gateway().submitProposal(edit, change.summary());
      if (result.status() != TaskEvent.Status.DONE) {
        throw new InvalidProposalException(
            "The change stopped at "
                + edit.subject()
                + "; what came before it is staged. "
                + result.text());
      }
    }
  }
}
