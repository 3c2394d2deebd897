package dev.countersign.secrets;

/** The range of a secret in a text; {@code end} is exclusive. */
record SecretSpan(int start, int end) {
  String extractValue(String text) {
    return text.substring(start, end);
  }
}
