using System.Collections.Immutable;
using System.Globalization;
using System.Runtime.CompilerServices;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;

/// <summary>Answers <c>aftercheck/check</c>: each file's errors in all its target frameworks, and why its list may be short.</summary>
static class Problems
{
    static readonly ConditionalWeakTable<Compilation, Task<ImmutableArray<Diagnostic>>> OfWholeProjects = [];

    public static async Task<object> Of(Projects projects, List<string> paths)
    {
        Solution solution = await projects.With(paths);
        return new { files = await Task.WhenAll(paths.Select(path => Task.Run(() => OfFile(projects, solution, path)))) };
    }

    static async Task<object> OfFile(Projects projects, Solution solution, string path)
    {
        var documents = solution.GetDocumentIdsWithFilePath(path).Select(solution.GetDocument).OfType<Document>().ToList();
        string? gap = projects.LackOf(path) ?? (documents.Count == 0 ? "no .csproj compiles it, so only its syntax is checked" : null);
        var found = new List<Diagnostic>();
        if (documents.Count == 0 && projects.TextOf(path) is { } text)
        {
            // A program in one file may begin with `#:package`.
            var options = new CSharpParseOptions(LanguageVersion.Preview).WithFeatures([new("FileBasedProgram", "")]);
            found.AddRange(CSharpSyntaxTree.ParseText(text, options, path).GetDiagnostics());
        }
        foreach (Document document in documents)
        {
            found.AddRange((await document.GetSyntaxTreeAsync())!.GetDiagnostics());
        }
        // Like the compiler, it goes no further than a syntax error. With a package missing, the rest would be mostly about that.
        bool masks = found.Any(it => it.DefaultSeverity == DiagnosticSeverity.Error);
        if (!masks && gap is null)
        {
            found = (await Task.WhenAll(documents.Select(OfDocument))).SelectMany(it => it).ToList();
        }
        var shown = found.Where(it => !it.IsSuppressed && it.Severity >= DiagnosticSeverity.Warning);
        var items = shown.DistinctBy(it => (it.Id, it.Location.SourceSpan)).Select(AsLsp).ToList();
        return new { uri = Lsp.UriOf(path), items, gap, masks };
    }

    static async Task<IEnumerable<Diagnostic>> OfDocument(Document document)
    {
        SemanticModel model = (await document.GetSemanticModelAsync())!;
        // An analyzer may also suppress a warning that would be an error.
        if (!await CanFailOnAnalysis(document.Project) && model.GetDiagnostics() is var own && !own.Any(it => it.IsWarningAsError))
        {
            return own;
        }
        // Analyzers, and the warnings about unused fields, need all of a project.
        var analyzers = document.Project.AnalyzerReferences.SelectMany(it => it.GetAnalyzers(LanguageNames.CSharp)).ToImmutableArray();
        var all = await OfWholeProjects.GetValue(model.Compilation, compilation => analyzers.IsEmpty
            ? Task.FromResult(compilation.GetDiagnostics())
            : compilation.WithAnalyzers(analyzers, document.Project.AnalyzerOptions).GetAllDiagnosticsAsync());
        return all.Where(it => it.Location.SourceTree == model.SyntaxTree);
    }

    /// <summary>Whether the project's settings may make an error of what an analyzer finds.</summary>
    static async Task<bool> CanFailOnAnalysis(Project project)
    {
        // The SDK itself makes errors of some of NuGet's warnings and of its own.
        var options = project.CompilationOptions!;
        var errors = options.SpecificDiagnosticOptions.Where(it => it.Value == ReportDiagnostic.Error).Select(it => it.Key);
        var own = project.AnalyzerConfigDocuments.Where(it => it.Name is ".editorconfig" or ".globalconfig");
        var settings = await Task.WhenAll(own.Select(it => it.GetTextAsync()));
        return options.GeneralDiagnosticOption == ReportDiagnostic.Error
            || errors.Any(it => !it.StartsWith("NU") && !it.StartsWith("SYSLIB") && !it.StartsWith("CS"))
            || settings.Any(it => System.Text.RegularExpressions.Regex.IsMatch(it.ToString(), @"[=:]\s*error\b"));
    }

    static object AsLsp(Diagnostic found) => new
    {
        range = Lsp.Range(found.Location.GetLineSpan().Span),
        severity = found.Severity == DiagnosticSeverity.Error ? 1 : 2,
        source = "csc",
        code = found.Id,
        message = found.GetMessage(CultureInfo.InvariantCulture),
    };
}
