package dev.countersign.sandbox;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.platform.win32.Kernel32;
import com.sun.jna.platform.win32.Kernel32Util;
import com.sun.jna.platform.win32.WinNT;
import com.sun.jna.platform.win32.WinNT.HANDLE;
import com.sun.jna.win32.StdCallLibrary;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A Windows job object. Its processes are terminated when it is closed or Countersign exits. */
final class WindowsJob {
  /** The Win32 functions that JNA does not declare. */
  interface JobObjectApi extends StdCallLibrary {
    @Nullable HANDLE CreateJobObjectW(@Nullable Pointer security, @Nullable Pointer name);

    boolean SetInformationJobObject(HANDLE job, int kind, Pointer information, int size);

    boolean QueryInformationJobObject(
        HANDLE job, int kind, Pointer information, int size, @Nullable Pointer returnLength);

    boolean AssignProcessToJobObject(HANDLE job, HANDLE process);

    boolean TerminateJobObject(HANDLE job, int exitCode);
  }

  /**
   * The information class and size of a 64-bit Win32 structure, and the offset of the field that is
   * used.
   */
  private record StructField(int kind, int size, int offset) {}

  private static final StructField LIMIT_FLAGS = new StructField(9, 144, 16);
  private static final StructField ACTIVE_PROCESSES = new StructField(1, 48, 40);
  private static final int KILL_ON_JOB_CLOSE = 0x2000;
  private static final Duration TERMINATION_TIMEOUT = Duration.ofSeconds(5);
  private static final JobObjectApi JOB_API = Native.load("kernel32", JobObjectApi.class);

  private final HANDLE job;
  private boolean terminated;

  /**
   * {@code process} must have no children yet. It is killed if it cannot be assigned to the job.
   */
  WindowsJob(Process process) throws IOException {
    HANDLE jobHandle = JOB_API.CreateJobObjectW(null, null);
    HANDLE processHandle =
        Kernel32.INSTANCE.OpenProcess(
            WinNT.PROCESS_SET_QUOTA | WinNT.PROCESS_TERMINATE, false, (int) process.pid());
    try (var limits = new Memory(LIMIT_FLAGS.size())) {
      limits.clear();
      limits.setInt(LIMIT_FLAGS.offset(), KILL_ON_JOB_CLOSE);
      if (jobHandle == null
          || !JOB_API.SetInformationJobObject(
              jobHandle, LIMIT_FLAGS.kind(), limits, LIMIT_FLAGS.size())
          || !JOB_API.AssignProcessToJobObject(jobHandle, processHandle)) {
        String reason = Kernel32Util.getLastErrorMessage();
        process.destroyForcibly();
        Kernel32.INSTANCE.CloseHandle(jobHandle);
        throw new SandboxUnavailableException(
            "The command could not be supervised, so it did not run: " + reason);
      }
      job = jobHandle;
    } finally {
      Kernel32.INSTANCE.CloseHandle(processHandle);
    }
  }

  /** Waits for the processes to exit, because Windows cannot move a file that is open. */
  void terminateProcesses() {
    if (terminated) {
      return;
    }
    terminated = true;
    JOB_API.TerminateJobObject(job, 1);
    long deadline = System.nanoTime() + TERMINATION_TIMEOUT.toNanos();
    try (var accounting = new Memory(ACTIVE_PROCESSES.size())) {
      while (JOB_API.QueryInformationJobObject(
              job, ACTIVE_PROCESSES.kind(), accounting, ACTIVE_PROCESSES.size(), null)
          && accounting.getInt(ACTIVE_PROCESSES.offset()) > 0
          && System.nanoTime() - deadline < 0) {
        LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
      }
    }
    Kernel32.INSTANCE.CloseHandle(job);
  }
}
