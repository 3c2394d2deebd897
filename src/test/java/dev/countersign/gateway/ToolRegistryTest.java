package dev.countersign.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Effect;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.builtin.BuiltInTools;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolRegistry;
import dev.countersign.gateway.tool.ToolResult;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ToolRegistryTest {
  private record ToolCall(String verb, String subject) implements Proposal {}

  private record EchoTool(String name) implements ToolHandler<ToolCall> {
    @Override
    public ToolDefinition<ToolCall> getDefinition() {
      return new ToolDefinition<>(
          name,
          "Echoes text.",
          Json.createObject(),
          ToolCall.class,
          arguments -> new ToolCall(name, arguments.path("text").asString("")),
          (_, _) ->
              new EffectAnalysis(
                  List.of(
                      new Effect.ExternalToolEffect(
                          name,
                          "",
                          Set.of(Permission.EXTERNAL_CONTROL),
                          Set.of(),
                          List.of(),
                          name)),
                  List.of()));
    }

    @Override
    public boolean acceptsProposal(Proposal proposal) {
      return proposal instanceof ToolCall(String toolName, _) && toolName.equals(name);
    }

    @Override
    public ExecutionPlan createPlan(ToolCall proposal, String reason, EffectAnalysis analysis) {
      return (_, _) -> ToolResult.ofSuccess(name + ": " + proposal.subject(), "");
    }
  }

  private final ToolRegistry registry =
      new ToolRegistry(List.of(new EchoTool("first"))).withTool(new EchoTool("second"));

  private static Proposal parseBuiltInCall(String name, String arguments) {
    return ToolDefinition.findByName(BuiltInTools.listDefinitions(), name)
        .parser()
        .apply(Json.MAPPER.readTree(arguments));
  }

  @Test
  void dispatchesACallToTheToolThatParsedIt() throws Exception {
    Proposal proposal = registry.parseCall("second", Json.createObject().put("text", "hello"));
    EffectAnalysis analysis = registry.analyzeEffects(proposal, null);
    assertThat(analysis.effects()).map(Effect::describe).containsExactly("second");
    assertThat(registry.createPlan(proposal, "", analysis).execute(null, _ -> {}).text())
        .isEqualTo("second: hello");
  }

  @Test
  void aRemovedToolIsNeitherParsedNorAnalyzedNorPlanned() {
    ToolRegistry filtered = registry.filterTools(tool -> tool.name().equals("first"));
    var proposal = new ToolCall("second", "");
    assertThatThrownBy(() -> filtered.parseCall("second", Json.createObject()))
        .hasMessage("There is no tool \"second\". The tools are: first.");
    assertThatThrownBy(() -> filtered.analyzeEffects(proposal, null))
        .isInstanceOf(InvalidProposalException.class);
    assertThatThrownBy(() -> filtered.createPlan(proposal, "", null))
        .isInstanceOf(InvalidProposalException.class);
  }

  @Test
  void rejectsADuplicateName() {
    assertThatThrownBy(() -> registry.withTool(new EchoTool("First")))
        .hasMessage("duplicate tool: name=First");
  }

  @Test
  void onlyListFilesHasADefaultPath() {
    assertThat(parseBuiltInCall("list_files", "{}")).isEqualTo(new Proposal.ListFiles(""));
    assertThatThrownBy(() -> parseBuiltInCall("list_files", "{\"path\": 1}"))
        .hasMessageContaining("\"path\" is not");
    assertThatThrownBy(() -> parseBuiltInCall("read_file", "{}"))
        .hasMessageContaining("\"path\" is not");
  }
}
