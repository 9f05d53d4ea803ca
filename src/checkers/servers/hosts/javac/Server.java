import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps javac loaded, behind as much of the Language Server Protocol as aftercheck uses. It answers each
 * message before it reads the next. Its one argument is a folder for what it writes.
 */
final class Server {
  private static final int METHOD_NOT_FOUND = -32601;
  private static final int REQUEST_FAILED = -32803;
  /** javac recurses once for each operand of a long expression. */
  private static final long STACK_BYTES = 256L << 20;

  private final Sources sources;
  private final Project project;

  private Server(Path scratch) {
    Path root = Path.of("").toAbsolutePath();
    sources = new Sources(root);
    project = new Project(root, scratch, sources);
  }

  public static void main(String[] arguments) {
    // Annotation processors may print, and standard output is the protocol.
    PrintStream output = System.out;
    System.setOut(System.err);
    Runnable serve = () -> {
      try {
        new Server(Path.of(arguments[0])).serve(new BufferedInputStream(System.in), output);
      } catch (IOException error) {
        System.err.println(error);
      } finally {
        System.exit(0);
      }
    };
    new Thread(null, serve, "server", STACK_BYTES).start();
  }

  private void serve(InputStream input, PrintStream output) throws IOException {
    for (Json message; (message = read(input)) != null; ) {
      Map<String, Object> reply = new HashMap<>(Map.of("jsonrpc", "2.0"));
      try {
        reply.put("result", answer(message.get("method").text(), message.get("params")));
      } catch (UnknownMethod error) {
        reply.put("error", Map.of("code", METHOD_NOT_FOUND, "message", "unknown method"));
      } catch (Lookups.Refusal error) {
        reply.put("error", Map.of("code", REQUEST_FAILED, "message", error.getMessage()));
      } catch (IOException | RuntimeException | LinkageError | AssertionError error) {
        error.printStackTrace();
        reply.put("error", Map.of("code", REQUEST_FAILED, "message", error.toString()));
      }
      if (message.get("id").value() != null) {
        reply.put("id", message.get("id").value());
        byte[] body = Json.write(reply).getBytes(StandardCharsets.UTF_8);
        output.print("Content-Length: " + body.length + "\r\n\r\n");
        output.write(body);
        output.flush();
      }
    }
  }

  private Object answer(String method, Json params) throws IOException {
    String uri = params.get("textDocument").get("uri").text();
    Path file = uri.isEmpty() ? null : pathOf(uri);
    Lookups lookups = new Lookups(project, sources);
    Json position = params.get("position");
    switch (method) {
      case "initialize":
        var capabilities = Map.of("textDocumentSync", 1, "renameProvider", true, "codeActionProvider", true);
        var identity = Map.of("name", "aftercheck-host", "version", Runtime.version().toString());
        return Map.of("capabilities", capabilities, "serverInfo", identity);
      case "shutdown":
        return null;
      case "exit":
        System.exit(0);
        return null;
      case "textDocument/didOpen":
        sources.show(file, params.get("textDocument").get("text").text());
        return null;
      case "textDocument/didChange":
        sources.show(file, params.get("contentChanges").items().get(0).get("text").text());
        return null;
      case "textDocument/didClose":
        sources.close(file);
        return null;
      case "workspace/didChangeWatchedFiles":
        params.get("changes").items().forEach(change -> sources.reread(pathOf(change.get("uri").text())));
        return null;
      case "aftercheck/check":
        List<Path> files = params.get("uris").items().stream().map(it -> pathOf(it.text())).toList();
        return new Problems(project, sources).of(files);
      case "textDocument/codeAction":
        return new Imports(sources).fixes(file, params.get("range"));
      case "textDocument/definition":
        return lookups.definition(file, position);
      case "textDocument/references":
        return lookups.references(file, position);
      case "textDocument/rename":
        return lookups.rename(file, position, params.get("newName").text());
      case "textDocument/hover":
        return lookups.hover(file, position);
      case "textDocument/completion":
        return lookups.completion(file, position);
      case "textDocument/documentSymbol":
        return lookups.symbols(List.of(sources.get(file)));
      case "workspace/symbol":
        return lookups.symbols(sources.holding(params.get("query").text()));
      default:
        throw new UnknownMethod();
    }
  }

  private static Path pathOf(String uri) {
    return Path.of(URI.create(uri));
  }

  /** Returns null at the end of the input. */
  private static Json read(InputStream input) throws IOException {
    var header = new ByteArrayOutputStream();
    while (!header.toString(StandardCharsets.US_ASCII).endsWith("\r\n\r\n")) {
      int next = input.read();
      if (next < 0) {
        return null;
      }
      header.write(next);
    }
    int length = Integer.parseInt(header.toString(StandardCharsets.US_ASCII).replaceAll("\\D", ""));
    return Json.parse(new String(input.readNBytes(length), StandardCharsets.UTF_8));
  }

  @SuppressWarnings("serial")
  private static final class UnknownMethod extends RuntimeException {}
}
