package dev.countersign.action;

/** The result of a policy decision, ordered from least to most restrictive. */
public enum Verdict {
  ALLOW,
  ASK,
  DENY
}
