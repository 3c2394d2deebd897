package dev.countersign.store.history;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Effect;
import dev.countersign.action.EnumNames;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.Verdict;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.action.WriteEvent;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values of one entry that the history filters match.
 *
 * @param paths relative if inside the workspace, otherwise absolute
 */
public record SearchFacets(
    Optional<Verdict> decision,
    Optional<DecisionSource> by,
    Set<Operation> operations,
    Set<String> paths) {
  /** The source of a decision. */
  public enum DecisionSource {
    RULE("ByRULE"),
    GRANT("ByGRANT"),
    PERSON("ByPERSON"),
    SCRIPT("BySCRIPT");

    /** The stored token in the full-text index. */
    final String token;

    DecisionSource(String token) {
      this.token = token;
    }
  }

  /** The category of the requested operation. */
  public enum Operation {
    READ("OperationREAD"),
    WRITE("OperationWRITE"),
    DELETE("OperationDELETE"),
    EXECUTE("OperationEXECUTE"),
    NETWORK("OperationNETWORK"),
    PUBLISH("OperationPUBLISH");

    /** The stored token in the full-text index. */
    final String token;

    Operation(String token) {
      this.token = token;
    }
  }

  /** {@code subject} supplies the operations and paths: an answer's card, or else {@code entry}. */
  public static SearchFacets of(DecodedEntry entry, DecodedEntry subject) {
    Set<Operation> operations = EnumSet.noneOf(Operation.class);
    Stream.concat(Stream.of(entry.entry().kind()), listOperationNames(subject.event()))
        .flatMap(name -> Stream.ofNullable(findOperation(name)))
        .forEach(operations::add);
    Set<String> paths = new LinkedHashSet<>(subject.event().listPaths());
    paths.remove("");
    return new SearchFacets(
        findVerdict(entry.event()), findSource(entry.event()), operations, paths);
  }

  private static Stream<String> listOperationNames(HistoryEvent event) {
    return switch (event) {
      case ActionEvent.Proposed proposed -> Stream.of(proposed.tool());
      case ApprovalEvent.CardShown shown -> Stream.of(shown.card().operation());
      case ApprovalEvent.Decided decided ->
          decided.effectDecisions().stream()
              .map(decision ->
                  switch (decision.effect()) {
                    case Effect.FileEffect file -> EnumNames.of(file.access());
                    case Effect.NetworkEffect _, Effect.RemoteModelEffect _ -> "network";
                    case Effect.SandboxResourceEffect _ -> "";
                    default -> "execute";
                  });
      default -> Stream.empty();
    };
  }

  /** Maps a tool name, a file access, a card's operation or an entry's kind. */
  private static @Nullable Operation findOperation(String name) {
    return switch (name) {
      case "read", "list", "search", "reveal" -> Operation.READ;
      case "write", "edit", "state" -> Operation.WRITE;
      case "delete" -> Operation.DELETE;
      case "execute", "run", "check", "baseline", "validate", "bisect" -> Operation.EXECUTE;
      case "network", "fetch", "connect", "consult" -> Operation.NETWORK;
      case "publish", "undo" -> Operation.PUBLISH;
      default -> null;
    };
  }

  private static Optional<Verdict> findVerdict(HistoryEvent event) {
    return switch (event) {
      case ApprovalEvent.Decided decided -> Optional.of(decided.verdict());
      case ApprovalEvent.CardShown _ -> Optional.of(Verdict.ASK);
      case ApprovalEvent.Answered answered ->
          switch (answered.answer()) {
            case ONCE, WORKSPACE, TASK -> Optional.of(Verdict.ALLOW);
            case DENY -> Optional.of(Verdict.DENY);
            case REVISE, REQUEST_CHANGES, WITHDRAWN, AGENT -> Optional.empty();
          };
      default -> Optional.empty();
    };
  }

  private static Optional<DecisionSource> findSource(HistoryEvent event) {
    return switch (event) {
      case ApprovalEvent.Decided decided ->
          Optional.of(
              decided.verdict() == Verdict.ALLOW
                      && decided.effectDecisions().stream()
                          .anyMatch(decision -> decision.rule().equals("grant"))
                  ? DecisionSource.GRANT
                  : DecisionSource.RULE);
      case ApprovalEvent.Answered answered -> answered.responder().map(SearchFacets::toSource);
      case WriteEvent.Commit commit -> Optional.of(toSource(commit.responder()));
      case WorkspaceEvent.PatchExported exported -> Optional.of(toSource(exported.responder()));
      default -> Optional.empty();
    };
  }

  private static DecisionSource toSource(ApprovalEvent.Responder responder) {
    return responder == ApprovalEvent.Responder.PERSON
        ? DecisionSource.PERSON
        : DecisionSource.SCRIPT;
  }
}
