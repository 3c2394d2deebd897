package dev.countersign.action;

/**
 * Identifies the rules under which a decision was made.
 *
 * @param policyHash the hash of the rule files
 * @param commit the commit that contains them, or {@code uncommitted}
 */
public record PolicyProvenance(String policyHash, String commit) {}
