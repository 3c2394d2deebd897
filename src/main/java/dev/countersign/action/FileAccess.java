package dev.countersign.action;

/** The operation on a file. */
public enum FileAccess {
  READ,
  WRITE,
  DELETE
}
