package dev.countersign.model;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failed model request. The message includes the remedy. */
public final class ModelException extends Exception {
  private static final long serialVersionUID = 1L;

  /** The failure category. */
  public enum Kind {
    /** The server rejected the request, and a retry would fail too. */
    REJECTED,
    /** The model or a content filter refused to answer. */
    REFUSED,
    /** The prompt does not fit the model's context. */
    TOO_LONG,
    /** The model or its server does not support tools. */
    NO_TOOLS,
    /** The server is overloaded or rate limited. */
    BUSY,
    /** The server failed with an error that may be transient. */
    SERVER_ERROR,
    /** The response was truncated, malformed or abandoned by the server. */
    BROKEN,
    /** The server sent no output within the timeout. */
    TIMED_OUT
  }

  /** What the provider may have charged for the failed request. */
  public enum Billing {
    /** Generation did not start. */
    NONE,
    /** Generation may have started; {@link #getUsage} is absent or a lower bound. */
    PARTIAL,
    /** Generation ended, and {@link #getUsage} is final. */
    COMPLETE
  }

  private final Kind kind;
  private final Duration retryAfter;
  private final int httpStatus;
  private final String errorBody;
  private Billing billing = Billing.NONE;
  private transient ChatResponse.@Nullable Usage usage;

  ModelException(Kind kind, String message, Duration retryAfter, int httpStatus, String errorBody) {
    super(message);
    this.kind = kind;
    this.retryAfter = retryAfter;
    this.httpStatus = httpStatus;
    this.errorBody = errorBody;
  }

  public ModelException(Kind kind, String message, Duration retryAfter) {
    this(kind, message, retryAfter, 0, "");
  }

  public ModelException(Kind kind, String message) {
    this(kind, message, Duration.ZERO);
  }

  public Kind getKind() {
    return kind;
  }

  /** Returns the retry delay that the server requested, or zero. */
  public Duration getRetryAfter() {
    return retryAfter;
  }

  public Billing getBilling() {
    return billing;
  }

  public Optional<ChatResponse.Usage> getUsage() {
    return Optional.ofNullable(usage);
  }

  /** Zero if the failure is not an error response or an error event. */
  int getHttpStatus() {
    return httpStatus;
  }

  /** The error as the server sent it; empty if it sent none. */
  String getErrorBody() {
    return errorBody;
  }

  ModelException withBilling(Billing newBilling, Optional<ChatResponse.Usage> reportedUsage) {
    billing = newBilling;
    usage = reportedUsage.orElse(null);
    return this;
  }
}
