package dev.countersign.model;

/** A wire protocol for chat requests. Stored conversations refer to these constants by name. */
public enum Protocol {
  OLLAMA_CHAT,
  OPENAI_CHAT,
  OPENAI_RESPONSES,
  ANTHROPIC_MESSAGES
}
