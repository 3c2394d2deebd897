package dev.countersign.analysis;

import dev.countersign.analysis.shell.ShellWord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What the program table states about the programs that shims replace in the sandbox. */
public final class ShimPrograms {
  private ShimPrograms() {}

  /** A file that a program reads because the argument at {@code index} ends with {@code path}. */
  public record InputFile(int index, String path) {}

  public static List<String> listNames() {
    return ProgramTable.listProgramsWithTrait("shimmed");
  }

  /** Lists the files that options in {@code arguments} name, except standard input and URLs. */
  public static List<InputFile> listInputFiles(String program, List<String> arguments) {
    Map<String, ArgumentRole> roles =
        ProgramTable.resolveCommand(program, arguments.stream().map(ShellWord::of).toList())
            .program()
            .optionRoles();
    List<InputFile> files = new ArrayList<>();
    for (int index = 0; index < arguments.size(); index++) {
      String[] optionAndValue = arguments.get(index).split("=", 2);
      ArgumentRole role = roles.get(optionAndValue[0]);
      if (role == null || (optionAndValue.length == 1 && ++index == arguments.size())) {
        continue;
      }
      String value = optionAndValue.length == 1 ? arguments.get(index) : optionAndValue[1];
      String path =
          role == ArgumentRole.READ
              ? value
              : role == ArgumentRole.DATA && value.matches("(?s)[^=]*=@.*")
                  ? value.substring(value.indexOf("=@") + 2)
                  : "";
      if (!path.matches("|-|https?://.*")) {
        files.add(new InputFile(index, path));
      }
    }
    return files;
  }
}
