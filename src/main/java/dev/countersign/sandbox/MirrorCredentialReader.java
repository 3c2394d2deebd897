package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.ToolLocations;
import dev.countersign.platform.UpstreamProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.Base64;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Parser;

/** Finds the credentials that the user's tools would send to their package mirrors. */
public final class MirrorCredentialReader {
  private static final Pattern URL =
      Pattern.compile("(https?://)(?:([^/\\s\"'<]*)@)?([^/:\\s\"'<,|]+)([^\\s\"'<,|?]*)");
  private static final Pattern NPM_SETTING =
      Pattern.compile(
          "(?m)^ *(//\\S+?):(_authToken|_auth|username|_password) *= *[\"']?([^\"'\\s]+)");
  private static final Pattern NETRC_ENTRY =
      Pattern.compile("\\bmachine\\s+(\\S+)\\s+login\\s+(\\S+)\\s+password\\s+(\\S+)");
  private static final Pattern VARIABLE_REFERENCE = Pattern.compile("\\$\\{(?:env\\.)?(\\w+)}");

  private final HostEnvironment host;
  private final List<MirrorCredential> credentials = new ArrayList<>();
  private final Map<String, String> netrcAuthorizations = new HashMap<>();

  private MirrorCredentialReader(HostEnvironment host) {
    this.host = host;
  }

  public static List<MirrorCredential> readCredentials(HostEnvironment host) throws IOException {
    var reader = new MirrorCredentialReader(host);
    for (MatchResult entry :
        NETRC_ENTRY.matcher(readText(host.home().resolve(".netrc"))).results().toList()) {
      reader.netrcAuthorizations.putIfAbsent(
          entry.group(1), formatBasic(entry.group(2), entry.group(3)));
    }
    host.environment()
        .forEach((name, value) -> {
          if (CommandEnvironment.isMirrorVariable(name)) {
            reader.addUrls(value);
          }
        });
    for (Path file : new ToolLocations(host).listSettingsFiles()) {
      String text =
          ToolSettings.removeProxies(file, readText(file)).replaceAll("(?m)^\\s*[#;].*", "");
      if (file.endsWith("settings.xml")) {
        reader.addMavenServers(text);
      } else if (!text.isBlank() && !file.endsWith("gradle.properties")) {
        reader.addNpmRegistries(text);
        reader.addUrls(reader.expandVariables(text));
      }
    }
    return reader.credentials.stream().distinct().toList();
  }

  private static String readText(Path file) throws IOException {
    return Files.isRegularFile(file) && Files.isReadable(file)
        ? new String(Files.readAllBytes(file), UTF_8)
        : "";
  }

  /** A Python index serves its files beside its {@code simple} directory. */
  private void addUrls(String text) {
    for (MatchResult url : URL.matcher(text).results().toList()) {
      Optional.ofNullable(url.group(2))
          .map(UpstreamProxy::encodeCredentials)
          .or(() -> Optional.ofNullable(netrcAuthorizations.get(url.group(3))))
          .ifPresent(authorization ->
              addCredential(
                  url.group(1) + url.group(3) + url.group(4).replaceFirst("/\\+?simple/?$", ""),
                  authorization));
    }
  }

  private void addNpmRegistries(String text) {
    Map<String, Map<String, String>> settingsByRegistry = new HashMap<>();
    for (MatchResult setting : NPM_SETTING.matcher(text).results().toList()) {
      settingsByRegistry
          .computeIfAbsent(setting.group(1).replaceFirst("/$", ""), _ -> new HashMap<>())
          .put(setting.group(2), expandVariables(setting.group(3)));
    }
    settingsByRegistry.forEach((registry, settings) -> {
      // The token of "npm login" is for publishing: the public registry is not a mirror.
      if (registry.matches(".*\\.npmjs\\.\\w+")) {
        return;
      }
      String url = (text.contains("http:" + registry) ? "http:" : "https:") + registry;
      String password = settings.getOrDefault("_password", "");
      if (settings.containsKey("_authToken")) {
        addCredential(url, "Bearer " + settings.get("_authToken"));
      } else if (settings.containsKey("_auth")) {
        addCredential(url, "Basic " + settings.get("_auth"));
      } else if (!password.isEmpty()) {
        addCredential(
            url,
            formatBasic(
                settings.getOrDefault("username", ""),
                new String(Base64.decodeBase64(password), UTF_8)));
      }
    });
  }

  private void addMavenServers(String text) {
    if (!text.contains("<server>")) {
      return;
    }
    Document settings = Jsoup.parse(text, Parser.xmlParser());
    for (Element repository : settings.select("mirror, repository, pluginRepository")) {
      for (Element server : settings.select("server")) {
        String password = getChildText(server, "password");
        // Braces enclose a password that only Maven can decrypt.
        if (getChildText(server, "id").equals(getChildText(repository, "id"))
            && !password.matches("|.*\\{.*}.*")) {
          addCredential(
              getChildText(repository, "url"),
              formatBasic(getChildText(server, "username"), password));
        }
      }
    }
  }

  private String getChildText(Element parent, String name) {
    return expandVariables(parent.select("> " + name).text());
  }

  private String expandVariables(String text) {
    return VARIABLE_REFERENCE
        .matcher(text)
        .replaceAll(reference ->
            Matcher.quoteReplacement(
                host.environment().getOrDefault(reference.group(1), reference.group())));
  }

  private static String formatBasic(String user, String password) {
    return "Basic " + Base64.encodeBase64String((user + ":" + password).getBytes(UTF_8));
  }

  private void addCredential(String url, String authorization) {
    MirrorCredential.parse(url, authorization).ifPresent(credentials::add);
  }
}
