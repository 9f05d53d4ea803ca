using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.FindSymbols;
using Microsoft.CodeAnalysis.Rename;
using Microsoft.CodeAnalysis.Text;

/// <summary>What the name at a position means, and where it is used.</summary>
sealed class Lookups(Projects projects, string file, JsonNode? position)
{
    public async Task<object?> Definition() =>
        (await Subject()).Symbol?.Locations.Where(IsInAFile).Select(Lsp.Place).ToList();

    public async Task<object?> Hover()
    {
        if ((await Subject()).Symbol is not { } symbol)
        {
            return null;
        }
        var signature = new { language = "csharp", value = symbol.ToDisplayString(SymbolDisplayFormat.MinimallyQualifiedFormat) };
        return new { contents = new object[] { signature, Regex.Replace(symbol.GetDocumentationCommentXml() ?? "", "<[^>]*>", "").Trim() } };
    }

    public async Task<object?> References()
    {
        var (document, _, symbol) = await Subject();
        var found = symbol is null ? [] : await SymbolFinder.FindReferencesAsync(symbol, document.Project.Solution);
        var places = found.SelectMany(it => it.Definition.Locations.Concat(it.Locations.Select(use => use.Location)));
        return places.Where(IsInAFile).Select(Lsp.Place).ToList();
    }

    public async Task<object?> Rename(string name)
    {
        var (subject, _, symbol) = await Subject();
        if (symbol is null || !symbol.Locations.Any(IsInAFile))
        {
            throw new InvalidOperationException("it is not declared in the project's sources");
        }
        Solution before = subject.Project.Solution;
        Solution after = await Renamer.RenameSymbolAsync(before, symbol, new SymbolRenameOptions(), name);
        var changes = new Dictionary<string, object>();
        foreach (DocumentId id in after.GetChanges(before).GetProjectChanges().SelectMany(it => it.GetChangedDocuments()))
        {
            Document old = before.GetDocument(id)!;
            SourceText text = await old.GetTextAsync();
            var edits = await after.GetDocument(id)!.GetTextChangesAsync(old);
            changes[Lsp.UriOf(old.FilePath!)] = edits.Select(it => Edit(text, it.Span, it.NewText)).ToList();
        }
        return new { changes };
    }

    public async Task<object?> Completion()
    {
        var (document, offset, _) = await Subject();
        SemanticModel model = (await document.GetSemanticModelAsync())!;
        SyntaxToken token = (await document.GetSyntaxRootAsync())!.FindToken(Math.Max(offset - 1, 0));
        var access = token.Parent as MemberAccessExpressionSyntax ?? token.Parent?.Parent as MemberAccessExpressionSyntax;
        var owner = access is null || offset <= access.Expression.Span.End ? null
            : model.GetTypeInfo(access.Expression).Type ?? model.GetSymbolInfo(access.Expression).Symbol as INamespaceOrTypeSymbol;
        var names = model.LookupSymbols(offset, owner, includeReducedExtensionMethods: true).Select(it => it.Name);
        return names.Distinct().Select(label => new { label }).ToList();
    }

    public async Task<object?> Symbols()
    {
        Document document = await DocumentOfTheFile();
        SemanticModel model = (await document.GetSemanticModelAsync())!;
        var nodes = (await document.GetSyntaxRootAsync())!.DescendantNodes(it => it is not BlockSyntax);
        var symbols = nodes.Select(it => model.GetDeclaredSymbol(it)).OfType<ISymbol>();
        return Listed(symbols, place => place.SourceTree == model.SyntaxTree);
    }

    public async Task<object?> Declarations(string query)
    {
        Solution solution = await projects.With(projects.OpenFiles);
        bool Matches(string name) => name.Contains(query, StringComparison.OrdinalIgnoreCase);
        return Listed(await SymbolFinder.FindSourceDeclarationsAsync(solution, Matches), IsInAFile);
    }

    /// <summary>Proposes the directive for a type that is not found. aftercheck tries each before it offers one.</summary>
    public async Task<object?> Usings()
    {
        var (document, offset, _) = await Subject();
        var root = (CompilationUnitSyntax)(await document.GetSyntaxRootAsync())!;
        SourceText text = await document.GetTextAsync();
        IEnumerable<INamedTypeSymbol> TypesIn(INamespaceSymbol space) =>
            space.GetTypeMembers(root.FindToken(offset).ValueText).Concat(space.GetNamespaceMembers().SelectMany(TypesIn));
        var spaces = (await document.Project.GetCompilationAsync())!.GlobalNamespace.GetNamespaceMembers().SelectMany(TypesIn)
            .Where(it => it.DeclaredAccessibility == Accessibility.Public || it.Locations.Any(IsInAFile))
            .Select(it => it.ContainingNamespace.ToDisplayString());
        var at = new TextSpan(root.Usings.LastOrDefault()?.FullSpan.End ?? 0, 0);
        return spaces.Distinct().Select(space => new
        {
            title = $"using {space};",
            kind = "quickfix",
            edit = new { changes = new Dictionary<string, object[]> { [Lsp.UriOf(file)] = [Edit(text, at, $"using {space};\n")] } },
        }).ToList();
    }

    /// <summary>The projects of all open files are loaded, since aftercheck opens those in which a name may be used.</summary>
    async Task<Document> DocumentOfTheFile()
    {
        Solution solution = await projects.With(projects.OpenFiles);
        return solution.GetDocument(solution.GetDocumentIdsWithFilePath(file).FirstOrDefault())
            ?? throw new InvalidOperationException("no .csproj compiles it");
    }

    async Task<(Document Document, int Offset, ISymbol? Symbol)> Subject()
    {
        Document document = await DocumentOfTheFile();
        int offset = (await document.GetTextAsync()).Lines.GetPosition(new((int)position!["line"]!, (int)position["character"]!));
        return (document, offset, await SymbolFinder.FindSymbolAtPositionAsync(document, offset));
    }

    static bool IsInAFile(Location place) => place.IsInSource && File.Exists(place.SourceTree!.FilePath);

    static object Edit(SourceText text, TextSpan span, string? newText) =>
        new { range = Lsp.Range(text.Lines.GetLinePositionSpan(span)), newText };

    static List<object> Listed(IEnumerable<ISymbol> symbols, Func<Location, bool> isWanted) =>
        symbols.Where(it => KindOf(it) > 0).SelectMany(symbol => symbol.Locations.Where(isWanted).Select(place => (object)new
        {
            name = symbol.Name,
            kind = KindOf(symbol),
            containerName = symbol.ContainingType?.Name,
            location = Lsp.Place(place),
        })).ToList();

    /// <summary>The numbers are LSP's.</summary>
    static int KindOf(ISymbol symbol) => symbol switch
    {
        INamedTypeSymbol { TypeKind: TypeKind.Interface } => 11,
        INamedTypeSymbol { TypeKind: TypeKind.Enum } => 10,
        INamedTypeSymbol { TypeKind: TypeKind.Struct } => 23,
        INamedTypeSymbol => 5,
        IMethodSymbol { MethodKind: MethodKind.Ordinary } => 6,
        IPropertySymbol => 7,
        IFieldSymbol => 8,
        IEventSymbol => 24,
        _ => 0,
    };
}
