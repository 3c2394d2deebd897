package dev.countersign.analysis;

import dev.countersign.analysis.shell.ShellWord;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Resolves the host, context or account that a signed-in program acts on, from its arguments or
 * else from the developer's configuration.
 */
record HostEndpointResolver(
    FileEffectAnalyzer fileAnalyzer, ProgramTable.ResolvedCommand resolved, List<ShellWord> words) {
  private static final String DEFAULT_ENDPOINT = "the default account";
  private static final Pattern URL_HOST =
      Pattern.compile("(?s)(?:--?[\\w-]+=)?(?:[\\w+]+://([^/?#]*)|[\\w.-]+@([^/:]+):).*");

  /** Returns at least one endpoint; several if the arguments or the configuration are ambiguous. */
  List<String> listEndpoints() throws IOException {
    List<String> endpoints =
        switch (resolved.names().getFirst()) {
          case "gh" -> listForgeHosts("GH_HOST", "github.com");
          case "glab" -> listForgeHosts("GITLAB_HOST", "gitlab.com");
          case "kubectl", "oc", "helm" ->
              selectFirst(listValues("--context", "--kube-context"), listKubernetesContexts());
          case "docker" ->
              selectFirst(
                  listValues("--context", "-H", "--host"),
                  listVariables("DOCKER_HOST", "DOCKER_CONTEXT"),
                  findInFile(
                      resolveConfigPath("DOCKER_CONFIG", ".docker").resolve("config.json"),
                      "\"currentContext\"\\s*:\\s*\"([^\"]+)"));
          case "podman" -> listVariables("CONTAINER_HOST", "CONTAINER_CONNECTION");
          case "aws" ->
              selectFirst(
                  listValues("--profile"), listVariables("AWS_PROFILE", "AWS_DEFAULT_PROFILE"));
          case "gcloud" ->
              selectFirst(
                  listValues("--project"),
                  listVariables("CLOUDSDK_CORE_PROJECT"),
                  listGoogleProjects());
          case "az" ->
              selectFirst(
                  listValues("--subscription"),
                  findInFile(
                      resolveConfigPath("AZURE_CONFIG_DIR", ".azure").resolve("azureProfile.json"),
                      "\"name\":\\s*\"([^\"]+)\",\\s*\"state\"[^{}]*\\{[^{}]*}[^{}]*\"isDefault\":\\s*true"));
          default -> List.of();
        };
    return endpoints.isEmpty() ? List.of(DEFAULT_ENDPOINT) : endpoints.stream().distinct().toList();
  }

  private List<String> listForgeHosts(String variable, String defaultHost) {
    List<String> hosts = new ArrayList<>(listValues("--hostname"));
    List<String> texts = words.stream().map(ShellWord::text).toList();
    boolean isReadForm = resolved.program().hasTrait(ProgramSpec.Trait.READ_ONLY_FORM);
    // The text of a comment or a title is no endpoint.
    (isReadForm ? texts : listValues("-R", "--repo"))
        .forEach(text -> findUrlHost(text).ifPresent(hosts::add));
    List<String> repositories = new ArrayList<>(listValues("-R", "--repo"));
    if (resolved.subcommand().contains("repo")) {
      resolved.getOperands().forEach(operand -> repositories.add(operand.text()));
    }
    repositories.stream()
        .filter(repository -> repository.matches("[^/@]+/[^/]+/.+"))
        .forEach(repository -> hosts.add(repository.substring(0, repository.indexOf('/'))));
    boolean usesRemote = repositories.isEmpty() && !resolved.subcommand().contains("api");
    List<String> remoteHosts =
        fileAnalyzer
            .getView()
            .getWorkspace()
            .getRepository()
            .getConfigValue("remote", "origin", "url")
            .filter(_ -> usesRemote)
            .flatMap(HostEndpointResolver::findUrlHost)
            .map(host -> host.replaceFirst(".*@", ""))
            .stream()
            .toList();
    return selectFirst(hosts, listVariables(variable), remoteHosts, List.of(defaultHost)).stream()
        .map(host ->
            host.toLowerCase(Locale.ROOT).replaceFirst("^api\\.github\\.com$", "github.com"))
        .toList();
  }

  private static Optional<String> findUrlHost(String text) {
    Matcher url = URL_HOST.matcher(text);
    return url.matches()
        ? Optional.of(Objects.requireNonNullElse(url.group(1), url.group(2)))
        : Optional.empty();
  }

  private List<String> listKubernetesContexts() throws IOException {
    List<String> contexts = new ArrayList<>();
    for (String file :
        resolveConfigPath("KUBECONFIG", ".kube/config").toString().split(File.pathSeparator, -1)) {
      contexts.addAll(findInFile(Path.of(file), "current-context\"?:[ \\t]*[\"']?([^\\s\"']+)"));
    }
    return contexts.stream().limit(1).toList();
  }

  private List<String> listGoogleProjects() throws IOException {
    Path directory = resolveConfigPath("CLOUDSDK_CONFIG", ".config/gcloud");
    String configuration =
        selectFirst(
                listVariables("CLOUDSDK_ACTIVE_CONFIG_NAME"),
                findInFile(directory.resolve("active_config"), "([\\w-]+)"),
                List.of("default"))
            .getFirst();
    return findInFile(
        directory.resolve("configurations/config_" + configuration), "(?m)^project\\s*=\\s*(\\S+)");
  }

  private Path resolveConfigPath(String variable, String defaultPath) {
    return fileAnalyzer
        .getHostEnvironment()
        .home()
        .resolve(selectFirst(listVariables(variable), List.of(defaultPath)).getFirst());
  }

  private static List<String> findInFile(Path file, String regex) throws IOException {
    return !Files.isRegularFile(file)
        ? List.of()
        : Pattern.compile(regex)
            .matcher(Files.readString(file, StandardCharsets.ISO_8859_1))
            .results()
            .map(match -> match.group(1))
            .toList();
  }

  private List<String> listVariables(String... names) {
    return Stream.of(names)
        .map(name -> fileAnalyzer.getHostEnvironment().environment().getOrDefault(name, ""))
        .filter(value -> !value.isEmpty())
        .toList();
  }

  private List<String> listValues(String... options) {
    return resolved.arguments().values().stream()
        .filter(value -> List.of(options).contains(value.option()) && value.word().hasText())
        .map(value -> value.word().text())
        .toList();
  }

  /** Returns the first of {@code candidates} that is not empty. */
  @SafeVarargs
  private static List<String> selectFirst(List<String>... candidates) {
    for (List<String> candidate : candidates) {
      if (!candidate.isEmpty()) {
        return candidate;
      }
    }
    return List.of();
  }
}
