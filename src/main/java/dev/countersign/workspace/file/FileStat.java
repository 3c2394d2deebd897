package dev.countersign.workspace.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.countersign.platform.NtfsOperations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.SystemUtils;

/**
 * The attributes that identify one state of a file or directory. Symbolic links are not followed.
 *
 * @param identity the file key, which differs when another entry replaces the path
 * @param changeTime the ctime, which tar and editors cannot reset, unlike {@code modificationTime}
 */
public record FileStat(
    Object identity,
    FileTime changeTime,
    FileTime modificationTime,
    long size,
    int mode,
    boolean isDirectory) {
  public static FileStat of(Path path) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      BasicFileAttributes entry = NtfsOperations.readAttributes(path);
      return new FileStat(
          entry.creationTime(),
          NtfsOperations.getChangeTime(path),
          entry.lastModifiedTime(),
          entry.size(),
          FileVersion.DEFAULT_MODE,
          entry.isDirectory());
    }
    Map<String, Object> attributes =
        Files.readAttributes(
            path, "unix:fileKey,ctime,lastModifiedTime,size,mode,isDirectory", NOFOLLOW_LINKS);
    Function<String, Object> getAttribute = name -> requireNonNull(attributes.get(name));
    return new FileStat(
        getAttribute.apply("fileKey"),
        (FileTime) getAttribute.apply("ctime"),
        (FileTime) getAttribute.apply("lastModifiedTime"),
        (long) getAttribute.apply("size"),
        (int) getAttribute.apply("mode"),
        (boolean) getAttribute.apply("isDirectory"));
  }
}
