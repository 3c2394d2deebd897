package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Grant;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The permissions that an effect needs, each as the grant that would cover it. */
final class RequiredPermissions {
  private RequiredPermissions() {}

  /**
   * Returns the grants with the most specific permission first, which is the one that a card shows.
   */
  static List<Grant> of(Effect effect, PathZones zones) {
    return switch (effect) {
      case Effect.FileEffect file -> listFileGrants(file, zones);
      case Effect.ExecutionEffect command ->
          command.requiredPermissions().stream()
              .sorted(Comparator.reverseOrder())
              .map(permission -> new Grant(permission, "run", command.scope()))
              .toList();
      case Effect.NetworkEffect connection ->
          List.of(
              new Grant(
                  Permission.NETWORK,
                  connection.resolvesToPrivateAddress() ? "connect privately to" : "connect to",
                  connection.address()));
      case Effect.RemoteModelEffect remoteModel ->
          List.of(new Grant(Permission.NETWORK, "use the model at", remoteModel.address()));
      case Effect.SandboxResourceEffect resource ->
          List.of(
              new Grant(
                  switch (resource.resourceType()) {
                    case SERVICES -> Permission.NETWORK;
                    case ENV, SECRETS, MIRROR -> Permission.SECRETS;
                    case READ -> Permission.OUTSIDE;
                    case DOCKER -> Permission.EXTERNAL_CONTROL;
                  },
                  "give commands",
                  resource.name()));
    };
  }

  /** Returns the grant for changing exactly the path of {@code file}. */
  static Grant createPathGrant(Effect.FileEffect file) {
    return new Grant(Permission.WRITE, EnumNames.of(file.access()), file.path());
  }

  private static List<Grant> listFileGrants(Effect.FileEffect file, PathZones zones) {
    Set<Permission> permissions = new TreeSet<>(Comparator.<Permission>reverseOrder());
    if (zones.isSecret(file)) {
      permissions.add(Permission.SECRETS);
    }
    if (file.location() == PathLocation.OUTSIDE) {
      permissions.add(Permission.OUTSIDE);
    }
    boolean isPersistent =
        file.location() == PathLocation.WORKSPACE || file.location() == PathLocation.OUTSIDE;
    if (!file.isModification()) {
      permissions.add(Permission.READ);
    } else if (isPersistent && !file.flags().contains(EffectFlag.DISPOSABLE)) {
      permissions.addAll(file.kinds());
      if (file.access() == FileAccess.DELETE && !file.flags().contains(EffectFlag.RENAMED)) {
        permissions.add(Permission.DELETE);
      }
      permissions.add(Permission.WRITE);
    }
    String path = file.path().isEmpty() ? "." : file.path();
    return permissions.stream()
        .map(permission ->
            permission == Permission.WRITE && file.isInWorkspace()
                ? createDirectoryGrant(path)
                : new Grant(permission, EnumNames.of(file.access()), path))
        .toList();
  }

  private static Grant createDirectoryGrant(String path) {
    int slashIndex = path.lastIndexOf('/');
    return new Grant(
        Permission.WRITE,
        "write files in",
        slashIndex < 0 ? "./" : path.substring(0, slashIndex + 1));
  }
}
