package dev.countersign.model;

import dev.countersign.model.ModelException.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.commons.lang3.time.DurationFormatUtils;

/**
 * An HTTP response that is read within {@link StreamLimits}. The JDK's own body stream has no read
 * timeout. Stall notices are emitted on the reading thread, and an interrupt ends any wait.
 */
final class ResponseStream extends InputStream {
  /** A limit was exceeded. */
  static final class LimitException extends IOException {
    private static final long serialVersionUID = 1L;

    final Kind kind;

    LimitException(Kind kind, String message) {
      super(message);
      this.kind = kind;
    }
  }

  private sealed interface Signal {}

  private record Head(HttpResponse.ResponseInfo info) implements Signal {}

  private record Chunk(ByteBuffer bytes) implements Signal {}

  private record Failure(IOException cause) implements Signal {}

  private record End() implements Signal {}

  private static final Duration DRAIN_TIMEOUT = Duration.ofMillis(100);

  private final BlockingQueue<Signal> signals = new LinkedBlockingQueue<>();
  private final String authority;
  private final StreamLimits limits;
  private final Consumer<String> noticeListener;
  private final CompletableFuture<HttpResponse<Void>> exchange;
  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private long lastOutputNanos = System.nanoTime();
  private boolean outputStarted;
  private boolean stallReported;
  private boolean ended;

  @SuppressWarnings("FutureReturnValueIgnored") // The callback only forwards a failure.
  ResponseStream(
      HttpClient client,
      HttpRequest request,
      StreamLimits limits,
      Consumer<String> noticeListener) {
    this.authority = request.uri().getAuthority();
    this.limits = limits;
    this.noticeListener = noticeListener;
    this.exchange =
        client.sendAsync(
            request,
            info -> {
              signals.add(new Head(info));
              return HttpResponse.BodySubscribers.fromSubscriber(new ChunkSubscriber());
            });
    exchange.whenComplete((response, failure) -> {
      if (failure != null) {
        addFailure(failure);
      } else if (response.statusCode() == HttpURLConnection.HTTP_PROXY_AUTH) {
        // For a refused tunnel, the JDK completes the exchange without calling the body handler.
        addFailure(
            new LimitException(
                Kind.REJECTED, "The proxy answered 407." + ErrorClassifier.PROXY_ADVICE));
      }
    });
  }

  /** Waits for the status and the headers. Must be called once, before any read. */
  HttpResponse.ResponseInfo awaitHead() throws IOException {
    if (awaitSignal() instanceof Head(HttpResponse.ResponseInfo info)) {
      return info;
    }
    throw new IOException("the response has no HTTP status");
  }

  /** Restarts the output timeout. The caller distinguishes output from keep-alives. */
  void markOutput() {
    lastOutputNanos = System.nanoTime();
    outputStarted = true;
    stallReported = false;
  }

  /** Waits briefly for the end of the body, so that the connection can be reused. */
  void drain() throws InterruptedException {
    long deadline = System.nanoTime() + DRAIN_TIMEOUT.toNanos();
    while (!ended && deadline - System.nanoTime() > 0) {
      ended = signals.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS) instanceof End;
    }
  }

  @Override
  public int read() throws IOException {
    return fillBuffer() ? Byte.toUnsignedInt(buffer.get()) : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (length > 0 && !fillBuffer()) {
      return -1;
    }
    int count = Math.min(length, buffer.remaining());
    buffer.get(target, offset, count);
    return count;
  }

  /** Closes the connection unless the body ended, which makes the server stop generating. */
  @Override
  public void close() {
    if (!ended) {
      exchange.cancel(true);
    }
  }

  private boolean fillBuffer() throws IOException {
    while (!ended && !buffer.hasRemaining()) {
      if (awaitSignal() instanceof Chunk(ByteBuffer bytes)) {
        buffer = bytes;
      } else {
        ended = true;
      }
    }
    return buffer.hasRemaining();
  }

  private Signal awaitSignal() throws IOException {
    long startNanos = System.nanoTime();
    while (true) {
      long now = System.nanoTime();
      long untilOutputTimeout = limits.outputTimeout().toNanos() - (now - lastOutputNanos);
      long untilIdleTimeout =
          outputStarted ? limits.idleTimeout().toNanos() - (now - startNanos) : Long.MAX_VALUE;
      long untilNotice =
          stallReported ? Long.MAX_VALUE : limits.noticeDelay().toNanos() - (now - lastOutputNanos);
      if (untilOutputTimeout <= 0 || untilIdleTimeout <= 0) {
        throw new LimitException(
            Kind.TIMED_OUT,
            "The request to %s timed out after %s without output."
                .formatted(
                    authority,
                    formatDuration(
                        untilIdleTimeout <= 0 ? limits.idleTimeout() : limits.outputTimeout())));
      }
      if (untilNotice <= 0) {
        reportStall();
        continue;
      }
      try {
        Signal signal =
            signals.poll(
                Math.min(untilNotice, Math.min(untilOutputTimeout, untilIdleTimeout)),
                TimeUnit.NANOSECONDS);
        if (signal instanceof Failure(IOException cause)) {
          throw cause;
        }
        if (signal != null) {
          return signal;
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }

  private void reportStall() {
    stallReported = true;
    noticeListener.accept(
        "%s has sent no output for %s. %s Stop the task to cancel the request; its timeout is %s."
            .formatted(
                authority,
                formatDuration(limits.noticeDelay()),
                outputStarted
                    ? "The model may be reasoning, or the stream has stalled."
                    : "It may be loading the model or processing the prompt.",
                formatDuration(outputStarted ? limits.idleTimeout() : limits.outputTimeout())));
  }

  private static String formatDuration(Duration duration) {
    return DurationFormatUtils.formatDurationWords(duration.toMillis(), true, true);
  }

  private void addFailure(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    signals.add(new Failure(cause instanceof IOException io ? io : new IOException(cause)));
  }

  /** Queues the body. {@link StreamLimits#maxBytes} bounds the queue. */
  private final class ChunkSubscriber implements Flow.Subscriber<List<ByteBuffer>> {
    private long byteCount;

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> chunks) {
      for (ByteBuffer chunk : chunks) {
        if (byteCount > limits.maxBytes()) {
          return;
        }
        byteCount += chunk.remaining();
        if (byteCount <= limits.maxBytes()) {
          signals.add(new Chunk(chunk));
        } else {
          addFailure(
              new LimitException(
                  Kind.REJECTED,
                  "The reply from %s exceeds the size limit of %d MiB and was discarded."
                      .formatted(authority, limits.maxBytes() / (1024 * 1024))));
        }
      }
    }

    @Override
    public void onError(Throwable failure) {
      addFailure(failure);
    }

    @Override
    public void onComplete() {
      signals.add(new End());
    }
  }
}
