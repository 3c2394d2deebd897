package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The peak usage of a process tree, in the units of the command limits. */
record ProcessTreeUsage(long memoryMegabytes, int processCount, long writtenMegabytes) {
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(50);
  private static final Pattern RESIDENT_KILOBYTES = Pattern.compile("Rss(?:Anon|Shmem):\\s+(\\d+)");
  private static final Pattern WRITTEN_BYTES = Pattern.compile("(?m)^write_bytes: (\\d+)");

  /** Samples {@code process} until it exits. */
  static ProcessTreeUsage sampleUntilExit(Process process) throws InterruptedException {
    // The kernel adds a child's counters to those of the parent that waits for it.
    long initialBytes = sumFields(ProcessHandle.current(), "io", WRITTEN_BYTES);
    long peakKilobytes = 0;
    int peakCount = 0;
    do {
      List<ProcessHandle> tree =
          Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
      peakCount = Math.max(peakCount, tree.size());
      peakKilobytes =
          Math.max(
              peakKilobytes,
              tree.stream()
                  .mapToLong(member -> sumFields(member, "status", RESIDENT_KILOBYTES))
                  .sum());
    } while (!process.waitFor(SAMPLE_INTERVAL));
    return new ProcessTreeUsage(
        Math.ceilDiv(peakKilobytes, 1024),
        peakCount,
        Math.ceilDiv(
            sumFields(ProcessHandle.current(), "io", WRITTEN_BYTES) - initialBytes, 1024 * 1024));
  }

  /** Returns 0 if the process has exited. */
  private static long sumFields(ProcessHandle process, String fileName, Pattern field) {
    try {
      return field
          .matcher(Files.readString(Path.of("/proc/" + process.pid(), fileName), ISO_8859_1))
          .results()
          .mapToLong(match -> Long.parseLong(match.group(1)))
          .sum();
    } catch (IOException _) {
      return 0;
    }
  }
}
