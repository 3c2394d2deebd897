package dev.countersign.action;

/**
 * What "Allow for workspace" stores: one permission, for one operation on one target.
 *
 * @param operation such as read, write, delete, run or connect
 */
public record Grant(Permission permission, String operation, String target) {
  public String describe() {
    String description = operation + " " + target;
    return operation.startsWith(EnumNames.of(permission))
        ? description
        : description + " (" + EnumNames.of(permission) + ")";
  }
}
