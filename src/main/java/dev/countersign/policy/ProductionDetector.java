package dev.countersign.policy;

import dev.countersign.action.Effect;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Detects effects that target production, by whole-word markers and configured hosts. */
final class ProductionDetector {
  private static final Pattern SEPARATOR =
      Pattern.compile("[^\\p{L}\\p{N}]+|(?<=\\p{L})(?=\\p{N})|(?<=\\p{N})(?=\\p{L})");

  private final List<String> markers;
  private final List<HostRuleMatcher> hosts;

  ProductionDetector(List<String> configuredMarkers, List<HostRuleMatcher> hosts) {
    this.markers =
        Stream.concat(Stream.of("prod", "production"), configuredMarkers.stream())
            .map(ProductionDetector::normalizeWords)
            .toList();
    this.hosts = hosts;
  }

  boolean targetsProduction(Effect effect, PathZones zones) {
    return switch (effect) {
      case Effect.ExecutionEffect command ->
          command.targets().stream().anyMatch(this::isProductionTarget);
      case Effect.NetworkEffect connection -> isProductionTarget(connection.address());
      case Effect.FileEffect file ->
          zones.isSecret(file)
              && file.listNames().stream()
                  .anyMatch(name -> containsMarker(name.substring(name.lastIndexOf('/') + 1)));
      case Effect.SandboxResourceEffect resource ->
          resource.resourceType() != Effect.SandboxResourceType.DOCKER
              && isProductionTarget(resource.name());
      case Effect.RemoteModelEffect _ -> false;
    };
  }

  private boolean isProductionTarget(String target) {
    return containsMarker(target) || hosts.stream().anyMatch(host -> host.occursIn(target));
  }

  private boolean containsMarker(String text) {
    return markers.stream().anyMatch(normalizeWords(text)::contains);
  }

  private static String normalizeWords(String text) {
    return SEPARATOR.matcher(" " + text.toLowerCase(Locale.ROOT) + " ").replaceAll(" ");
  }
}
