package dev.countersign.app.session;

import com.github.javakeyring.BackendNotSupportedException;
import com.github.javakeyring.PasswordAccessException;
import dev.countersign.app.error.UsageException;
import dev.countersign.platform.HostEnvironment;
import java.util.Optional;

/** Stores API keys in the system keyring, indexed by server address. */
public final class SystemKeyring {
  private static final String SERVICE = "Countersign";
  private static final String UNAVAILABLE_MESSAGE =
      "No system keyring answers. Start one (gnome-keyring or KWallet), or export the key in your environment.";

  private interface KeyringOperation<T> {
    T apply(com.github.javakeyring.Keyring keyring) throws PasswordAccessException;
  }

  private SystemKeyring() {}

  /** Returns empty if the keyring is available. */
  public static Optional<String> findUnavailableReason(HostEnvironment host) {
    try {
      return runOperation(host, _ -> Optional.empty());
    } catch (UsageException e) {
      return Optional.of(UNAVAILABLE_MESSAGE);
    }
  }

  /** Returns empty if the key or the keyring is missing. */
  static Optional<String> findKey(HostEnvironment host, String server) {
    try {
      return Optional.ofNullable(
          runOperation(host, keyring -> keyring.getPassword(SERVICE, server)));
    } catch (UsageException e) {
      return Optional.empty();
    }
  }

  static void storeKey(HostEnvironment host, String server, String key) {
    runOperation(
        host,
        keyring -> {
          keyring.setPassword(
              SERVICE, server, key); /* The KWallet backend ignores a failed write. */
          if (!key.equals(keyring.getPassword(SERVICE, server))) {
            throw new PasswordAccessException("the key for " + server + " was not stored");
          }
          return true;
        });
  }

  static void removeKey(HostEnvironment host, String server) {
    runOperation(
        host,
        keyring -> {
          keyring.deletePassword(SERVICE, server);
          return true;
        });
  }

  private static <T> T runOperation(HostEnvironment host, KeyringOperation<T> operation) {
    // Without a session bus, the library takes seconds to time out.
    if (System.getProperty("os.name").equals("Linux")
        && !host.environment().containsKey("DBUS_SESSION_BUS_ADDRESS")) {
      throw new UsageException(UNAVAILABLE_MESSAGE);
    }
    try (var keyring = com.github.javakeyring.Keyring.create()) {
      return operation.apply(keyring);
    } catch (BackendNotSupportedException e) {
      throw new UsageException(UNAVAILABLE_MESSAGE);
    } catch (Exception e) {
      throw new UsageException("The keyring operation failed: " + e.getMessage());
    }
  }
}
