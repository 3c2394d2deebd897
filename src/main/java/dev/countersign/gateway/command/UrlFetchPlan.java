package dev.countersign.gateway.command;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.Effect;
import dev.countersign.action.TaskEvent;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.sandbox.CommandWatchdog;
import java.io.IOException;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jsoup.Jsoup;

/** Fetches a URL. Each redirect is authorized separately, and no cookie or credential is sent. */
public record UrlFetchPlan(SandboxResourceAuthorizer resourceAuthorizer, String url, String reason)
    implements ExecutionPlan {
  private static final int MAX_REDIRECTS = 5;
  private static final int MAX_BYTES = 2 * 1024 * 1024;
  private static final int MAX_CHARACTERS = 24_000;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @Override
  public ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    var connectionAuthorizer =
        resourceAuthorizer.createConnectionAuthorizer(
            null,
            reason,
            new CommandWatchdog(TIMEOUT, outputListener),
            List.of(EffectAnalysis.parseDestination(url)));
    List<HttpClient> clients = new ArrayList<>();
    try {
      String address = url;
      for (int redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
        URI uri = URI.create(address);
        NetworkSettings network =
            NetworkSettings.of(resourceAuthorizer.getHost().environment(), uri);
        Effect.NetworkEffect destination = EffectAnalysis.parseDestination(address);
        // The client's own lookup returns the JVM's cached addresses, which were just authorized.
        if (network.proxy().isPresent()
            ? !connectionAuthorizer.authorizeProxiedConnection(destination)
            : connectionAuthorizer.resolveAddresses(destination).isEmpty()) {
          return ToolResult.ofRefusal(String.join("\n", connectionAuthorizer.getRefusals()));
        }
        clients.add(network.createClientBuilder().version(HttpClient.Version.HTTP_1_1).build());
        HttpResponse<String> response =
            clients
                .getLast()
                .sendAsync(
                    network.createRequestBuilder(uri).build(),
                    HttpResponse.BodyHandlers.limiting(
                        HttpResponse.BodyHandlers.ofString(), MAX_BYTES))
                .get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        Optional<String> location = response.headers().firstValue("Location");
        if (response.statusCode() / 100 != 3 || location.isEmpty()) {
          return buildToolResult(response);
        }
        address = response.uri().resolve(location.get()).toString();
      }
      return ToolResult.ofFailure("The address redirects more than " + MAX_REDIRECTS + " times.");
    } catch (UnknownHostException
        | ExecutionException
        | TimeoutException
        | IllegalArgumentException e) {
      return ToolResult.ofFailure(
          "Cannot fetch " + url + ": " + requireNonNullElse(e.getCause(), e));
    } finally {
      clients.forEach(HttpClient::shutdownNow);
    }
  }

  private static ToolResult buildToolResult(HttpResponse<String> response) {
    boolean html = response.headers().firstValue("Content-Type").orElse("").contains("html");
    String text =
        html
            ? Jsoup.parse(response.body()).wholeText().replaceAll("\\n\\s*\\n", "\n").strip()
            : response.body();
    String status = "HTTP " + response.statusCode();
    return new ToolResult(
        response.statusCode() < 400 ? TaskEvent.Status.DONE : TaskEvent.Status.FAILED,
        status
            + "\n"
            + (text.length() > MAX_CHARACTERS
                ? text.substring(0, MAX_CHARACTERS) + "\n[the rest is left out]"
                : text),
        status);
  }
}
