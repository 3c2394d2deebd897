package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A staged file that the developer or another task has since modified in the workspace.
 *
 * @param saved a file with the developer's content; null if they deleted it
 * @param linewise whether all three versions are regular files, so that their lines can be merged
 * @param publishedBy the title of the task that published {@code saved}, or an empty string
 */
public record MergeConflict(
    FileChange file,
    @JsonIgnore @Nullable Path saved,
    boolean linewise,
    @JsonIgnore String publishedBy) {}
