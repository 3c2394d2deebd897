package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.policy.Rule.Match;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Matches a host, or its subdomains if it starts with {@code *.}, on {@code port} or on any port.
 */
public record HostRuleMatcher(String host, OptionalInt port, String text)
    implements Rule.RuleMatcher {
  private static final Pattern HOST_PATTERN =
      Pattern.compile(
          "(\\*|(?:\\*\\.)?[a-z0-9_][a-z0-9_.-]*?|\\[[0-9a-f:.]+])\\.?(?::([0-9]{1,5}))?");

  static Optional<HostRuleMatcher> parse(String text) {
    Matcher matcher = HOST_PATTERN.matcher(text.toLowerCase(Locale.ROOT));
    if (!matcher.matches()
        || (matcher.group(2) != null && Integer.parseInt(matcher.group(2)) > 65_535)) {
      return Optional.empty();
    }
    OptionalInt port =
        matcher.group(2) == null
            ? OptionalInt.empty()
            : OptionalInt.of(Integer.parseInt(matcher.group(2)));
    return Optional.of(new HostRuleMatcher(matcher.group(1), port, text));
  }

  boolean matchesHost(String name) {
    return host.startsWith("*") ? name.endsWith(host.substring(1)) : name.equals(host);
  }

  @Override
  public Match match(Effect effect, boolean isAllowRule) {
    return Match.of(
        switch (effect) {
          // DNS can resolve an allowed name to a private address, which an allow rule does not
          // cover.
          case Effect.NetworkEffect connection ->
              matchesHost(connection.host())
                  && port.orElse(connection.port()) == connection.port()
                  && !(isAllowRule && connection.resolvesToPrivateAddress());
          case Effect.ExecutionEffect command ->
              !isAllowRule && command.targets().stream().anyMatch(this::occursIn);
          case Effect.RemoteModelEffect remoteModel ->
              !isAllowRule && occursIn(remoteModel.address());
          default -> false;
        });
  }

  /** Returns whether {@code argument}, such as a connection string, contains this host. */
  boolean occursIn(String argument) {
    String lowerCaseArgument = argument.toLowerCase(Locale.ROOT);
    return Arrays.stream(lowerCaseArgument.split("[^a-z0-9_.-]+"))
            .anyMatch(part -> matchesHost(part.replaceFirst("\\.$", "")))
        && (port.isEmpty()
            || !lowerCaseArgument.matches(".*:[0-9]+.*")
            || lowerCaseArgument.contains(":" + port.getAsInt()));
  }
}
