package io.twinbase.engine;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Creates files and folders that only their owner can read. */
public final class PrivateFiles {
  private PrivateFiles() {}

  /** Creates a folder, with a {@code .gitignore} file that keeps its content out of Git. */
  public static Path folder(Path folder) throws IOException {
    Files.createDirectories(folder.toAbsolutePath().resolveSibling(""));
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Files.writeString(folder.resolve(".gitignore"), "*\n");
    return folder;
  }

  /** Creates an empty file, and leaves an existing file as it is. */
  public static Path touch(Path file) throws IOException {
    try {
      return Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (FileAlreadyExistsException e) {
      return file;
    }
  }
}
