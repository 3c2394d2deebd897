package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.platform.ToolLocations;
import dev.countersign.secrets.SecretDetector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The user's package mirrors and certificate authorities, as the files that commands get. They lack
 * credentials, and also proxies, because only Countersign's own is reachable from the sandbox.
 */
public final class ToolSettings {
  private static final String CREDENTIAL_WORDS = "auth|token|pass|pwd|secret|key|cred|user|otp";
  private static final Pattern URL_CREDENTIALS =
      Pattern.compile("(?<=://)[^/\\s\"'<]*@|(?<=[\\w/])\\?\\w[^\\s\"'<,|=]*=[^\\s\"'<,|]*");
  private static final Pattern XML_CREDENTIALS =
      Pattern.compile(
          "(?is)<!--.*?-->|<(servers|[\\w.-]*(?:%s)[\\w.-]*)(?:\\s[^>]*)?(?<!/)>.*?</\\1\\s*>"
              .formatted(CREDENTIAL_WORDS));
  private static final Pattern XML_PROXIES = Pattern.compile("(?s)<proxies\\s*>.*?</proxies\\s*>");
  private static final Pattern CREDENTIAL_KEY =
      Pattern.compile("(?i)(?:%s)[\\w.-]*\"?(?:\\s*[=:]|\\s+\")".formatted(CREDENTIAL_WORDS));
  private static final Pattern PROXY_KEY =
      Pattern.compile("(?i)^\\s*(?!goproxy|gonoproxy)[\\w.-]*proxy[\\w.-]*[\\s=:]");

  /** Other Gradle properties and Cargo's {@code [env]} have arbitrary names, so none is passed. */
  private static final Pattern GRADLE_SETTING = Pattern.compile("(org\\.gradle|kotlin|android)\\.");

  private static final Pattern AUTHORITY_SETTING =
      Pattern.compile(
          "(?im)^\\s*(?:cafile|cert|cainfo|httpsCaFilePath)\\s*[=:]\\s*\"?([^\"\\r\\n]+)");

  private ToolSettings() {}

  /** Maps the path of each file that commands get to its content. */
  public static Map<Path, byte[]> readFiles(HostEnvironment host) throws IOException {
    Map<Path, byte[]> files = new LinkedHashMap<>();

    for (Path file : new ToolLocations(host).listSettingsFiles()) {
      if (Files.isRegularFile(file) && Files.isReadable(file)) {
        String text = Files.readString(file, ISO_8859_1);
        String settings = removeCredentials(file, removeProxies(file, text));
        // A token can also stand under an ordinary key, or in the path of a URL.
        for (String secret : SecretDetector.findSecrets(settings)) {
          settings = settings.replace(secret, "");
        }
        files.put(file, settings.getBytes(ISO_8859_1));
      }
    }
    for (Path path : listAuthorityPaths(host)) {
      if (!path.startsWith("/etc/ssl") && !path.startsWith("/usr")) {
        for (Path file : NetworkSettings.listAuthorityFiles(path)) {
          String certificates = String.join("\n", NetworkSettings.readCertificates(file)) + "\n";
          files.put(file, certificates.getBytes(ISO_8859_1));
        }
      }
    }
    return files;
  }

  /** Returns the certificate authorities that the variables and the settings files name. */
  public static List<Path> listAuthorityPaths(HostEnvironment host) throws IOException {
    List<Path> paths = new ArrayList<>(NetworkSettings.listAuthorityPaths(host.environment()));
    for (Path file : new ToolLocations(host).listSettingsFiles()) {
      if (Files.isRegularFile(file) && Files.isReadable(file)) {
        AUTHORITY_SETTING
            .matcher(Files.readString(file, ISO_8859_1))
            .results()
            .flatMap(match -> host.expandPath(match.group(1).strip()).stream())
            .forEach(paths::add);
      }
    }
    return paths;
  }

  /** Removes the user, the password and the query from each URL in {@code text}. */
  static String removeUrlCredentials(String text) {
    return URL_CREDENTIALS.matcher(text).replaceAll("");
  }

  /** Removes the proxy settings from the {@code text} of a settings file. */
  public static String removeProxies(Path file, String text) {
    return isXml(file)
        ? XML_PROXIES.matcher(text).replaceAll("")
        : text.lines()
            .filter(line -> !PROXY_KEY.matcher(line).find())
            .collect(joining("\n", "", "\n"));
  }

  static String removeCredentials(Path file, String text) {
    if (text.indexOf('\0') >= 0 || (isXml(file) && !text.contains("</settings>"))) {
      // The patterns cannot match UTF-16 or an incomplete document.
      return isXml(file) ? "<settings/>\n" : "";
    }
    if (isXml(file)) {
      return removeUrlCredentials(XML_CREDENTIALS.matcher(text).replaceAll(""));
    }
    var retained = new StringBuilder();
    boolean inEnvironmentSection = false;
    int removedIndent = Integer.MAX_VALUE;
    for (String line : removeUrlCredentials(text).lines().toList()) {
      String setting = line.strip();
      int indent = line.length() - line.stripLeading().length();
      if (setting.isEmpty() || indent > removedIndent) {
        // A deeper line continues the value that was removed.
        continue;
      }
      inEnvironmentSection =
          setting.startsWith("[") ? setting.matches("\\[env[].].*") : inEnvironmentSection;
      boolean removed =
          inEnvironmentSection
              || CREDENTIAL_KEY.matcher(setting).find()
              || (file.endsWith("gradle.properties")
                  && !GRADLE_SETTING.matcher(setting).lookingAt());
      removedIndent = removed ? indent : Integer.MAX_VALUE;
      if (!removed && !setting.startsWith("#") && !setting.startsWith(";")) {
        retained.append(line).append('\n');
      }
    }
    return retained.toString();
  }

  private static boolean isXml(Path file) {
    return file.toString().endsWith(".xml");
  }
}
