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
    /// <summary>For each project that others need as an assembly, why it could not be built.</summary>
    readonly Dictionary<string, string?> built = [];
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

    public string? LackOf(string file) => ProjectFiles.Of(file).Select(lacks.GetValueOrDefault).FirstOrDefault(it => it is not null);

    /// <summary>The current state, with the projects of these files loaded.</summary>
    public async Task<Solution> With(IEnumerable<string> files)
    {
        if (outdated.Any(MayChangeAList))
        {
            Forget();
        }
        var wanted = files.SelectMany(ProjectFiles.Of).Distinct().ToList();
        while (wanted.Find(it => !lacks.ContainsKey(it)) is { } project)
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

    void Forget()
    {
        workspace.Dispose();
        workspace = MSBuildWorkspace.Create();
        solution = null;
        lacks.Clear();
    }

    async Task Load(string project)
    {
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
        var needed = workspace.CurrentSolution.Projects.SelectMany(ProjectFiles.ToBuildFor).Distinct().ToList();
        if (needed.Except(built.Keys).ToList() is { Count: > 0 } unbuilt)
        {
            foreach (string other in unbuilt)
            {
                built[other] = await Sdk.Build(other) is { } error ? $"{Path.GetFileName(other)} does not build ({error})" : null;
            }
            // Roslyn looks for an assembly only as it loads a project.
            Forget();
            return;
        }
        foreach (Project loaded in workspace.CurrentSolution.Projects)
        {
            string? failure = ProjectFiles.ToBuildFor(loaded).Select(it => built[it]).FirstOrDefault(it => it is not null);
            lacks[loaded.FilePath!] = lacks.GetValueOrDefault(loaded.FilePath!, lacks[project]) ?? failure;
        }
        // The workspace knows nothing of what has changed since it was made.
        outdated.UnionWith(touched);
        listed.Clear();
        foreach (Document document in workspace.CurrentSolution.Projects.SelectMany(it => it.Documents))
        {
            listed.TryAdd(document.FilePath!, []);
            listed[document.FilePath!].Add(document.Project.Id);
        }
        solution = WithOtherLanguagesAsAssemblies(workspace.CurrentSolution);
    }

    Solution WithOtherLanguagesAsAssemblies(Solution loaded)
    {
        Solution result = loaded.Projects.Where(it => it.Language != LanguageNames.CSharp).Aggregate(loaded, (all, it) => all.RemoveProject(it.Id));
        foreach (Project project in result.Projects)
        {
            var upstream = loaded.GetProjectDependencyGraph().GetProjectsThatThisProjectTransitivelyDependsOn(project.Id).Select(loaded.GetProject);
            var others = upstream.Append(project).SelectMany(it => ProjectFiles.InOtherLanguagesFor(it!)).Distinct();
            var assemblies = others.Select(sdk.AssemblyOf).OfType<string>().Where(it => project.MetadataReferences.All(known => known.Display != it));
            result = result.AddMetadataReferences(project.Id, assemblies.Select(it => MetadataReference.CreateFromFile(it)));
        }
        return result;
    }

    /// <summary>Whether a saved file has come of which only MSBuild can say who compiles it.</summary>
    bool MayChangeAList(string file)
    {
        if (solution is null || !File.Exists(file) || listed.ContainsKey(file) || !solution.GetDocumentIdsWithFilePath(file).IsEmpty)
        {
            return false;
        }
        return Path.GetExtension(file) is ".razor" or ".cshtml" ? ProjectFiles.Of(file).Any(lacks.ContainsKey)
            : Path.GetExtension(file) is ".cs" && ProjectFiles.Of(file).Any(it => lacks.ContainsKey(it) && ProjectFiles.ChoosesItsFiles(it)) && evaluated.Add(file);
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
                : solution.Projects.Where(it => ProjectFiles.Above(file)?.Contains(it.FilePath) == true).Select(it => it.Id).ToList();
            foreach (ProjectId home in homes)
            {
                solution = solution.AddDocument(DocumentId.CreateNewId(home), Path.GetFileName(file), text, filePath: file);
            }
        }
        return solution;
    }

    static bool IsSame(Document document, SourceText text) => document.TryGetText(out SourceText? held) && held.ContentEquals(text);
}
