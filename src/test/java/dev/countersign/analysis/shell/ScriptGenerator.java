package dev.countersign.analysis.shell;

import java.util.List;
import java.util.Random;

/**
 * Generates seeded scripts that exercise the grammar. The only commands are {@code mark N} with a
 * unique N, {@code cat} and {@code :}, and no template has a slash, so a mutated script cannot
 * write outside its working directory.
 */
final class ScriptGenerator {
  /** {@code @} stands for a nested script. */
  private static final List<String> TEMPLATES =
      List.of(
          "@; @",
          "@\n@",
          "@ && @",
          "! @ || @",
          "@ | @",
          "@ |&\n@",
          "@ & @",
          "( @ )",
          "((@) )",
          "{ @; }",
          "{ @\n} 2>&1",
          "time -p @",
          "if @; then @; fi",
          "if ! @\nthen :; elif (@) then @; else :; fi",
          "until @; :; do :; done",
          "for x in a; do @; done",
          "for x in a\n{ @; }",
          "for ((;0;)); do :; done; @",
          "case a in a) @;; esac",
          "case $(@) in (b|*) @ ;& c) @\nesac",
          "function g { @; }",
          "g() ( @ )",
          "[[ -z $(@) && ( a == *(a|b) ) ]] && @",
          "[[ a =~ (a|b c)$(@) ]]",
          "(( 1 + $(@) 0 ))",
          ": $(( (1) $(@) ))",
          ": $[1 $(@)]",
          ": $(@)",
          ": $( @\n)",
          ": \"a $( @ ) b\"",
          ": `@`",
          ": \"`@`\"",
          ": '@'",
          ": \"@\"",
          ": $'\\'@'",
          ": ${x:-$( @ )}",
          ": \"${x:-'$( @ )'}\"",
          ": ${x:-\"}\"}; @",
          ": # @",
          ": a#b; @",
          "x=$( @ ) y=(a $( @ ) [1]=b)",
          "x[$( @ )0]=1 @",
          "declare -a x=(a\n$( @ ))",
          "cat <( @ )",
          "cat <<<$( @ ) {x}>&-",
          "cat <<E\n@\nE\n@",
          "cat <<E\n$( @ )\nE\n@",
          "cat <<-E; @\n\t`@`\n\tE\n:",
          "cat <<'E' && @\n$( @ )\nE x\nE\n:",
          "cat <<A <<\\B\n@\nA\n@\nB\n@",
          ": \"$(cat <<'E'\n@\nE\n)\"",
          ": $(cat <<E\n@\nE)");

  private static final List<String> MUTATIONS =
      List.of(
          "'", "\"", "`", "\\", "\\\n", "\n", " ", "\t", "\r", "#", " #", "$", "$(", "${", "$((",
          "(", ")", "{", "}", " { ", " } ", "[", "]", ";", ";;", "&", "|", "<", ">", "<<E", "\nE\n",
          "=", "2", " ! ", " do ", " fi ", " in ", " esac ", " time ", " ]] ", "é");

  private final Random random;
  private int markerCount;

  ScriptGenerator(long seed) {
    this.random = new Random(seed);
  }

  /** Returns a script with up to two random insertions or deletions. */
  String generateScript() {
    markerCount = 0;
    var script = new StringBuilder(expandTemplate(3));
    for (int remaining = random.nextInt(3); remaining > 0 && !script.isEmpty(); remaining--) {
      int index = random.nextInt(script.length());
      if (random.nextInt(4) == 0) {
        script.deleteCharAt(index);
      } else {
        script.insert(index, pickElement(MUTATIONS));
      }
    }
    return script.toString();
  }

  String pickElement(List<String> elements) {
    return elements.get(random.nextInt(elements.size()));
  }

  private String expandTemplate(int depth) {
    if (depth == 0 || (depth < 3 && random.nextInt(5) < 2)) {
      return "mark " + ++markerCount;
    }
    var script = new StringBuilder();
    for (char character : pickElement(TEMPLATES).toCharArray()) {
      script.append(character == '@' ? expandTemplate(depth - 1) : String.valueOf(character));
    }
    return script.toString();
  }
}
