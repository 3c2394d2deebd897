package dev.countersign.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ResourceMonitorTest {
  private static final String MEMORY_INFO = "MemTotal:        8000000 kB\nMemFree:  100 kB\n";

  @Test
  void theMemoryLimitStaysBelowTheMachinesMemory() {
    assertThat(ResourceMonitor.computeMemoryLimit(16L << 30, MEMORY_INFO))
        .isEqualTo(6_800_000L * 1024);
    assertThat(ResourceMonitor.computeMemoryLimit(1L << 30, MEMORY_INFO)).isEqualTo(1L << 30);
    assertThat(ResourceMonitor.computeMemoryLimit(16L << 30, "")).isEqualTo(16L << 30);
  }
}
