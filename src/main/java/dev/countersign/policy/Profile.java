package dev.countersign.policy;

import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;

/** A default level for every permission. */
public enum Profile {
  BALANCED,
  CAREFUL,
  OFFLINE;

  public Verdict getLevel(Permission permission) {
    return switch (permission) {
      case READ -> Verdict.ALLOW;
      case WRITE -> this == CAREFUL ? Verdict.ASK : Verdict.ALLOW;
      case EXECUTE ->
          switch (this) {
            case BALANCED -> Verdict.ALLOW;
            case CAREFUL -> Verdict.ASK;
            case OFFLINE -> Verdict.DENY;
          };
      case DELETE, DEPENDENCIES, BUILD_CONFIG, MIGRATIONS, INFRASTRUCTURE -> Verdict.ASK;
      case GIT_HISTORY, NETWORK, SECRETS, EXTERNAL_CONTROL, OUTSIDE ->
          this == OFFLINE ? Verdict.DENY : Verdict.ASK;
    };
  }
}
