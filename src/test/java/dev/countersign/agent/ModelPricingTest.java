package dev.countersign.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.countersign.action.TaskHaltedException;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelCatalog;
import dev.countersign.policy.Budget;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The host names are only looked up in the catalog, never contacted. */
class ModelPricingTest {
  private static final ChatResponse.Usage CACHED_USAGE =
      new ChatResponse.Usage(3_000_000, 1_000_000, 1_000_000, 1_000_000, 0, OptionalDouble.of(7));

  private static ModelPricing resolvePricing(
      String model, String host, Map<String, Budget.ModelPrice> prices)
      throws InterruptedException {
    return ModelPricing.resolvePricing(
        model,
        Optional.of(host).filter(name -> !name.isEmpty()),
        new Budget(List.of(new Budget.DailyCap(5, false, false)), prices),
        (_, _) -> Optional.empty());
  }

  @ParameterizedTest
  @CsvSource({
    "claude-haiku-5-5, api.anthropic.com, 100000, 0.01",
    "claude-haiku-5-5, api.anthropic.com, 200000, 0.1",
    "anthropic/claude-opus-5.6, openrouter.ai, 1000000, 4",
    "gpt-6.2-sol, example.openai.azure.com, 100000, 0.2",
    "gpt-6.2-sol, '', 100000, 0"
  })
  void pricesACloudModelFromTheCatalogByTier(
      String model, String host, long inputTokens, double expectedUsd) throws Exception {
    assertThat(
            resolvePricing(model, host, Map.of())
                .computeCost(new ChatResponse.Usage(inputTokens, 0)))
        .isCloseTo(ModelCatalog.convertToEuros(expectedUsd), within(1e-9));
  }

  @Test
  void haltsForACloudModelThatIsNotInTheCatalog() {
    assertThatThrownBy(() -> resolvePricing("gpt-6.2", "example.com", Map.of()))
        .isInstanceOf(TaskHaltedException.class);
  }

  @ParameterizedTest
  @CsvSource({"m, 43.5", "claude-opus-5-6, 43"})
  void derivesCachePricesFromAConfiguredInputPrice(String model, double expectedEuros)
      throws Exception {
    assertThat(
            resolvePricing(model, "", Map.of(model, new Budget.ModelPrice(10, 20)))
                .computeCost(CACHED_USAGE))
        .isCloseTo(expectedEuros, within(1e-9));
  }

  @Test
  void prefersAReportedChargeToTheCatalog() throws Exception {
    assertThat(
            resolvePricing("openai/gpt-6.2-sol", "openrouter.ai", Map.of())
                .computeCost(CACHED_USAGE))
        .isEqualTo(ModelCatalog.convertToEuros(7));
  }
}
