package dev.countersign.gateway.builtin;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.builtin.SkillLoader.Skill;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolResult;
import java.io.IOException;
import java.util.List;

/** The {@code use_skill} tool. Its description lists the skills, and a call returns one's body. */
public final class UseSkillTool implements ToolHandler<UseSkillTool.UseSkill> {
  /** Loads the skill {@code name}. */
  public record UseSkill(String name) implements Proposal {
    @Override
    public String verb() {
      return "skill";
    }

    @Override
    public String subject() {
      return name;
    }
  }

  /** The catalog is sent with every request, so skills past this length are listed by name only. */
  private static final int MAX_CATALOG_LENGTH = 8_000;

  private final List<Skill> skills;
  private final ToolDefinition<UseSkill> definition;

  public UseSkillTool(List<Skill> skills) {
    this.skills = skills;
    var parameters = new ToolParameters(List.of("name"), List.of());
    definition =
        new ToolDefinition<>(
            "use_skill",
            formatDescription(skills),
            parameters.createSchema(),
            UseSkill.class,
            arguments ->
                new UseSkill(
                    parameters.validateArguments("use_skill", arguments).path("name").asString("")),
            this::analyzeEffects);
  }

  private static String formatDescription(List<Skill> skills) {
    var text =
        new StringBuilder(
            "Load a skill's instructions before a task that matches its description. The skills:");
    for (Skill skill : skills) {
      text.append("\n- ").append(skill.name());
      if (text.length() < MAX_CATALOG_LENGTH) {
        text.append(": ").append(skill.description());
      }
    }
    return text.toString();
  }

  private Skill findSkill(String name) {
    return skills.stream()
        .filter(skill -> skill.name().equals(name))
        .findFirst()
        .orElseThrow(() ->
            new InvalidProposalException(
                "There is no skill \""
                    + name
                    + "\". The skills are: "
                    + String.join(", ", skills.stream().map(Skill::name).toList())
                    + "."));
  }

  private EffectAnalysis analyzeEffects(UseSkill proposal, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    Skill skill = findSkill(proposal.name());
    return skill.isInWorkspace()
        ? EffectAnalysis.of(
            new Proposal.ReadFile(
                skill.directory() + "/" + SkillLoader.FILE_NAME, 1, Integer.MAX_VALUE),
            fileAnalyzer)
        : new EffectAnalysis(List.of(), List.of());
  }

  @Override
  public ToolDefinition<UseSkill> getDefinition() {
    return definition;
  }

  @Override
  public ExecutionPlan createPlan(UseSkill proposal, String reason, EffectAnalysis analysis) {
    Skill skill = findSkill(proposal.name());
    return (_, _) ->
        ToolResult.ofSuccess(
            "Relative paths in this skill start at "
                + skill.directory()
                + ". It grants no permission.\n\n"
                + skill.body(),
            skill.directory());
  }
}
