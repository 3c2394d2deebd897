package dev.countersign.workspace.file;

/** A change of the permission bits of an existing directory. */
public record DirectoryModeChange(String path, int before, int after) {
  public DirectoryModeChange reverse() {
    return new DirectoryModeChange(path, after, before);
  }

  public String describe() {
    return "%s/ from %03o to %03o".formatted(path, before, after);
  }
}
