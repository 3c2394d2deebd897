package dev.countersign.testing;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** The work that this process did during an operation, in units that do not depend on time. */
public record ResourceUsage(long readBytes, long writtenBytes, long allocatedBytes) {

  /** The operation to measure. */
  public interface Operation {
    void run() throws Exception;
  }

  public static ResourceUsage measureOperation(Operation operation) throws Exception {
    ResourceUsage start = readTotals();
    operation.run();
    ResourceUsage end = readTotals();
    return new ResourceUsage(
        end.readBytes - start.readBytes,
        end.writtenBytes - start.writtenBytes,
        end.allocatedBytes - start.allocatedBytes);
  }

  private static ResourceUsage readTotals() throws IOException {
    // The first two lines are "rchar: N" and "wchar: N".
    String[] fields = Files.readString(Path.of("/proc/self/io")).split("\\s+");
    return new ResourceUsage(
        Long.parseLong(fields[1]),
        Long.parseLong(fields[3]),
        ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getTotalThreadAllocatedBytes());
  }
}
