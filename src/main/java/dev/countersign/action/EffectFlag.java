package dev.countersign.action;

/**
 * A property of an effect that its permissions do not express. The names are stored, and some are
 * rule ids.
 */
public enum EffectFlag {
  /** A rule file links to this path. */
  LINKED_FROM_RULES,
  /** The file system is case-insensitive. */
  CASELESS,
  /** The deleted file exists under another name. */
  RENAMED,
  /**
   * Nothing that lasts is changed: a deleted file is missing, ignored or created by the task, or a
   * file is restored.
   */
  DISPOSABLE,
  /** What is executed cannot be determined from the command's text. */
  UNREADABLE,
  /** Bash rejects the command line. The effect's only word is the error message. */
  SYNTAX_ERROR,
  /** The path is a directory, so the effect covers its contents. */
  DIRECTORY,
  /** An argument is known only at run time. */
  UNCERTAIN,
  /** The program has a known name but is not the installed one, or its environment is modified. */
  LOOKALIKE,
  /** The program is an interpreter, so an option before the script can change what is executed. */
  INTERPRETS,
  /** Recursively reads a directory that contains a secret. */
  SWEEPS_SECRETS,
  PRIVILEGED,
  DOCKER,
  DESTRUCTIVE,
  /** Would discard uncommitted work in the real workspace. */
  DISCARDS_WORK,
  /** The developer has made the written file read-only. */
  WRITE_PROTECTED,
  /** Changes configuration that determines what other programs execute later. */
  RECONFIGURES,
  /** Commits or pushes to the repository's default branch. */
  DEFAULT_BRANCH,
  /** Must run on the host, outside the stage. */
  REAL_WORLD,
  /** A shim passes its real arguments to the gateway, so the command line runs in the sandbox. */
  SHIM,
  /** A read-only form of a program that uses the developer's sign-in. */
  HOST_READ,
  /** Runs on the host but does not depend on the workspace's files or commits. */
  REMOTE_ONLY,
  /** Prints a credential of the developer's sign-in. */
  PRINTS_CREDENTIAL,
  /** Modifies Countersign's own state. */
  OWN_COMMAND,
  /** Accepts goals in any order, as build tools do. */
  GOALS
}
