using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

/// <summary>
/// Keeps Roslyn loaded, behind as much of the Language Server Protocol as aftercheck uses. It answers each
/// message before it reads the next.
/// </summary>
static class Server
{
    const int MethodNotFound = -32601;
    const int RequestFailed = -32803;

    public static async Task Serve(Stream input, Stream output, string scratch)
    {
        var projects = new Projects(new Sdk(scratch));
        while (Read(input) is { } message)
        {
            var reply = new Dictionary<string, object?> { ["jsonrpc"] = "2.0", ["id"] = message["id"] };
            try
            {
                reply["result"] = await Answer(projects, (string?)message["method"], message["params"] ?? new JsonObject());
            }
            catch (Exception error)
            {
                Console.Error.WriteLine(error is UnknownMethod ? null : error);
                reply["error"] = new { code = error is UnknownMethod ? MethodNotFound : RequestFailed, message = error.Message };
            }
            if (message["id"] is not null)
            {
                byte[] body = JsonSerializer.SerializeToUtf8Bytes(reply);
                output.Write(Encoding.ASCII.GetBytes($"Content-Length: {body.Length}\r\n\r\n"));
                output.Write(body);
                output.Flush();
            }
        }
    }

    static async Task<object?> Answer(Projects projects, string? method, JsonNode parameters)
    {
        string file = parameters["textDocument"]?["uri"] is { } uri ? Lsp.PathOf(uri) : "";
        var lookups = new Lookups(projects, file, parameters["position"] ?? parameters["range"]?["start"]);
        switch (method)
        {
            case "initialize":
                var capabilities = new { textDocumentSync = 1, renameProvider = true, codeActionProvider = true };
                return new { capabilities, serverInfo = new { name = "aftercheck-host", version = Sdk.Version } };
            case "shutdown":
                return null;
            case "exit":
                Environment.Exit(0);
                return null;
            case "textDocument/didOpen":
                projects.Show(file, (string?)parameters["textDocument"]!["text"]);
                return null;
            case "textDocument/didChange":
                projects.Show(file, (string?)parameters["contentChanges"]![0]!["text"]);
                return null;
            case "textDocument/didClose":
                projects.Show(file, null);
                return null;
            case "workspace/didChangeWatchedFiles":
                projects.Notice(parameters["changes"]!.AsArray().Select(change => Lsp.PathOf(change!["uri"]!)));
                return null;
        }
        return method switch
        {
            "aftercheck/check" => await Problems.Of(projects, parameters["uris"]!.AsArray().Select(it => Lsp.PathOf(it!)).ToList()),
            "textDocument/codeAction" => await lookups.Usings(),
            "textDocument/definition" => await lookups.Definition(),
            "textDocument/references" => await lookups.References(),
            "textDocument/rename" => await lookups.Rename((string)parameters["newName"]!),
            "textDocument/hover" => await lookups.Hover(),
            "textDocument/completion" => await lookups.Completion(),
            "textDocument/documentSymbol" => await lookups.Symbols(),
            "workspace/symbol" => await lookups.Declarations((string)parameters["query"]!),
            _ => throw new UnknownMethod(),
        };
    }

    /// <summary>Returns null at the end of the input.</summary>
    static JsonNode? Read(Stream input)
    {
        string header = "";
        while (!header.EndsWith("\r\n\r\n", StringComparison.Ordinal))
        {
            int next = input.ReadByte();
            if (next < 0)
            {
                return null;
            }
            header += (char)next;
        }
        var body = new byte[int.Parse(header.Where(char.IsAsciiDigit).ToArray())];
        input.ReadExactly(body);
        return JsonNode.Parse(body);
    }

    sealed class UnknownMethod() : Exception("unknown method");
}
