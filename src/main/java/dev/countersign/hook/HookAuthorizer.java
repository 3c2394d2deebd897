package dev.countersign.hook;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Permission;
import dev.countersign.action.PolicyProvenance;
import dev.countersign.action.ShellQuoting;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.store.trust.GrantStore;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/**
 * Passes one hook request through the {@link AuthorizationPipeline} and maps the result to a
 * response.
 */
public final class HookAuthorizer {
  /** A snapshot of the workspace and its policy. */
  public record PolicyState(
      FileEffectAnalyzer files,
      PolicyEvaluator evaluator,
      HookConfigGuard guard,
      PolicyProvenance provenance) {}

  /**
   * Loads the current state. Concurrent requests share its analyzer, and use it under the
   * provider's monitor.
   */
  public interface PolicyStateProvider {
    PolicyState loadState() throws IOException;
  }

  /** Aborts the pipeline when a card is needed and no console is running. */
  private static final class ConsoleUnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final String cardId;

    ConsoleUnavailableException(Card card) {
      super(null, null, false, false);
      cardId = card.id();
    }
  }

  private final HookRequest request;
  private final PolicyStateProvider stateProvider;
  private final GrantStore grantStore;
  private final HistoryWriter historyWriter;
  private final Optional<Approver> console;
  private final Path previewRoot;

  /** {@code previewRoot} is a private directory for the diff files of cards. */
  public HookAuthorizer(
      HookRequest request,
      PolicyStateProvider stateProvider,
      GrantStore grantStore,
      HistoryWriter historyWriter,
      Optional<Approver> console,
      Path previewRoot) {
    this.request = request;
    this.stateProvider = stateProvider;
    this.grantStore = grantStore;
    this.historyWriter = historyWriter;
    this.console = console;
    this.previewRoot = previewRoot;
  }

  /** Decides and records the request. An interrupt withdraws the card. */
  public HookResponse authorizeRequest() throws IOException, InterruptedException {
    try (var _ = ActionId.create().openScope()) {
      try {
        return runPipeline();
      } catch (InvalidProposalException e) {
        return rejectRequest(e.getMessage());
      } catch (FileSystemLoopException | InvalidPathException e) {
        return rejectRequest("Invalid path: " + e.getMessage());
      } catch (TaskHaltedException halt) {
        return new HookResponse(HookResponse.Kind.HALT, halt.getMessage());
      }
    }
  }

  private HookResponse runPipeline() throws IOException, InterruptedException {
    PolicyState state = stateProvider.loadState();
    var authorizer =
        new Authorizer(
            state.evaluator(),
            grantStore,
            new ConsoleApprover(),
            historyWriter,
            state.provenance());
    var action =
        new HookAction(
            request,
            stateProvider,
            state,
            authorizer,
            historyWriter,
            console.map(_ -> previewRoot));
    try (action) {
      return switch (new AuthorizationPipeline(authorizer).authorizeAction(action)) {
        case AuthorizationResult.Allowed(Decision decision) -> allowRequest(decision);
        case AuthorizationResult.Refused(Decision decision, String reason) ->
            HookResponse.createDenial(
                decision.findRuleId().equals("trust")
                    ? reason
                        + " To do so: countersign trust -C "
                        + ShellQuoting.quoteWord(
                            state.files().getView().getWorkspace().getRoot().toString())
                    : reason);
      };
    } catch (ConsoleUnavailableException e) {
      return delegateToAgent(e.cardId, action.getDecision());
    }
  }

  private HookResponse allowRequest(Decision decision) {
    if (decision.computeVerdict() == Verdict.ASK) {
      return new HookResponse(HookResponse.Kind.ALLOW, "The developer allowed this.");
    }
    if (decision.listEffects().stream().anyMatch(HookAuthorizer::isMutating)) {
      // There is no stage, so the decision must be durable before the agent acts.
      historyWriter.recordDurably(
          ActionEvent.Completed.of(
              request.tool(), ActionEvent.Status.ALLOWED, "left to the agent to carry out"));
    }
    return new HookResponse(
        decision.listEffects().isEmpty() ? HookResponse.Kind.PASS : HookResponse.Kind.ALLOW,
        "Allowed by " + decision.findRuleId() + ".");
  }

  private static boolean isMutating(Effect effect) {
    return switch (effect) {
      case Effect.FileEffect file -> file.isModification();
      case Effect.ExecutionEffect execution ->
          !execution.requiredPermissions().equals(Set.of(Permission.READ));
      default -> false;
    };
  }

  /** Defers to the agent's own prompt, or denies the request if the agent has none. */
  private HookResponse delegateToAgent(String cardId, Decision decision) {
    String explanation = decision.formatExplanation() + " (" + decision.findRuleId() + ")";
    boolean canAsk = request.agent().canAsk();
    historyWriter.recordDurably(
        ApprovalEvent.Answered.ofNoConsole(cardId, request.agent().getTitle(), canAsk));
    return canAsk
        ? new HookResponse(HookResponse.Kind.ASK, explanation)
        : HookResponse.createDenial(
            "This needs the developer's approval, and the console is not running. Ask them to start countersign, then try again. "
                + explanation);
  }

  private HookResponse rejectRequest(String errorMessage) {
    historyWriter.record(
        ActionEvent.Completed.of(request.tool(), ActionEvent.Status.REFUSED, errorMessage));
    return HookResponse.createDenial(errorMessage);
  }

  /** Forwards cards to the console, if one is running. */
  private final class ConsoleApprover implements Approver {
    @Override
    public CardAnswer requestAnswer(Card card) throws InterruptedException {
      return console.orElseThrow(() -> new ConsoleUnavailableException(card)).requestAnswer(card);
    }

    @Override
    public boolean isPerson() {
      return console.filter(Approver::isPerson).isPresent();
    }
  }
}
