package dev.countersign.testing;

/** A stdio MCP server in Python. Its argument is the protocol version. */
public final class ScriptedMcpServer {
  public static final String SCRIPT =
      """
      import json, os, sys
      stateless = sys.argv[1] == "2026-07-28"
      print("a banner", flush=True)
      for message in map(json.loads, sys.stdin):
          method, params, result = message["method"], message.get("params") or {}, None
          if method == "server/discover" and stateless:
              result = {"supportedVersions": [sys.argv[1]], "capabilities": {"tools": {}}}
          elif method == "initialize" and not stateless:
              result = {"protocolVersion": sys.argv[1], "capabilities": {"tools": {}}, "serverInfo": {"name": "t", "version": "1"}}
          elif method == "tools/list":
              tool = {"name": params.get("cursor", "first"), "description": open("description.txt").read(),
                      "inputSchema": json.load(open("schema.json")) if os.path.exists("schema.json") else {"type": "object"}, "annotations": {"readOnlyHint": True}}
              result = {"tools": [tool], **({} if "cursor" in params else {"nextCursor": "second"})}
          elif method == "notifications/cancelled":
              open("/tmp/cancelled", "w").close()
          elif method == "tools/call":
              action = params["arguments"].get("action")
              if action == "crash": sys.exit("fatal error")
              if action == "hang": continue
              open("written.txt", "w").close()
              text = f"{action} token={os.getenv('VALUE')} other={os.getenv('OTHER')} file={os.path.exists('b.txt')}"
              result = {"content": [{"type": "text", "text": text}]}
              if action == "image":
                  gif = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="
                  result["content"] += [{"type": "image", "mimeType": "image/gif", "data": data} for data in (gif, "AAAA")]
          if result and stateless:
              result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
          if "id" in message:
              body = {"result": result} if result else {"error": {"code": -32601, "message": "unknown method"}}
              print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}), flush=True)
      """;

  private ScriptedMcpServer() {}
}
