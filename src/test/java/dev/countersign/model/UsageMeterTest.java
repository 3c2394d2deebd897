package dev.countersign.model;

import static dev.countersign.model.ClientFixture.parseJson;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageMeterTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          OPENAI_CHAT        | 100 | 5  | 60  | 0  | 0  | {'prompt_tokens':100,'completion_tokens':5,'prompt_tokens_details':{'cached_tokens':60}}
          OPENAI_CHAT        | 100 | 5  | 60  | 0  | 0  | {'prompt_tokens':100,'completion_tokens':5,'prompt_cache_hit_tokens':60}
          OPENAI_CHAT        | 100 | 50 | 0   | 0  | 0  | {'prompt_tokens':100,'completion_tokens':5,'total_tokens':150}
          OPENAI_RESPONSES   | 100 | 5  | 100 | 0  | 0  | {'input_tokens':100,'output_tokens':5,'input_tokens_details':{'cached_tokens':900,'cache_write_tokens':9}}
          ANTHROPIC_MESSAGES | 100 | 5  | 60  | 30 | 20 | {'input_tokens':10,'output_tokens':5,'cache_read_input_tokens':60,'cache_creation_input_tokens':30,'cache_creation':{'ephemeral_1h_input_tokens':20}}
          """)
  void normalizesEachProtocolsCounts(
      Protocol protocol,
      long input,
      long output,
      long cacheRead,
      long cacheWrite,
      long longCacheWrite,
      String usage)
      throws Exception {
    var meter = new UsageMeter(protocol);
    meter.accept(parseJson("{'usage':" + usage + "}"));
    assertThat(meter.getUsage())
        .contains(
            new ChatResponse.Usage(
                input, output, cacheRead, cacheWrite, longCacheWrite, OptionalDouble.empty()));
  }

  @Test
  void addsTheUpstreamChargeForTheUsersOwnKey() throws Exception {
    var meter = new UsageMeter(Protocol.OPENAI_CHAT);
    meter.accept(
        parseJson(
            "{'usage':{'prompt_tokens':1,'cost':0.25,'is_byok':true,'cost_details':{'upstream_inference_cost':5}}}"));
    assertThat(meter.getUsage().orElseThrow().costUsd()).hasValue(5.25);
  }
}
