package dev.countersign.policy;

/**
 * The inputs of a decision other than effects, rules and grants.
 *
 * @param confined if true, commands run in the sandbox and writes go to the stage
 * @param agent the name of the proposing model or agent
 */
public record EvaluationContext(boolean trusted, boolean confined, String agent) {}
