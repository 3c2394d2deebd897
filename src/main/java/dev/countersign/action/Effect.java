package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One resource access of an action. Effects are derived by analysis, never taken from a model's
 * description.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "effect")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Effect.FileEffect.class, name = "file"),
  @JsonSubTypes.Type(value = Effect.CommandEffect.class, name = "run"),
  @JsonSubTypes.Type(value = Effect.NetworkEffect.class, name = "connect"),
  @JsonSubTypes.Type(value = Effect.SandboxResourceEffect.class, name = "open"),
  @JsonSubTypes.Type(value = Effect.RemoteModelEffect.class, name = "consult"),
  @JsonSubTypes.Type(value = Effect.ExternalToolEffect.class, name = "tool"),
  @JsonSubTypes.Type(value = Effect.AgentToolEffect.class, name = "agent_tool"),
  @JsonSubTypes.Type(value = Effect.AgentLaunchEffect.class, name = "agent_launch"),
  @JsonSubTypes.Type(value = Effect.RequiredCheckEffect.class, name = "required_check")
})
public sealed interface Effect {
  /** Returns a short description for cards and refusals. */
  String describe();

  default Set<EffectFlag> flags() {
    return Set.of();
  }

  default boolean hasFlag(EffectFlag flag) {
    return flags().contains(flag);
  }

  /**
   * A file is read, written or deleted.
   *
   * @param path the resolved path: relative inside the workspace, otherwise absolute
   * @param aliases its other names: as written, and relative to {@code ~/}
   * @param kinds its classification by the built-in tables, such as manifest or secret
   * @param repository for a read outside the workspace, the root of the work tree that contains it
   */
  record FileEffect(
      FileAccess access,
      String path,
      List<String> aliases,
      @JsonProperty("place") PathLocation location,
      Set<Permission> kinds,
      @JsonProperty("marks") Set<EffectFlag> flags,
      @JsonInclude(JsonInclude.Include.NON_NULL) @JsonSetter(nulls = Nulls.SET)
          @Nullable String repository)
      implements Effect {
    public FileEffect(
        FileAccess access,
        String path,
        List<String> aliases,
        PathLocation location,
        Set<Permission> kinds,
        Set<EffectFlag> flags) {
      this(access, path, aliases, location, kinds, flags, null);
    }

    public FileEffect withRepository(String root) {
      return new FileEffect(access, path, aliases, location, kinds, flags, root);
    }

    public List<String> listNames() {
      return aliases.isEmpty()
          ? List.of(path)
          : Stream.concat(Stream.of(path), aliases.stream()).toList();
    }

    @JsonIgnore
    public boolean isModification() {
      return access != FileAccess.READ;
    }

    @JsonIgnore
    public boolean isInWorkspace() {
      return location == PathLocation.WORKSPACE || location == PathLocation.SCRATCH;
    }

    @Override
    public String describe() {
      return EnumNames.of(access) + " " + (path.isEmpty() ? "." : path);
    }
  }

  /** Code is executed: a command, a tool, an agent or the required check. */
  sealed interface ExecutionEffect extends Effect {
    /** Returns the permissions that the execution requires. */
    Set<Permission> requiredPermissions();

    /** Returns the target of the grant that covers it. Stored grants are matched by this string. */
    String scope();

    /**
     * Returns the strings that identify the environment it accesses, such as a host or a namespace.
     */
    default List<String> targets() {
      return List.of();
    }
  }

  /**
   * One simple command of a command line is executed.
   *
   * @param programs the program's name and its aliases
   * @param words its arguments, with {@link #COMPUTED} for each that is known only at run time
   * @param operands the arguments that are neither options nor option values, with an abbreviated
   *     subcommand expanded
   * @param targets the arguments that identify the environment it accesses
   * @param scope the target of a grant for it
   */
  record CommandEffect(
      List<String> programs,
      List<String> words,
      List<String> operands,
      @JsonProperty("needs") Set<Permission> requiredPermissions,
      @JsonProperty("marks") Set<EffectFlag> flags,
      List<String> targets,
      String scope)
      implements ExecutionEffect {
    public static final String COMPUTED = "<computed>";

    @Override
    public String describe() {
      return formatDescription(programs.getFirst(), String.join(" ", words));
    }
  }

  /**
   * A tool that Countersign does not implement is called, such as an MCP tool. A {@code command}
   * rule matches it by {@code toolName}.
   *
   * @param detail follows {@code toolName} in the description; may be empty
   */
  record ExternalToolEffect(
      String toolName,
      String detail,
      @JsonProperty("needs") Set<Permission> requiredPermissions,
      @JsonProperty("marks") Set<EffectFlag> flags,
      List<String> targets,
      String scope)
      implements ExecutionEffect {
    @Override
    public String describe() {
      return formatDescription(toolName, detail);
    }
  }

  /**
   * An ACP agent calls a tool that is known only by a free-text {@code title}, so no rule matches
   * it.
   */
  record AgentToolEffect(String title) implements ExecutionEffect {
    @Override
    public Set<Permission> requiredPermissions() {
      return Set.of(Permission.EXTERNAL_CONTROL);
    }

    @Override
    public String scope() {
      return "the agent's tool " + title;
    }

    @Override
    public String describe() {
      return formatDescription("the agent's tool:", title);
    }
  }

  /** An external agent's process is started with {@code command}. */
  record AgentLaunchEffect(String title, String command) implements ExecutionEffect {
    @Override
    public Set<Permission> requiredPermissions() {
      return Set.of(Permission.READ, Permission.EXECUTE);
    }

    @Override
    public String scope() {
      return "the agent " + command;
    }

    @Override
    public String describe() {
      return formatDescription("the agent:", title);
    }
  }

  /**
   * The required check runs. It needs no permission, but it executes staged code that is not
   * analyzed.
   */
  record RequiredCheckEffect(String command) implements ExecutionEffect {
    @Override
    public Set<Permission> requiredPermissions() {
      return Set.of();
    }

    @Override
    public Set<EffectFlag> flags() {
      return Set.of(EffectFlag.UNCERTAIN);
    }

    @Override
    public String scope() {
      return "the required check: " + command;
    }

    @Override
    public String describe() {
      return formatDescription("the required check:", command);
    }
  }

  private static String formatDescription(String name, String detail) {
    int maxLength = 120;
    String description = (name + " " + detail).strip();
    return description.length() > maxLength
        ? description.substring(0, maxLength) + "..."
        : description;
  }

  /**
   * A connection to a host is opened.
   *
   * @param resolvesToPrivateAddress whether {@code host} resolved to a loopback or private address
   */
  record NetworkEffect(
      String host, int port, @JsonProperty("inward") boolean resolvesToPrivateAddress)
      implements Effect {
    public String address() {
      return host + ":" + port;
    }

    @Override
    public String describe() {
      return "connect to " + address() + (resolvesToPrivateAddress ? " (a private address)" : "");
    }
  }

  /** One of the rule file's {@code sandbox} entries is made available in the sandbox. */
  record SandboxResourceEffect(
      @JsonProperty("opening") SandboxResourceType resourceType, String name) implements Effect {
    @Override
    public String describe() {
      return "give commands " + resourceType.description + " " + name;
    }
  }

  /** The task and the files that it reads are sent to a model on another host. */
  record RemoteModelEffect(String address, boolean onPrivateNetwork) implements Effect {
    @Override
    public String describe() {
      return "send the task, the files the agent reads and command output to " + address;
    }
  }

  /** The entry types under {@code sandbox}. */
  enum SandboxResourceType {
    SERVICES("the service at"),
    ENV("the variable"),
    SECRETS("the secret file"),
    DOCKER("the docker socket"),
    READ("read access to"),

    /** Not a key of a rule file: mirrors come from the user's tool settings. */
    MIRROR("signed-in downloads from");

    private final String description;

    SandboxResourceType(String description) {
      this.description = description;
    }
  }
}
