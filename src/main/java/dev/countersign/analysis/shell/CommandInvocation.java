package dev.countersign.analysis.shell;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One simple command.
 *
 * @param words the program and its arguments; empty if the command only assigns variables
 * @param assignments the assignments that precede the program
 * @param variables the shell variables set earlier in the command line
 * @param directory the working directory, or null if it is unknown
 */
public record CommandInvocation(
    List<ShellWord> words,
    Map<String, ShellWord> assignments,
    Map<String, ShellWord> variables,
    @Nullable Path directory) {

  public CommandInvocation withWords(List<ShellWord> newWords) {
    return new CommandInvocation(newWords, assignments, variables, directory);
  }

  public CommandInvocation withDirectory(@Nullable Path newDirectory) {
    return new CommandInvocation(words, assignments, variables, newDirectory);
  }

  /** Returns the shell variables merged with this command's assignments. */
  public Map<String, ShellWord> getEnvironment() {
    Map<String, ShellWord> environment = new TreeMap<>(variables);
    environment.putAll(assignments);
    return environment;
  }
}
