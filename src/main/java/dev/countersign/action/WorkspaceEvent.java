package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;

/** The history events that concern a workspace or the installation rather than one action. */
public sealed interface WorkspaceEvent extends HistoryEvent {
  /**
   * The text of a set of rule files, stored once for each hash.
   *
   * @param summary the hash by which decisions refer to these rules
   * @param workspace the text of each workspace rule file, by path
   */
  @Kind("rules")
  record RulesStored(String summary, String base, SortedMap<String, String> workspace)
      implements WorkspaceEvent {}

  @Kind("trust")
  record Trusted(@JsonProperty("policy") String policyHash, String commit)
      implements WorkspaceEvent {
    @Override
    public String summary() {
      return "Trusted the workspace and its rules";
    }
  }

  /** One grant was revoked or, if {@code grant} is empty, trust and all grants. */
  @Kind("revoke")
  record Revoked(Optional<Grant> grant) implements WorkspaceEvent {
    @Override
    public String summary() {
      return grant
          .map(revoked -> "Revoked: " + revoked.describe())
          .orElse("Withdrew trust and all grants");
    }
  }

  /** An interrupted publish was rolled back, except for files that were modified since. */
  @Kind("recovery")
  record PublishRolledBack(String summary, @JsonProperty("kept") List<String> retainedPaths)
      implements WorkspaceEvent {}

  @Kind("export")
  record PatchExported(
      String target, @JsonProperty("by") ApprovalEvent.Responder responder, List<String> paths)
      implements WorkspaceEvent {
    @Override
    public String summary() {
      return "Exporting a patch to " + target;
    }

    @Override
    public List<String> listPaths() {
      return paths;
    }
  }

  /** An agent's hook was installed or removed. */
  @Kind("hook")
  record HookConfigured(String summary, String agent) implements WorkspaceEvent {}
}
