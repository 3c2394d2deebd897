package dev.countersign.hook;

import dev.countersign.action.Effect;
import dev.countersign.action.Proposal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An agent's tool call, mapped to proposals and effects.
 *
 * @param proposals with unresolved paths; the pattern of a search is its file filter
 * @param extraEffects effects that no proposal represents
 * @param mentionedPaths paths in the arguments of an unknown tool
 * @param displayCommand the command or request for the card, or null for a plain file operation
 * @param directory the unresolved working directory of a command
 */
record ParsedToolCall(
    List<Proposal> proposals,
    List<Effect> extraEffects,
    List<String> mentionedPaths,
    @Nullable String displayCommand,
    String directory) {
  static ParsedToolCall of(List<? extends Proposal> proposals) {
    return new ParsedToolCall(List.copyOf(proposals), List.of(), List.of(), null, "");
  }

  static ParsedToolCall of(Proposal proposal) {
    return of(List.of(proposal));
  }

  ParsedToolCall withDisplayCommand(String text) {
    return new ParsedToolCall(proposals, extraEffects, mentionedPaths, text, directory);
  }
}
