package dev.countersign.analysis;

/** How a program uses an operand or an option value. */
enum ArgumentRole {
  TEXT,
  /** A pattern or a script, which an option may supply instead. */
  SCRIPT,
  READ,
  /** Only its name, or the names in it, are read. */
  LIST,
  WRITE,
  DELETE,
  /** A directory is created or deleted, which alone publishes nothing. */
  DIRECTORY,
  /** The last operand is the destination, and the others are sources. */
  COPY,
  MOVE,
  LINK,
  /** A git revision, a path, or {@code revision:path}. */
  REVISION,
  /** Text, or a file to upload if it contains {@code @}. */
  DATA,
  URL,
  HOST,
  /** A path, or {@code host:path}. */
  REMOTE,
  /** Names the environment that the program acts on. */
  TARGET,
  /** The start of the command that a wrapper runs. */
  PROGRAM,
  /** Shell text that the program runs. */
  SHELL_TEXT,
  /** The program's working directory. */
  CHDIR,
  /** Unknown: treated as a read if it names an existing secret or outside file. */
  UNKNOWN
}
