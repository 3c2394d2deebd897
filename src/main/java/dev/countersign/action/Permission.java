package dev.countersign.action;

/** A capability that the rules set to yes, ask or never. */
public enum Permission {
  READ,
  WRITE,
  EXECUTE,
  DELETE,
  DEPENDENCIES,
  BUILD_CONFIG,
  MIGRATIONS,
  INFRASTRUCTURE,
  GIT_HISTORY,
  NETWORK,
  SECRETS,
  EXTERNAL_CONTROL,
  OUTSIDE
}
