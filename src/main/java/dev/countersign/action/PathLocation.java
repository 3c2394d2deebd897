package dev.countersign.action;

/** The location of a resolved path. */
public enum PathLocation {
  WORKSPACE,
  /** Ignored output in the workspace, which is never published. */
  SCRATCH,
  /** The task's own {@code /tmp} and harmless devices. */
  PRIVATE,
  /** The system's program directories and toolchains, when only read. */
  PROGRAMS,
  OUTSIDE,
  /** Countersign's data directory. */
  OWN_DATA
}
