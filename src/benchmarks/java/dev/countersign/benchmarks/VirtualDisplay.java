package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A private Xvfb server whose framebuffer is read through a memory mapping. */
final class VirtualDisplay implements AutoCloseable {
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(10);

  /** A prime, so that the sampled pixels do not align in columns. */
  private static final int PIXEL_STRIDE = 101;

  /**
   * The fraction of pixels that may differ from the final frame, for example because of a caret.
   */
  private static final double PIXEL_TOLERANCE = 0.0005;

  private final Process server;
  private final String name;
  private final IntBuffer pixels;

  VirtualDisplay(BenchmarkEnvironment benchmarkEnvironment) throws IOException {
    server =
        benchmarkEnvironment
            .buildProcess(
                benchmarkEnvironment.getDirectory(),
                List.of(
                    "Xvfb",
                    "-displayfd",
                    "1",
                    "-noreset",
                    "-screen",
                    "0",
                    "1440x900x24",
                    "-fbdir",
                    "."))
            .start();
    name = ":" + requireNonNull(server.inputReader(UTF_8).readLine(), "Xvfb did not start");
    try (var file = FileChannel.open(benchmarkEnvironment.getDirectory().resolve("Xvfb_screen0"))) {
      pixels = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()).asIntBuffer();
    }
  }

  Process startProcess(ProcessBuilder builder) throws IOException {
    builder.environment().put("DISPLAY", name);
    return builder.start();
  }

  /**
   * Samples frames for {@code duration} and returns the milliseconds from {@code startNanos} to the
   * final frame.
   */
  double measurePaintMillis(long startNanos, Duration duration)
      throws InterruptedException, IOException {
    NavigableMap<Long, int[]> framesByTime = new TreeMap<>();
    while (System.nanoTime() - startNanos < duration.toNanos()) {
      framesByTime.put(System.nanoTime(), captureFrame());
      Thread.sleep(SAMPLE_INTERVAL);
    }
    int[] finalFrame = framesByTime.lastEntry().getValue();
    if (matchesFrame(framesByTime.firstEntry().getValue(), finalFrame)) {
      throw new IOException("no window appeared on display " + name + " within " + duration);
    }
    framesByTime.values().removeIf(frame -> !matchesFrame(frame, finalFrame));
    return (framesByTime.firstKey() - startNanos) / 1e6;
  }

  private static boolean matchesFrame(int[] frame, int[] finalFrame) {
    return IntStream.range(0, finalFrame.length)
            .filter(pixel -> frame[pixel] != finalFrame[pixel])
            .count()
        <= finalFrame.length * PIXEL_TOLERANCE;
  }

  private int[] captureFrame() {
    int[] frame = new int[pixels.limit() / PIXEL_STRIDE];
    Arrays.setAll(frame, pixel -> pixels.get(pixel * PIXEL_STRIDE));
    return frame;
  }

  @Override
  public void close() {
    server.destroy();
    server.onExit().join();
  }
}
