package dev.countersign.app.session;

import dev.countersign.app.session.AgentSession.PricePrompt;
import dev.countersign.policy.Budget;
import dev.countersign.store.PreferenceStore;
import java.util.Optional;

/** Stores the model prices that the user enters. */
final class ModelPriceResolver {
  private final PreferenceStore preferences;
  private PricePrompt pricePrompt = _ -> Optional.empty();

  ModelPriceResolver(PreferenceStore preferences) {
    this.preferences = preferences;
  }

  void setPricePrompt(PricePrompt prompt) {
    pricePrompt = prompt;
  }

  /** Returns the stored price, or prompts for one and stores it. */
  Optional<Budget.ModelPrice> resolvePrice(String model, boolean isRequired)
      throws InterruptedException {
    String preferenceKey = "price " + model;
    Optional<Budget.ModelPrice> price =
        preferences
            .get(preferenceKey)
            .map(stored -> stored.split(" "))
            .map(parts ->
                new Budget.ModelPrice(Double.parseDouble(parts[0]), Double.parseDouble(parts[1])));
    if (price.isEmpty() && isRequired) {
      price = pricePrompt.requestPrice(model);
      price.ifPresent(enteredPrice ->
          preferences.put(preferenceKey, enteredPrice.input() + " " + enteredPrice.output()));
    }
    return price;
  }
}
