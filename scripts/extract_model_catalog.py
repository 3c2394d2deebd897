"""Prints models.tsv from the price table in a LiteLLM wheel. See "Price table" in docs/models.md."""

import argparse
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

TABLE_PATH = "litellm/model_prices_and_context_window_backup.json"
PROVIDERS = ("anthropic", "azure", "deepseek", "gemini", "groq", "mistral", "openai", "openrouter", "xai")
PRICE_FIELDS = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
    "cache_creation_input_token_cost_above_12hr",
)


def format_rows(provider: str, model: str, entry: dict[str, Any]) -> Iterator[str]:
    """Yields one row per price tier. A missing cache price becomes the input price."""
    thresholds = sorted(int(match[1]) for field in entry if (match := re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", field)))
    limits = [int(entry.get(field) or 0) for field in ("max_input_tokens", "max_output_tokens")]
    for threshold in [0, *thresholds]:
        suffix = f"_above_{threshold}k_tokens" if threshold else ""
        input_price, output_price, cache_read, *cache_writes = (entry.get(field + suffix, entry.get(field)) or 0 for field in PRICE_FIELDS)
        cache_write = max(cache_writes[0], input_price)
        prices = (input_price, output_price, cache_read or input_price, cache_write, max(cache_write, *cache_writes))
        min_input_tokens = threshold * 1000 + 1 if threshold else 0
        yield "\t".join([provider, model, *map(str, [*limits, min_input_tokens]), *(f"{price * 1e6:.6g}" for price in prices)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("usd_per_eur", type=float, help="the European Central Bank's reference rate")
    parser.add_argument("rate_date", type=date.fromisoformat, help="the date of that rate")
    arguments = parser.parse_args()
    today = date.today().isoformat()
    with zipfile.ZipFile(arguments.wheel) as wheel:
        table = json.loads(wheel.read(TABLE_PATH))
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    for key, entry in table.items():
        provider = entry.get("litellm_provider")
        if provider not in PROVIDERS or entry.get("mode") not in ("chat", "responses"):
            continue
        for change in sorted(entry.get("scheduled_pricing", []), key=lambda change: change["effective_at"]):
            if change["effective_at"][:10] <= today:
                entry = entry | change
        model = key.removeprefix(provider + "/")
        # Azure's regional keys are not model names. A price of zero may mean "unknown".
        if entry.get("input_cost_per_token") and entry.get("output_cost_per_token") and not (provider == "azure" and "/" in model):
            entries[provider, model] = entry
    print(f"# Extracted on {today} by scripts/extract_model_catalog.py from {TABLE_PATH}")
    print(f"# in LiteLLM {arguments.wheel.name.split('-')[1]} (MIT License, Copyright (c) 2023 Berri AI).")
    print(f"# The exchange rate is the European Central Bank's reference rate of {arguments.rate_date}.")
    print(f"usd_per_eur\t{arguments.usd_per_eur}")
    # A missing flag means "unknown".
    for model in sorted({model for (_, model), entry in entries.items() if entry.get("supports_vision") is False and "/" not in model}):
        print(f"text_only\t{model}")
    print("# Prices are USD per million tokens, for requests of at least min_input tokens. A limit of 0 is unknown.")
    print("# provider\tmodel\tmax_input\tmax_output\tmin_input\tinput\toutput\tcache_read\tcache_write\tlong_cache_write")
    for (provider, model), entry in sorted(entries.items()):
        print(*format_rows(provider, model, entry), sep="\n")


if __name__ == "__main__":
    main()
