package dev.countersign.gateway.tool;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The tools of one task. A tool that is not registered is neither offered nor executed. */
public final class ToolRegistry {
  private final List<ToolHandler<?>> handlers;

  /**
   * Registers the handlers in order.
   *
   * @throws IllegalArgumentException if two of {@code handlers} have the same name, ignoring case
   */
  public ToolRegistry(List<ToolHandler<?>> handlers) {
    this.handlers = List.copyOf(handlers);
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (ToolDefinition<?> definition : listDefinitions()) {
      if (!names.add(definition.name())) {
        throw new IllegalArgumentException("duplicate tool: name=" + definition.name());
      }
    }
  }

  public ToolRegistry withTool(ToolHandler<?> handler) {
    return withTools(List.of(handler));
  }

  public ToolRegistry withTools(List<ToolHandler<?>> additionalHandlers) {
    return new ToolRegistry(Stream.concat(handlers.stream(), additionalHandlers.stream()).toList());
  }

  public ToolRegistry filterTools(Predicate<ToolDefinition<?>> isRetained) {
    return new ToolRegistry(
        handlers.stream().filter(handler -> isRetained.test(handler.getDefinition())).toList());
  }

  /** Returns the definitions in registration order. */
  public List<ToolDefinition<?>> listDefinitions() {
    return handlers.stream().<ToolDefinition<?>>map(ToolHandler::getDefinition).toList();
  }

  /**
   * Converts a tool call to a proposal.
   *
   * @throws InvalidProposalException if {@code name} is not registered or {@code arguments} are
   *     invalid
   */
  public Proposal parseCall(String name, JsonNode arguments) {
    return ToolDefinition.findByName(listDefinitions(), name).parser().apply(arguments);
  }

  public EffectAnalysis analyzeEffects(Proposal proposal, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    return analyzeEffects(findHandler(proposal).getDefinition(), proposal, fileAnalyzer);
  }

  private static <P extends Proposal> EffectAnalysis analyzeEffects(
      ToolDefinition<P> definition, Proposal proposal, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    return definition
        .effectAnalyzer()
        .analyzeEffects(definition.proposalType().cast(proposal), fileAnalyzer);
  }

  public ExecutionPlan createPlan(Proposal proposal, String reason, EffectAnalysis analysis)
      throws IOException {
    return createPlan(findHandler(proposal), proposal, reason, analysis);
  }

  private static <P extends Proposal> ExecutionPlan createPlan(
      ToolHandler<P> handler, Proposal proposal, String reason, EffectAnalysis analysis)
      throws IOException {
    return handler.createPlan(
        handler.getDefinition().proposalType().cast(proposal), reason, analysis);
  }

  private ToolHandler<?> findHandler(Proposal proposal) {
    return handlers.stream()
        .filter(handler -> handler.acceptsProposal(proposal))
        .findFirst()
        .orElseThrow(() ->
            new InvalidProposalException(
                "This task has no tool for the operation \"" + proposal.verb() + "\"."));
  }
}
