package dev.countersign.agent;

import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelCatalog;
import dev.countersign.model.TokenPrices;
import dev.countersign.policy.Budget;
import dev.countersign.policy.RuleFiles;
import java.util.Optional;

/**
 * Converts the token counts of one model to euros.
 *
 * @param configuredPrice the developer's price, which overrides the catalog and reported charges
 */
public record ModelPricing(
    Optional<Budget.ModelPrice> configuredPrice, Optional<ModelCatalog.Entry> catalogEntry) {
  /** Cache prices relative to the input price, for a model that is not in the catalog. */
  private static final TokenPrices DEFAULT_RATIOS = new TokenPrices(1, 0, 0.1, 1.25, 2);

  /**
   * Uses {@code budget.prices}, then a price that the developer entered, then the catalog. A local
   * model is free unless {@code budget.prices} lists it.
   *
   * @param cloudHost the host that runs the model; empty for a local or private one
   * @throws TaskHaltedException if a cap is set and a cloud model has no price
   */
  public static ModelPricing resolvePricing(
      String model, Optional<String> cloudHost, Budget budget, Agent.PriceProvider enteredPrices)
      throws InterruptedException {
    Optional<Budget.ModelPrice> price = Optional.ofNullable(budget.prices().get(model));
    Optional<ModelCatalog.Entry> entry = ModelCatalog.findEntry(cloudHost.orElse(null), model);
    if (price.isPresent()) {
      return new ModelPricing(price, entry);
    }
    if (cloudHost.isEmpty()) {
      return new ModelPricing(Optional.empty(), Optional.empty());
    }
    boolean isRequired = entry.isEmpty() && !budget.caps().isEmpty();
    price = enteredPrices.findPrice(model, isRequired);
    if (price.isEmpty() && isRequired) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "A daily cap is set and %s has no price. Add one under budget.prices in %s."
              .formatted(model, RuleFiles.CONSTRAINTS));
    }
    return new ModelPricing(price, entry);
  }

  public double computeCost(ChatResponse.Usage usage) {
    return configuredPrice.isEmpty() && usage.costUsd().isPresent()
        ? ModelCatalog.convertToEuros(usage.costUsd().getAsDouble())
        : selectPrices(usage.input()).computeCost(usage);
  }

  /** Returns the prices for a request of {@code inputTokens}; long requests may cost more. */
  public TokenPrices selectPrices(long inputTokens) {
    Optional<TokenPrices> listPrices = catalogEntry.map(entry -> entry.selectPrices(inputTokens));
    if (configuredPrice.isEmpty()) {
      return listPrices.orElse(new TokenPrices(0, 0, 0, 0, 0));
    }
    Budget.ModelPrice price = configuredPrice.get();
    TokenPrices ratios = listPrices.filter(prices -> prices.input() > 0).orElse(DEFAULT_RATIOS);
    double scale = price.input() / ratios.input();
    double cacheWrite = price.cacheWrite().orElse(ratios.cacheWrite() * scale);
    return new TokenPrices(
        price.input(),
        price.output(),
        price.cacheRead().orElse(ratios.cacheRead() * scale),
        cacheWrite,
        Math.max(cacheWrite, ratios.longCacheWrite() * scale));
  }
}
