using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Text;

/// <summary>Places, as the protocol writes them.</summary>
static class Lsp
{
    public static string PathOf(JsonNode uri) =>
        Path.GetFullPath(Uri.UnescapeDataString(((string)uri!)[(OperatingSystem.IsWindows() ? "file:///" : "file://").Length..]));

    public static string UriOf(string path) =>
        "file:///" + string.Join('/', path.Replace('\\', '/').TrimStart('/').Split('/').Select(Uri.EscapeDataString));

    public static object Range(LinePositionSpan span) => new { start = Position(span.Start), end = Position(span.End) };

    public static object Place(Location location) =>
        new { uri = UriOf(location.GetLineSpan().Path), range = Range(location.GetLineSpan().Span) };

    static object Position(LinePosition at) => new { line = at.Line, character = at.Character };
}
