package dev.countersign.platform;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.sun.jna.platform.win32.Kernel32;
import com.sun.jna.platform.win32.Kernel32Util;
import com.sun.jna.platform.win32.Secur32;
import com.sun.jna.platform.win32.Secur32Util;
import com.sun.jna.platform.win32.WinBase;
import com.sun.jna.platform.win32.WinDef;
import com.sun.jna.platform.win32.WinNT;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryFlag;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.DosFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Windows file operations that replace POSIX modes or that Java does not provide. */
public final class NtfsOperations {
  private interface HandleOperation<T> {
    T of(WinNT.HANDLE handle) throws IOException;
  }

  /** A junction and an empty system file (a layer's whiteout) are both reported as "other". */
  private record NtfsAttributes(
      FileTime lastModifiedTime,
      FileTime lastAccessTime,
      FileTime creationTime,
      boolean isRegularFile,
      boolean isDirectory,
      boolean isSymbolicLink,
      boolean isOther,
      long size,
      @Nullable Object fileKey)
      implements BasicFileAttributes {}

  /** The number of 100 ns ticks from the Windows epoch (1601) to the Unix epoch. */
  private static final long EPOCH_TICKS = 116_444_736_000_000_000L;

  private NtfsOperations() {}

  public static BasicFileAttributes readAttributes(Path path) throws IOException {
    DosFileAttributes dosAttributes =
        Files.readAttributes(path, DosFileAttributes.class, NOFOLLOW_LINKS);
    boolean isOther =
        dosAttributes.isOther()
            || (dosAttributes.isRegularFile()
                && dosAttributes.isSystem()
                && dosAttributes.size() == 0);
    return new NtfsAttributes(
        dosAttributes.lastModifiedTime(),
        dosAttributes.lastAccessTime(),
        dosAttributes.creationTime(),
        dosAttributes.isRegularFile() && !isOther,
        dosAttributes.isDirectory() && !isOther,
        dosAttributes.isSymbolicLink(),
        isOther,
        dosAttributes.size(),
        null);
  }

  public static FileTime getChangeTime(Path path) throws IOException {
    return withHandle(
        path,
        WinNT.FILE_READ_ATTRIBUTES,
        handle -> {
          var times = new WinBase.FILE_BASIC_INFO();
          requireSuccess(
              Kernel32.INSTANCE.GetFileInformationByHandleEx(
                  handle,
                  WinBase.FileBasicInfo,
                  times.getPointer(),
                  new WinDef.DWORD(times.size())),
              path);
          times.read();
          // FAT has no change time.
          long ticks =
              times.ChangeTime.getValue() == 0
                  ? times.LastWriteTime.getValue()
                  : times.ChangeTime.getValue();
          return FileTime.from((ticks - EPOCH_TICKS) * 100, TimeUnit.NANOSECONDS);
        });
  }

  public static void flushFile(Path path) throws IOException {
    withHandle(
        path,
        WinNT.GENERIC_WRITE,
        handle -> requireSuccess(Kernel32.INSTANCE.FlushFileBuffers(handle), path));
  }

  /**
   * Restricts the ACL of {@code path}, and the ACL that its new entries inherit, to the current
   * user.
   */
  public static void makePrivate(Path path) throws IOException {
    // The name includes the domain, because the user name alone may equal the computer name.
    UserPrincipal user =
        path.getFileSystem()
            .getUserPrincipalLookupService()
            .lookupPrincipalByName(
                Secur32Util.getUserNameEx(Secur32.EXTENDED_NAME_FORMAT.NameSamCompatible));
    Files.getFileAttributeView(path, AclFileAttributeView.class)
        .setAcl(
            List.of(
                AclEntry.newBuilder()
                    .setType(AclEntryType.ALLOW)
                    .setPrincipal(user)
                    .setPermissions(AclEntryPermission.values())
                    .setFlags(AclEntryFlag.FILE_INHERIT, AclEntryFlag.DIRECTORY_INHERIT)
                    .build()));
  }

  private static <T> T withHandle(Path path, int access, HandleOperation<T> operation)
      throws IOException {
    // The prefix lifts the limit of 260 characters.
    String absolutePath = path.toAbsolutePath().normalize().toString();
    WinNT.HANDLE handle =
        Kernel32.INSTANCE.CreateFile(
            absolutePath.startsWith("\\\\")
                ? "\\\\?\\UNC" + absolutePath.substring(1)
                : "\\\\?\\" + absolutePath,
            access,
            WinNT.FILE_SHARE_READ | WinNT.FILE_SHARE_WRITE | WinNT.FILE_SHARE_DELETE,
            null,
            WinNT.OPEN_EXISTING,
            WinNT.FILE_FLAG_BACKUP_SEMANTICS | WinNT.FILE_FLAG_OPEN_REPARSE_POINT,
            null);
    requireSuccess(!WinBase.INVALID_HANDLE_VALUE.equals(handle), path);
    try {
      return operation.of(handle);
    } finally {
      Kernel32.INSTANCE.CloseHandle(handle);
    }
  }

  private static boolean requireSuccess(boolean succeeded, Path path) throws IOException {
    if (!succeeded) {
      int code = Kernel32.INSTANCE.GetLastError();
      throw code == WinNT.ERROR_FILE_NOT_FOUND || code == WinNT.ERROR_PATH_NOT_FOUND
          ? new NoSuchFileException(path.toString())
          : new FileSystemException(path.toString(), null, Kernel32Util.formatMessage(code));
    }
    return true;
  }
}
