package dev.countersign.policy;

/** The paths that an agent may write. An empty {@code allow} imposes no restriction. */
public record WriteScope(PathPatterns allow, PathPatterns deny) {}
