package dev.countersign.gateway.builtin;

import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import java.util.List;

/** The {@code read_output} and {@code stop_command} tools, which have no effects to decide. */
record BackgroundCommandTool(ToolDefinition<Call> definition, BackgroundCommands commands)
    implements ToolHandler<BackgroundCommandTool.Call> {
  record Call(String id, boolean stops) implements Proposal {
    @Override
    public String verb() {
      return stops ? "stop" : "output";
    }

    @Override
    public String subject() {
      return id;
    }

    @Override
    public boolean recordsOutput() {
      return true;
    }
  }

  static final ToolDefinition<Call> READ_DEFINITION =
      defineTool("read_output", "Read a background command's new output.", false);
  static final ToolDefinition<Call> STOP_DEFINITION =
      defineTool("stop_command", "Stop a background command.", true);

  private static ToolDefinition<Call> defineTool(String name, String description, boolean stops) {
    var parameters = new ToolParameters(List.of("id"), List.of());
    return new ToolDefinition<>(
        name,
        description,
        parameters.createSchema(),
        Call.class,
        arguments ->
            new Call(parameters.validateArguments(name, arguments).path("id").asString(""), stops),
        (_, _) -> new EffectAnalysis(List.of(), List.of()));
  }

  @Override
  public ToolDefinition<Call> getDefinition() {
    return definition;
  }

  @Override
  public ExecutionPlan createPlan(Call call, String reason, EffectAnalysis analysis) {
    return (_, _) ->
        call.stops() ? commands.stopCommand(call.id()) : commands.readOutput(call.id());
  }
}
