package dev.countersign.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The table {@code toolchains.txt}, resolved against one user's variables and settings files. */
public final class ToolLocations {
  private static final List<List<String>> ROWS = readRows();
  private static final Pattern VARIABLE_PATH = Pattern.compile("\\$(\\w+)/?(.*)");

  /**
   * A build cache. {@code markerGlob} matches the file names of a project that uses it.
   *
   * @param installOnly whether only an install writes to it
   */
  public record Cache(Path path, String markerGlob, boolean installOnly) {}

  private final HostEnvironment host;
  private final Map<String, Path> variables = new HashMap<>();

  public ToolLocations(HostEnvironment host) {
    this.host = host;
    listRows("variable")
        .forEach(row ->
            PortablePaths.parseVariable(host.environment().getOrDefault(row.getFirst(), ""))
                .filter(Path::isAbsolute)
                .or(() -> row.stream().skip(1).findFirst().flatMap(this::resolvePath))
                .ifPresent(path -> variables.put(row.getFirst(), path.normalize())));
  }

  private static List<List<String>> readRows() {
    try (InputStream table =
        requireNonNull(ToolLocations.class.getResourceAsStream("toolchains.txt"))) {
      return new String(table.readAllBytes(), UTF_8)
          .lines()
          .map(line -> List.of(line.split(" ")))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Stream<List<String>> listRows(String kind) {
    return ROWS.stream()
        .filter(row -> row.getFirst().equals(kind))
        .map(row -> row.subList(1, row.size()));
  }

  /** Tests whether the variable {@code name} relocates a toolchain or a cache. */
  public static boolean isLocationVariable(String name) {
    return listRows("variable").anyMatch(row -> row.getFirst().equals(name));
  }

  /** Returns empty if {@code template} starts with a variable that has no value. */
  public Optional<Path> resolvePath(String template) {
    Matcher variablePath = VARIABLE_PATH.matcher(template);
    return variablePath.matches()
        ? Optional.ofNullable(variables.get(variablePath.group(1)))
            .map(base -> base.resolve(variablePath.group(2)))
        : Optional.of(host.home().resolve(template));
  }

  private List<Path> resolvePaths(Stream<String> templates) {
    return templates.flatMap(template -> resolvePath(template).stream()).toList();
  }

  List<Path> listSystemPaths() {
    return resolvePaths(listRows("system").flatMap(List::stream));
  }

  List<Path> listToolchainPaths() {
    return resolvePaths(listRows("toolchain").flatMap(List::stream));
  }

  public List<Path> listSettingsFiles() {
    return resolvePaths(listRows("settings").flatMap(List::stream));
  }

  List<Cache> listCaches() {
    List<Cache> caches = new ArrayList<>();
    for (String kind : List.of("cache", "store")) {
      listRows(kind)
          .forEach(row ->
              resolvePaths(row.stream().skip(1))
                  .forEach(
                      path -> caches.add(new Cache(path, row.getFirst(), kind.equals("store")))));
    }
    findConfiguredPath(".m2/settings.xml", "<localRepository>\\s*([^<]+?)\\s*<")
        .ifPresent(path -> caches.add(new Cache(path, "pom.xml", false)));
    findConfiguredPath(".npmrc", "(?m)^cache *= *(.+)")
        .ifPresent(path -> caches.add(new Cache(path.resolve("_cacache"), "package.json", true)));
    findConfiguredPath("$XDG_CONFIG_HOME/go/env", "(?m)^GOMODCACHE=(.+)")
        .ifPresent(path -> caches.add(new Cache(path, "go.mod", false)));
    caches.add(new Cache(getPnpmStore(), "pnpm-*.yaml", true));
    return caches;
  }

  /**
   * Returns the existing directories in {@code projectDirectory} to which builds of its packages
   * write.
   */
  public static List<Path> listSharedOutputs(Path projectDirectory) {
    return listRows("output")
        .filter(row -> Files.exists(projectDirectory.resolve(row.getFirst())))
        .map(row -> projectDirectory.resolve(row.getLast()))
        .filter(path ->
            Files.isDirectory(path)
                && ResolvedPath.of(path).filter(resolved -> resolved.links().isEmpty()).isPresent())
        .toList();
  }

  public Path getPnpmStore() {
    String storeSetting = "(?m)^(?:store-dir *=|storeDir:) *[\"']?([^\"'\\r\\n]+)";
    return Stream.of("$XDG_CONFIG_HOME/pnpm/config.yaml", ".npmrc", "$XDG_CONFIG_HOME/pnpm/rc")
        .flatMap(file -> findConfiguredPath(file, storeSetting).stream())
        .findFirst()
        .or(() -> resolvePath("$PNPM_HOME/store"))
        .orElseThrow();
  }

  /** Returns the absolute path that group 1 of {@code regex} captures in a settings file. */
  private Optional<Path> findConfiguredPath(String fileTemplate, String regex) {
    Path file = resolvePath(fileTemplate).orElseThrow();
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      return Optional.empty();
    }
    try {
      return Pattern.compile(regex)
          .matcher(new String(Files.readAllBytes(file), UTF_8).replaceAll("(?s)<!--.*?-->", ""))
          .results()
          .findFirst()
          .flatMap(match -> host.expandPath(match.group(1).strip()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
