package dev.countersign.analysis;

import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Permission;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The table entry of a program or subcommand. The header of {@code programs.txt} documents the
 * traits.
 */
record ProgramSpec(
    Set<Permission> permissions,
    Set<EffectFlag> flags,
    Set<Trait> traits,
    List<ArgumentRole> operands,
    Map<String, ArgumentRole> optionRoles,
    Map<OptionCategory, Set<String>> optionsByCategory,
    String language,
    String canonicalSubcommand,
    int wrappedCommandIndex) {
  static final ProgramSpec UNKNOWN =
      new ProgramSpec(Set.of(), Set.of(), Set.of(), List.of(), Map.of(), Map.of(), "", "", -1);

  /** Traits without a value. */
  enum Trait {
    READER,
    SHIMMED,
    READ_ONLY_FORM,
    LOCAL,
    RECURSIVE,
    TARGETS_ENVIRONMENT,
    INTERPRETER,
    SHELL,
    APPENDS_ARGUMENTS,
    NO_OPERANDS,
    RUNS_SUBCOMMAND,
    FOLLOWS_LINKS
  }

  /** Traits that list options. */
  enum OptionCategory {
    SIDE_EFFECTS,
    READ_OPTIONS,
    UNKNOWN_READS,
    RECURSES,
    IN_PLACE,
    ATTACHED,
    WHEN,
    UNLESS,
    DESTROYS,
    TARGET_DIRECTORY
  }

  static ProgramSpec parse(List<String> words) {
    Set<Permission> permissions = EnumSet.noneOf(Permission.class);
    Set<EffectFlag> flags = EnumSet.noneOf(EffectFlag.class);
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    Map<String, ArgumentRole> optionRoles = new HashMap<>();
    Map<OptionCategory, Set<String>> optionsByCategory = new EnumMap<>(OptionCategory.class);
    List<ArgumentRole> operands = List.of();
    String language = "";
    String canonicalSubcommand = "";
    int wrappedCommandIndex = -1;
    for (String word : words) {
      String name = word.split("=", 2)[0];
      List<String> values = List.of(word.substring(word.indexOf('=') + 1).split(","));
      if (!word.contains("=")) {
        EnumNames.parse(Trait.class, name)
            .ifPresentOrElse(
                traits::add,
                () ->
                    EnumNames.parse(EffectFlag.class, name)
                        .ifPresentOrElse(
                            flags::add,
                            () -> permissions.add(parseConstant(Permission.class, name))));
      } else if (name.equals("operands")) {
        operands = values.stream().map(role -> parseConstant(ArgumentRole.class, role)).toList();
      } else if (name.equals("language")) {
        language = values.getFirst();
      } else if (name.equals("alias_of")) {
        canonicalSubcommand = values.getFirst();
      } else if (name.equals("wraps")) {
        wrappedCommandIndex = Integer.parseInt(values.getFirst());
      } else {
        EnumNames.parse(OptionCategory.class, name)
            .ifPresentOrElse(
                category ->
                    optionsByCategory.merge(category, Set.copyOf(values), ProgramSpec::union),
                () ->
                    values.forEach(option ->
                        optionRoles.put(option, parseConstant(ArgumentRole.class, name))));
      }
    }
    return new ProgramSpec(
        permissions,
        flags,
        traits,
        operands,
        optionRoles,
        optionsByCategory,
        language,
        canonicalSubcommand,
        wrappedCommandIndex);
  }

  private static <E extends Enum<E>> E parseConstant(Class<E> type, String name) {
    return EnumNames.parse(type, name)
        .orElseThrow(() -> new IllegalStateException("programs.txt: unknown trait " + name));
  }

  /**
   * Merges in {@code subcommandSpec}. A READER or LOCAL subcommand replaces the program's
   * permissions, flags and traits.
   */
  ProgramSpec mergeWith(ProgramSpec subcommandSpec) {
    boolean replacesTraits =
        subcommandSpec.hasTrait(Trait.LOCAL) || subcommandSpec.hasTrait(Trait.READER);
    Map<String, ArgumentRole> options = new HashMap<>(optionRoles);
    options.putAll(subcommandSpec.optionRoles);
    Map<OptionCategory, Set<String>> merged = new HashMap<>(optionsByCategory);
    subcommandSpec.optionsByCategory.forEach(
        (category, names) -> merged.merge(category, names, ProgramSpec::union));
    return new ProgramSpec(
        replacesTraits
            ? subcommandSpec.permissions
            : union(permissions, subcommandSpec.permissions),
        replacesTraits ? subcommandSpec.flags : union(flags, subcommandSpec.flags),
        replacesTraits ? subcommandSpec.traits : union(traits, subcommandSpec.traits),
        subcommandSpec.operands.isEmpty() ? operands : subcommandSpec.operands,
        options,
        merged,
        subcommandSpec.language.isEmpty() ? language : subcommandSpec.language,
        subcommandSpec.canonicalSubcommand,
        subcommandSpec.wrappedCommandIndex >= 0 || !subcommandSpec.operands.isEmpty()
            ? subcommandSpec.wrappedCommandIndex
            : wrappedCommandIndex);
  }

  private static <T> Set<T> union(Set<T> first, Set<T> second) {
    return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
  }

  boolean hasTrait(Trait trait) {
    return traits.contains(trait);
  }

  Set<String> getOptions(OptionCategory category) {
    return optionsByCategory.getOrDefault(category, Set.of());
  }

  /**
   * Returns whether short options can be clustered and long options abbreviated, which is assumed
   * for programs with declared operands.
   */
  boolean usesGetopt() {
    return !operands.isEmpty() || hasTrait(Trait.SHELL) || wrappedCommandIndex >= 0;
  }

  /** Returns whether some option or operand can make the program write or execute. */
  boolean mayHaveSideEffects() {
    return !getOptions(OptionCategory.SIDE_EFFECTS).isEmpty()
        || !getOptions(OptionCategory.IN_PLACE).isEmpty()
        || optionRoles.containsValue(ArgumentRole.WRITE)
        || operands.contains(ArgumentRole.WRITE)
        || !language.isEmpty();
  }

  /**
   * Returns whether {@code arguments} make the program write, execute or read more than its
   * operands.
   */
  boolean hasAdditionalEffects(ParsedArguments arguments) {
    return Stream.of(
                OptionCategory.SIDE_EFFECTS,
                OptionCategory.IN_PLACE,
                OptionCategory.UNKNOWN_READS,
                OptionCategory.RECURSES)
            .anyMatch(category -> arguments.hasAnyOption(getOptions(category)))
        || !arguments.values(ArgumentRole.WRITE).isEmpty();
  }
}
