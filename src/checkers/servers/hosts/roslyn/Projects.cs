using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.MSBuild;
using Microsoft.CodeAnalysis.Text;

/// <summary>The projects that have been asked about, as MSBuild describes them, under the texts of the open documents.</summary>
sealed class Projects(Sdk sdk)
{
    readonly Dictionary<string, string> open = [];
    /// <summary>The files whose text, or whose being there, may differ from what <see cref="solution"/> has.</summary>
    readonly HashSet<string> outdated = [];
    /// <summary>All files that have ever been outdated.</summary>
    readonly HashSet<string> touched = [];
    /// <summary>For each project file that was to be loaded, what it lacks.</summary>
    readonly Dictionary<string, string?> lacks = [];
    /// <summary>The files of the loaded projects as MSBuild listed them.</summary>
    readonly Dictionary<string, List<ProjectId>> listed = [];
    /// <summary>The new files about which MSBuild has been asked. Those that it did not list belong to no project.</summary>
    readonly HashSet<string> evaluated = [];
    MSBuildWorkspace workspace = MSBuildWorkspace.Create();
    Solution? solution;

    public IEnumerable<string> OpenFiles => open.Keys;

    /// <summary>A text of null closes the document.</summary>
    public void Show(string file, string? text)
    {
        if (text is null)
        {
            open.Remove(file);
        }
        else
        {
            open[file] = text;
        }
        outdated.Add(file);
    }

    public void Notice(IEnumerable<string> files) => outdated.UnionWith(files);

    public string? LackOf(string file) => ProjectsAbove(file).Select(lacks.GetValueOrDefault).FirstOrDefault(it => it is not null);

    /// <summary>The current state, with the projects of these files loaded.</summary>
    public async Task<Solution> With(IEnumerable<string> files)
    {
        if (outdated.Any(MayChangeAList))
        {
            workspace.Dispose();
            workspace = MSBuildWorkspace.Create();
            solution = null;
            lacks.Clear();
        }
        foreach (string project in files.SelectMany(ProjectsAbove).Distinct().Where(it => !lacks.ContainsKey(it)))
        {
            await Load(project);
        }
        solution ??= workspace.CurrentSolution;
        foreach (string file in outdated)
        {
            solution = WithCurrentText(solution, file);
        }
        touched.UnionWith(outdated);
        outdated.Clear();
        return solution;
    }

    public SourceText? TextOf(string file)
    {
        if (open.TryGetValue(file, out string? text))
        {
            return SourceText.From(text, System.Text.Encoding.UTF8);
        }
        return File.Exists(file) ? SourceText.From(File.ReadAllText(file), System.Text.Encoding.UTF8) : null;
    }

    async Task Load(string project)
    {
        var known = workspace.CurrentSolution.ProjectIds;
        lacks[project] = await sdk.Restore(project);
        try
        {
            int earlier = workspace.Diagnostics.Count;
            await workspace.OpenProjectAsync(project);
            var failures = workspace.Diagnostics.Skip(earlier).Where(it => it.Kind == WorkspaceDiagnosticKind.Failure);
            bool hasReferences = workspace.CurrentSolution.Projects.Where(it => it.FilePath == project).All(it => it.MetadataReferences.Any());
            lacks[project] ??= hasReferences ? null : $"MSBuild cannot load it ({failures.FirstOrDefault()?.Message}); run `dotnet build` to see why";
        }
        catch (Exception error) when (error is InvalidOperationException or IOException)
        {
            lacks[project] ??= $"MSBuild cannot load it ({error.Message}); run `dotnet build` to see why";
        }
        foreach (Project added in workspace.CurrentSolution.Projects.Where(it => !known.Contains(it.Id)))
        {
            lacks.TryAdd(added.FilePath!, lacks[project]);
            lacks[project] ??= await BuildGenerators(added);
        }
        // The workspace knows nothing of what has changed since it was made.
        outdated.UnionWith(touched);
        listed.Clear();
        foreach (Document document in workspace.CurrentSolution.Projects.SelectMany(it => it.Documents))
        {
            listed.TryAdd(document.FilePath!, []);
            listed[document.FilePath!].Add(document.Project.Id);
        }
        solution = workspace.CurrentSolution;
    }

    /// <summary>A source generator that is a project here must be compiled before it can run. Returns the first error.</summary>
    static async Task<string?> BuildGenerators(Project project)
    {
        var references = Regex.Matches(File.ReadAllText(project.FilePath!), "<ProjectReference [^>]*OutputItemType=\"Analyzer\"[^>]*>");
        foreach (Match reference in references)
        {
            string relative = Regex.Match(reference.Value, "Include=\"([^\"]*)").Groups[1].Value.Replace('\\', '/');
            if (await Sdk.Build(Path.Combine(Path.GetDirectoryName(project.FilePath)!, relative)) is { } error)
            {
                return $"its source generator does not build ({error})";
            }
        }
        return null;
    }

    /// <summary>Whether a saved file has come of which only MSBuild can say who compiles it.</summary>
    bool MayChangeAList(string file)
    {
        if (solution is null || !File.Exists(file) || listed.ContainsKey(file) || !solution.GetDocumentIdsWithFilePath(file).IsEmpty)
        {
            return false;
        }
        bool ChoosesItsFiles(string project) => Regex.IsMatch(File.ReadAllText(project), "<Compile (Include|Remove)|EnableDefault(Compile)?Items|DefaultItemExcludes");
        return Path.GetExtension(file) is ".razor" or ".cshtml" ? ProjectsAbove(file).Any(lacks.ContainsKey)
            : Path.GetExtension(file) is ".cs" && ProjectsAbove(file).Any(it => lacks.ContainsKey(it) && ChoosesItsFiles(it)) && evaluated.Add(file);
    }

    Solution WithCurrentText(Solution solution, string file)
    {
        var ids = solution.GetDocumentIdsWithFilePath(file);
        SourceText? text = ids.IsEmpty && Path.GetExtension(file) != ".cs" ? null : TextOf(file);
        foreach (DocumentId id in ids)
        {
            bool isSource = solution.ContainsDocument(id);
            solution = text is null ? (isSource ? solution.RemoveDocument(id) : solution.ContainsAdditionalDocument(id) ? solution.RemoveAdditionalDocument(id) : solution)
                : isSource ? (IsSame(solution.GetDocument(id)!, text) ? solution : solution.WithDocumentText(id, text))
                : solution.ContainsAdditionalDocument(id) ? solution.WithAdditionalDocumentText(id, text)
                : solution;
        }
        if (ids.IsEmpty && text is not null)
        {
            var homes = listed.TryGetValue(file, out var earlier) ? earlier
                : evaluated.Contains(file) ? []
                : solution.Projects.Where(it => ProjectsAbove(file).Contains(it.FilePath)).Select(it => it.Id).ToList();
            foreach (ProjectId home in homes)
            {
                solution = solution.AddDocument(DocumentId.CreateNewId(home), Path.GetFileName(file), text, filePath: file);
            }
        }
        return solution;
    }

    static bool IsSame(Document document, SourceText text) => document.TryGetText(out SourceText? held) && held.ContentEquals(text);

    /// <summary>The project files in the nearest folder that has any. Its output folders are no part of a project.</summary>
    static string[] ProjectsAbove(string file)
    {
        for (string below = file; Path.GetDirectoryName(below) is { } folder; below = folder)
        {
            if (Directory.Exists(folder) && Directory.GetFiles(folder, "*.csproj") is { Length: > 0 } found)
            {
                return Path.GetFileName(below) is "bin" or "obj" ? [] : found;
            }
        }
        return [];
    }
}
