package dev.countersign.action;

import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * A parsed tool call, which the gateway must authorize before it is executed. The nested types are
 * shared by the built-in tools, ACP and hooks; another tool declares its own. Component names are
 * stored in the history.
 */
public interface Proposal {
  /** Returns the operation's one-word name, for events and the history. */
  String verb();

  /** Returns the path, pattern, command or URL that the operation applies to. */
  String subject();

  /** Returns whether the history stores the result's text, which the stage cannot reproduce. */
  default boolean recordsOutput() {
    return this instanceof RunCommand || this instanceof StartCommand;
  }

  /** Reads the 1-based, inclusive line range from {@code from} to {@code to}. */
  record ReadFile(String path, int from, int to) implements Proposal {
    @Override
    public String verb() {
      return "read";
    }

    @Override
    public String subject() {
      return path;
    }
  }

  record ListFiles(String path) implements Proposal {
    @Override
    public String verb() {
      return "list";
    }

    @Override
    public String subject() {
      return path;
    }
  }

  record Search(String pattern, String path) implements Proposal {
    @Override
    public String verb() {
      return "search";
    }

    @Override
    public String subject() {
      return pattern;
    }
  }

  record EditFile(String path, String old, String replacement) implements Proposal {
    @Override
    public String verb() {
      return "edit";
    }

    @Override
    public String subject() {
      return path;
    }
  }

  record WriteFile(String path, String content) implements Proposal {
    @Override
    public String verb() {
      return "write";
    }

    @Override
    public String subject() {
      return path;
    }
  }

  record DeleteFile(String path) implements Proposal {
    @Override
    public String verb() {
      return "delete";
    }

    @Override
    public String subject() {
      return path;
    }
  }

  record RunCommand(String command) implements Proposal {
    @Override
    public String verb() {
      return "run";
    }

    @Override
    public String subject() {
      return command;
    }
  }

  /** Runs {@code command} in the background. */
  record StartCommand(String command) implements Proposal {
    @Override
    public String verb() {
      return "start";
    }

    @Override
    public String subject() {
      return command;
    }
  }

  /** Calls the MCP tool {@code name}. */
  record CallTool(String name, JsonNode arguments) implements Proposal {
    @Override
    public String verb() {
      return "call";
    }

    @Override
    public String subject() {
      return name;
    }

    @Override
    public boolean recordsOutput() {
      return true;
    }
  }

  record FetchUrl(String url) implements Proposal {
    @Override
    public String verb() {
      return "fetch";
    }

    @Override
    public String subject() {
      return url;
    }
  }

  record AskDeveloper(String question) implements Proposal {
    @Override
    public String verb() {
      return "ask";
    }

    @Override
    public String subject() {
      return question;
    }
  }

  /** Asks the developer to approve {@code plan}, which is expected to change {@code paths}. */
  record ProposePlan(String plan, List<String> paths) implements Proposal {
    @Override
    public String verb() {
      return "plan";
    }

    @Override
    public String subject() {
      return plan;
    }
  }
}
