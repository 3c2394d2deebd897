package dev.countersign.platform;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PortablePathsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "AGENTS.md.",
        ".git.",
        "...",
        "nul",
        "NUL.txt",
        "com1",
        "CONOUT$",
        "aux .c",
        "src./a"
      })
  void detectsAmbiguousWindowsNames(String name) {
    assertThat(PortablePaths.isAmbiguousOnWindows(name)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".",
        "..",
        ".git",
        "a.txt",
        "null",
        "console.js",
        "com10",
        "notes~",
        "../img~1.png"
      })
  void acceptsUnambiguousWindowsNames(String name) {
    assertThat(PortablePaths.isAmbiguousOnWindows(name)).isFalse();
  }
}
