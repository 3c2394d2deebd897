package dev.countersign.gateway.host;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.sandbox.ShimChannel;
import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ShimCallValidatorTest {
  @Test
  void callIsRefusedIfTheShimCannotListItsVariables() {
    // The shim's response is empty output and exit code 1.
    var channel =
        new ShimChannel(
            new ByteArrayInputStream(new byte[] {0, '1', 0}), OutputStream.nullOutputStream());
    var validator =
        new ShimCallValidator(
            null, channel, new ShimChannel.Call("gh", "/", List.of("pr", "list")));
    assertThatThrownBy(() -> validator.requireForwardedVariables(List.of(), Map.of()))
        .isInstanceOf(InvalidProposalException.class)
        .hasMessageContaining("its variables cannot be read");
  }
}
