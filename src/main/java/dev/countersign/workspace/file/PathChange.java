package dev.countersign.workspace.file;

import com.fasterxml.jackson.annotation.JsonIgnore;

/** The transition of one path between two versions. */
public record PathChange(String path, FileVersion before, FileVersion after) {
  public PathChange reverse() {
    return new PathChange(path, after, before);
  }

  @JsonIgnore
  public boolean isNoOp() {
    return before.equals(after);
  }
}
