package dev.countersign.analysis.shell;

import java.util.List;

/**
 * A word before expansion.
 *
 * @param source its text with quotes and without line continuations
 */
record WordNode(String source, List<WordPart> parts) {}
