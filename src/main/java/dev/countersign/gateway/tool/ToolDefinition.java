package dev.countersign.gateway.tool;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The part of a tool that needs no running task, so that a policy dry run can use it too.
 *
 * @param parameters the JSON Schema of the arguments
 * @param parser converts the arguments of a call; throws {@link InvalidProposalException} for
 *     invalid ones
 */
public record ToolDefinition<P extends Proposal>(
    String name,
    String description,
    ObjectNode parameters,
    Class<P> proposalType,
    Function<JsonNode, P> parser,
    EffectAnalyzer<P> effectAnalyzer) {
  /** Derives the effects of a proposal without executing it. */
  @FunctionalInterface
  public interface EffectAnalyzer<P extends Proposal> {
    EffectAnalysis analyzeEffects(P proposal, FileEffectAnalyzer fileAnalyzer) throws IOException;
  }

  /** Parses {@code arguments} and returns the effects that the call would have. */
  public EffectAnalysis analyzeCall(JsonNode arguments, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    return effectAnalyzer.analyzeEffects(parser.apply(arguments), fileAnalyzer);
  }

  /**
   * Finds a definition, ignoring case.
   *
   * @throws InvalidProposalException if no element of {@code definitions} has that {@code name}
   */
  public static ToolDefinition<?> findByName(List<ToolDefinition<?>> definitions, String name) {
    return definitions.stream()
        .filter(definition -> definition.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() ->
            new InvalidProposalException(
                "There is no tool \""
                    + name
                    + "\". The tools are: "
                    + String.join(", ", definitions.stream().map(ToolDefinition::name).toList())
                    + "."));
  }
}
