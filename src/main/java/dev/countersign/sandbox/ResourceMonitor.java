package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;

/**
 * Enforces {@link CommandLimits} on one process tree by sampling. Unlike a cgroup this needs no
 * privilege, and unlike a resource limit it covers the whole tree and not reserved address space.
 */
public final class ResourceMonitor {
  private static final long MEGABYTE = 1024 * 1024;

  /** The free space that remains for the history and the stage. */
  private static final long RESERVED_BYTES = 1024 * MEGABYTE;

  private static final long MIN_INTERVAL_NANOS = Duration.ofMillis(50).toNanos();

  /** The ratio of the interval between two samples to the duration of one. */
  private static final int INTERVAL_FACTOR = 50;

  private static final long MAX_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();
  private static final double MAX_MEMORY_SHARE = 0.85;
  private static final String MEMORY_INFO = readKernelFile(Path.of("/proc/meminfo")).orElse("");
  private static final Pattern TOTAL_MEMORY = Pattern.compile("MemTotal:\\s+(\\d+) kB");
  private static final Pattern RESIDENT_MEMORY = Pattern.compile("Rss(?:Anon|Shmem):\\s+(\\d+) kB");
  private static final Pattern PROPORTIONAL_MEMORY =
      Pattern.compile("Pss_(?:Anon|Shmem):\\s+(\\d+) kB");

  /** A limit that was exceeded. {@code limitName} is its key under {@code limits}. */
  record Violation(String limitName, String detail) {
    static final String DISK = "command_disk_mb";
  }

  private final CommandLimits limits;
  private final long maxMemoryBytes;
  private final ProcessSpec.Storage storage;
  private final File dataDirectory;
  private final long initialFreeBytes;
  private final RecentWrites writes = new RecentWrites(FileTime.from(Instant.now()));
  private long nextSampleNanos = System.nanoTime() + MIN_INTERVAL_NANOS;
  private long nextDiskScanNanos = System.nanoTime();
  private long writtenBytes;
  private long tmpfsBytes;
  private volatile @Nullable Violation violation;

  /** Must be created before the process starts. */
  ResourceMonitor(CommandLimits limits, ProcessSpec.Storage storage, Path dataDirectory) {
    this.limits = limits;
    this.maxMemoryBytes = computeMemoryLimit(limits.memoryBytes(), MEMORY_INFO);
    this.storage = storage;
    this.dataDirectory = dataDirectory.toFile();
    this.initialFreeBytes = this.dataDirectory.getUsableSpace();
  }

  /** A limit above the machine's memory would never be reached before the system runs out. */
  static long computeMemoryLimit(long configuredBytes, String memoryInfo) {
    long totalBytes = sumFields(memoryInfo, TOTAL_MEMORY) * 1024;
    return totalBytes == 0
        ? configuredBytes
        : Math.min(configuredBytes, (long) (totalBytes * MAX_MEMORY_SHARE));
  }

  /** Returns the keys under {@code limits} that this operating system can enforce. */
  public static List<String> listEnforcedLimits() {
    return SystemUtils.IS_OS_LINUX
        ? List.of("command_memory_mb", Violation.DISK, "command_processes")
        : List.of(Violation.DISK, "command_processes");
  }

  /** Tests whether the running tree of {@code root}, whose mounts are set up, exceeds a limit. */
  synchronized boolean exceedsLimit(ProcessHandle root) throws IOException {
    long startNanos = System.nanoTime();
    if (violation == null && startNanos - nextSampleNanos >= 0) {
      sampleProcesses(root.descendants().toList());
      long interval = (System.nanoTime() - startNanos) * INTERVAL_FACTOR;
      nextSampleNanos = startNanos + Math.clamp(interval, MIN_INTERVAL_NANOS, MAX_INTERVAL_NANOS);
    }
    if (violation == null) {
      sampleDisk(startNanos - nextDiskScanNanos >= 0);
    }
    return violation != null;
  }

  private void sampleProcesses(List<ProcessHandle> processes) {
    if (processes.size() > limits.processCount()) {
      violation =
          new Violation(
              "command_processes",
              "processes=%d, maximum=%d".formatted(processes.size(), limits.processCount()));
      return;
    }
    if (processes.isEmpty()) {
      return;
    }
    tmpfsBytes = 0;
    for (Path directory : storage.tmpfsDirectories()) {
      var mount = new File("/proc/" + processes.getLast().pid() + "/root" + directory);
      // Both are 0 once the process has exited, so the free space is read first.
      long freeBytes = mount.getFreeSpace();
      tmpfsBytes += Math.max(0, mount.getTotalSpace() - freeBytes);
    }
    // Resident sizes are cheap to read, but count the pages that forked processes share repeatedly.
    if (tmpfsBytes + sumMemory(processes, "status", RESIDENT_MEMORY) > maxMemoryBytes) {
      long usedBytes = tmpfsBytes + sumMemory(processes, "smaps_rollup", PROPORTIONAL_MEMORY);
      if (usedBytes > maxMemoryBytes) {
        violation = new Violation("command_memory_mb", formatUsage(usedBytes, maxMemoryBytes));
      }
    }
  }

  private static long sumMemory(List<ProcessHandle> processes, String fileName, Pattern field) {
    long kilobytes = 0;
    for (ProcessHandle process : processes) {
      kilobytes +=
          readProcessFile(process, fileName)
              .map(text -> sumFields(text, field))
              .or(() ->
                  readProcessFile(process, "status").map(text -> sumFields(text, RESIDENT_MEMORY)))
              .orElse(0L);
    }
    return kilobytes * 1024;
  }

  private static long sumFields(String text, Pattern field) {
    return field.matcher(text).results().mapToLong(match -> Long.parseLong(match.group(1))).sum();
  }

  /** Returns empty if the process has exited or is not inspectable. */
  private static Optional<String> readProcessFile(ProcessHandle process, String fileName) {
    return readKernelFile(Path.of("/proc", Long.toString(process.pid()), fileName));
  }

  private static Optional<String> readKernelFile(Path file) {
    try {
      return Optional.of(Files.readString(file, ISO_8859_1));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  private void sampleDisk(boolean mayScan) throws IOException {
    long freeBytes = dataDirectory.getUsableSpace();
    long reservedBytes = Math.min(RESERVED_BYTES, initialFreeBytes / 2);
    if (freeBytes < reservedBytes) {
      violation =
          new Violation(
              Violation.DISK,
              "the data directory's disk is nearly full: free=%d MB, reserved=%d MB"
                  .formatted(freeBytes / MEGABYTE, reservedBytes / MEGABYTE));
      return;
    }
    // Other programs change the free space too, so it only decides whether a scan is worthwhile.
    if (mayScan && initialFreeBytes - freeBytes + tmpfsBytes > limits.diskBytes() / 2) {
      long startNanos = System.nanoTime();
      writtenBytes = 0;
      for (Path directory : storage.writableDirectories()) {
        writtenBytes += writes.countBytes(directory);
      }
      nextDiskScanNanos = startNanos + (System.nanoTime() - startNanos) * INTERVAL_FACTOR;
    }
    if (writtenBytes + tmpfsBytes > limits.diskBytes()) {
      violation =
          new Violation(Violation.DISK, formatUsage(writtenBytes + tmpfsBytes, limits.diskBytes()));
    }
  }

  private static String formatUsage(long usedBytes, long maxBytes) {
    return "used=%d MB, maximum=%d MB"
        .formatted(Math.ceilDiv(usedBytes, MEGABYTE), maxBytes / MEGABYTE);
  }

  /**
   * Completes the run of {@code spec}, whose processes have exited. Its writes are collected, or
   * deleted if they exceed the disk limit.
   */
  synchronized void finishRun(ProcessSpec spec) throws IOException {
    if (violation == null) {
      sampleDisk(true);
    }
    if (violation != null && violation.limitName().equals(Violation.DISK)) {
      for (Path directory : storage.writableDirectories()) {
        writes.deleteEntries(directory);
      }
    } else {
      spec.collectWrites();
    }
  }

  /** Returns {@code result}, marked as killed and with the reason if a limit was exceeded. */
  ProcessResult annotateResult(ProcessResult result) {
    Violation exceeded = violation;
    return exceeded == null
        ? result
        : new ProcessResult(result.exitCode(), result.output(), true, exceeded.limitName())
            .appendNote(
                "The command exceeded limits.%s (%s).%s"
                    .formatted(
                        exceeded.limitName(),
                        exceeded.detail(),
                        exceeded.limitName().equals(Violation.DISK)
                            ? " The files that it wrote were deleted."
                            : ""));
  }
}
