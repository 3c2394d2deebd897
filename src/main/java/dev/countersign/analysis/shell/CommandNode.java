package dev.countersign.analysis.shell;

import java.util.List;

/** A command in the syntax tree. Chains are lists, so only nesting adds to the tree's depth. */
sealed interface CommandNode {
  /** Assignments, words and redirections; any of the lists may be empty. */
  record SimpleCommand(
      List<AssignmentNode> assignments, List<WordNode> words, List<RedirectionNode> redirections)
      implements CommandNode {}

  /** Commands that run in order in the current shell. */
  record CommandList(List<CommandNode> commands) implements CommandNode {}

  /** Pipelines joined by {@code &&} and {@code ||}. */
  record AndOrList(CommandNode first, List<AndOrStep> steps) implements CommandNode {}

  /** {@code onSuccess} is true for {@code &&} and false for {@code ||}. */
  record AndOrStep(boolean onSuccess, CommandNode command) {}

  /** Commands that each run in a child shell: a pipeline, {@code ( )} or a background job. */
  record SubshellCommands(List<CommandNode> commands) implements CommandNode {}

  /** A pipeline after {@code !} or {@code time}. */
  record PrefixedPipeline(boolean negated, CommandNode command) implements CommandNode {}

  /** A compound command with its redirections. */
  record RedirectedCommand(CommandNode command, List<RedirectionNode> redirections)
      implements CommandNode {}

  /** {@code if} or {@code case}: the words are expanded, and any of the branches may run. */
  record BranchCommand(List<WordNode> words, List<CommandNode> branches) implements CommandNode {}

  /** {@code while} or {@code until}. */
  record WhileLoop(CommandNode condition, CommandNode body) implements CommandNode {}

  /** {@code for variable in values}. */
  record ForLoop(String variable, List<WordNode> values, CommandNode body) implements CommandNode {}

  /** {@code [[ ]]}, with its source text. */
  record ConditionalCommand(String source, List<WordNode> operands) implements CommandNode {}

  /** {@code name() body}. */
  record FunctionDefinition(CommandNode body) implements CommandNode {}

  /**
   * {@code (( ))}, {@code for (( ))}, {@code select} or {@code coproc}. Its own effects are not
   * modelled; the commands in {@code parts} and {@code body} are.
   */
  record OpaqueCommand(List<WordPart> parts, CommandNode body) implements CommandNode {}
}
