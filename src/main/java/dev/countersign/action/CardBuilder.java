package dev.countersign.action;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds a {@link Card}. A component that is not set is empty, false or "none". */
public final class CardBuilder {
  private final Card.Kind kind;
  private final String title;
  private final String operation;
  private @Nullable String command;
  private List<String> paths = List.of();
  private List<String> network = List.of();
  private List<String> credentials = List.of();
  private boolean destructive;
  private String verification = "";
  private String scope = "";
  private String changes = "none";
  private String reason = Card.NO_REASON;
  private String rule = "";
  private String explanation = "";
  private List<Grant> grants = List.of();
  private List<FileChange> files = List.of();
  private GitChanges gitChanges = GitChanges.NONE;
  private boolean needsReason;
  private String plan = "";
  private boolean deferred;
  private List<String> unplannedPaths = List.of();
  private String testsWithoutChange = "";
  private String originalTestsWithChange = "";

  public CardBuilder(Card.Kind kind, String title, String operation) {
    this.kind = kind;
    this.title = title;
    this.operation = operation;
  }

  public CardBuilder setCommand(@Nullable String command) {
    this.command = command;
    return this;
  }

  public CardBuilder setPaths(List<String> paths) {
    this.paths = paths;
    return this;
  }

  public CardBuilder setNetwork(List<String> network) {
    this.network = network;
    return this;
  }

  public CardBuilder setCredentials(List<String> credentials) {
    this.credentials = credentials;
    return this;
  }

  public CardBuilder setDestructive(boolean destructive) {
    this.destructive = destructive;
    return this;
  }

  public CardBuilder setVerification(String verification) {
    this.verification = verification;
    return this;
  }

  public CardBuilder setScope(String scope) {
    this.scope = scope;
    return this;
  }

  public CardBuilder setChanges(String changes) {
    this.changes = changes;
    return this;
  }

  /** Sets the agent's stated reason; a blank one becomes {@link Card#NO_REASON}. */
  public CardBuilder setReason(String reason) {
    this.reason = reason.isBlank() ? Card.NO_REASON : reason;
    return this;
  }

  /** Sets the id of the rule that asks, and the explanation that the card shows. */
  public CardBuilder setRule(String rule, String explanation) {
    this.rule = rule;
    this.explanation = explanation;
    return this;
  }

  public CardBuilder setGrants(List<Grant> grants) {
    this.grants = grants;
    return this;
  }

  public CardBuilder setFiles(List<FileChange> files) {
    this.files = files;
    return this;
  }

  public CardBuilder setGitChanges(GitChanges gitChanges) {
    this.gitChanges = gitChanges;
    return this;
  }

  public CardBuilder setNeedsReason(boolean needsReason) {
    this.needsReason = needsReason;
    return this;
  }

  public CardBuilder setPlan(String plan) {
    this.plan = plan;
    return this;
  }

  public CardBuilder setDeferred(boolean deferred) {
    this.deferred = deferred;
    return this;
  }

  public CardBuilder setUnplannedPaths(List<String> unplannedPaths) {
    this.unplannedPaths = unplannedPaths;
    return this;
  }

  public CardBuilder setTestValidation(TestValidation validation) {
    testsWithoutChange = validation.testsWithoutChange().formatLabel();
    originalTestsWithChange = validation.originalTestsWithChange().formatLabel();
    return this;
  }

  public Card build(String id) {
    return new Card(
        id,
        kind,
        title,
        operation,
        command,
        paths,
        network,
        credentials,
        destructive,
        verification,
        scope,
        changes,
        reason,
        rule,
        explanation,
        grants,
        files,
        gitChanges.commits(),
        gitChanges.refs(),
        gitChanges.index(),
        needsReason,
        plan,
        deferred,
        unplannedPaths,
        testsWithoutChange,
        originalTestsWithChange);
  }
}
