package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** List prices and token limits from {@code models.tsv}, whose header names its source and date. */
public final class ModelCatalog {
  /**
   * One model. A limit of zero is unknown.
   *
   * @param priceTiers prices by the smallest input token count to which they apply
   */
  public record Entry(
      int maxInputTokens, int maxOutputTokens, NavigableMap<Long, TokenPrices> priceTiers) {
    public TokenPrices selectPrices(long inputTokens) {
      return requireNonNull(priceTiers.floorEntry(inputTokens)).getValue();
    }
  }

  private static final Map<String, String> PROVIDERS_BY_DOMAIN =
      Map.of(
          "azure.com", "azure",
          "openrouter.ai", "openrouter",
          "groq.com", "groq");

  /** A reseller or gateway is assumed to charge the list price of these model vendors. */
  private static final List<String> VENDORS =
      List.of("openai", "anthropic", "gemini", "deepseek", "mistral", "xai");

  private static final String TABLE = readTable();
  private static final double USD_PER_EUR =
      Double.parseDouble(findRows("usd_per_eur\t").getFirst()[1]);

  private ModelCatalog() {}

  /** Prefers the price list of the provider at {@code host} to that of the model's vendor. */
  public static Optional<Entry> findEntry(@Nullable String host, String model) {
    String hostSuffix = "." + String.valueOf(host).toLowerCase(Locale.ROOT);
    // OpenRouter writes anthropic/claude-opus-5.6 for claude-opus-5-6; Gemini allows models/NAME.
    String baseName = model.replaceFirst("^(openai|anthropic|google|x-ai|models)/", "");
    String vendorName = baseName.startsWith("claude") ? baseName.replace('.', '-') : baseName;
    return Stream.concat(
            PROVIDERS_BY_DOMAIN.entrySet().stream()
                .filter(domain -> hostSuffix.endsWith("." + domain.getKey()))
                .map(domain -> domain.getValue() + "\t" + model + "\t"),
            VENDORS.stream().map(vendor -> vendor + "\t" + vendorName + "\t"))
        .map(ModelCatalog::findRows)
        .filter(rows -> !rows.isEmpty())
        .findFirst()
        .map(ModelCatalog::parseEntry);
  }

  /** Whether the table states that {@code model} does not accept images. */
  static boolean isTextOnly(String model) {
    return TABLE.contains("\ntext_only\t" + model.substring(model.lastIndexOf('/') + 1) + "\n");
  }

  /** Converts at the exchange rate in the table's header. */
  public static double convertToEuros(double usd) {
    return usd / USD_PER_EUR;
  }

  private static Entry parseEntry(List<String[]> rows) {
    NavigableMap<Long, TokenPrices> tiers = new TreeMap<>();
    for (String[] row : rows) {
      double[] euros =
          Arrays.stream(row, 5, row.length)
              .mapToDouble(usd -> convertToEuros(Double.parseDouble(usd)))
              .toArray();
      tiers.put(
          Long.valueOf(row[4]), new TokenPrices(euros[0], euros[1], euros[2], euros[3], euros[4]));
    }
    String[] first = rows.getFirst();
    return new Entry(Integer.parseInt(first[2]), Integer.parseInt(first[3]), tiers);
  }

  /** Returns the consecutive rows that start with {@code prefix}, without parsing the others. */
  private static List<String[]> findRows(String prefix) {
    int start = TABLE.indexOf("\n" + prefix);
    return start < 0
        ? List.of()
        : TABLE
            .substring(start + 1)
            .lines()
            .takeWhile(line -> line.startsWith(prefix))
            .map(line -> line.split("\t"))
            .toList();
  }

  private static String readTable() {
    try (InputStream table = requireNonNull(ModelCatalog.class.getResourceAsStream("models.tsv"))) {
      return new String(table.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
