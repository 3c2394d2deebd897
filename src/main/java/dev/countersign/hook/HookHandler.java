package dev.countersign.hook;

import java.util.concurrent.ThreadFactory;

/** Decides hook requests. */
public interface HookHandler {
  /**
   * Returns the response in the format of {@code agent}. Never throws: an error or an interrupt
   * yields a denial.
   */
  String handleRequest(HookAgentType agent, byte[] payload);

  /**
   * Creates threads with enough stack for the recursive patterns that parse commands. They never
   * start a sandbox.
   */
  static ThreadFactory createThreadFactory() {
    return Thread.ofPlatform().name("hook").daemon().stackSize(64L * 1024 * 1024).factory();
  }
}
