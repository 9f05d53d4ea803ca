using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;

/// <summary>What can be told of the project files under the root without MSBuild.</summary>
static class ProjectFiles
{
    static readonly Lazy<List<string>> All = new(() => Under(Environment.CurrentDirectory).ToList());
    static readonly Lazy<string[]> Linking = new(() => All.Value.Where(it => it.EndsWith(".csproj") && Has(it, @"<Compile\s[^>]*Include=""[^""]*(\.\.|\$\()|\.projitems")).ToArray());

    /// <summary>Those that may compile a file: in the nearest folder that has any, or else those that take files from elsewhere.</summary>
    public static string[] Of(string file) => Above(file) ?? Linking.Value;

    /// <summary>Null if no folder above it has one. Its output folders are no part of a project.</summary>
    public static string[]? Above(string file)
    {
        for (string below = file; Path.GetDirectoryName(below) is { } folder; below = folder)
        {
            if (Directory.Exists(folder) && Directory.GetFiles(folder, "*.csproj") is { Length: > 0 } found)
            {
                return Path.GetFileName(below) is "bin" or "obj" ? [] : found;
            }
        }
        return null;
    }

    public static bool ChoosesItsFiles(string project) => Has(project, @"<Compile\s[^>]*(Include|Remove)|EnableDefault(Compile)?Items|DefaultItemExcludes|\.projitems");

    /// <summary>The projects that it needs as assemblies: its source generators, and those in other languages.</summary>
    public static IEnumerable<string> ToBuildFor(Project project)
    {
        var unbuilt = project.AnalyzerReferences.Select(it => it.FullPath).Where(it => !File.Exists(it)).Select(Path.GetFileNameWithoutExtension).ToList();
        var generators = All.Value.Where(it => unbuilt.Contains(Path.GetFileNameWithoutExtension(it)));
        return generators.Concat(InOtherLanguagesFor(project));
    }

    public static IEnumerable<string> InOtherLanguagesFor(Project project) =>
        Regex.Matches(File.ReadAllText(project.FilePath!), @"Include=""([^""$*]*\.(?:fs|vb)proj)""")
            .Select(it => Path.GetFullPath(it.Groups[1].Value.Replace('\\', '/'), Path.GetDirectoryName(project.FilePath)!));

    static bool Has(string project, string pattern) => Regex.IsMatch(File.ReadAllText(project), pattern);

    static IEnumerable<string> Under(string folder)
    {
        var options = new EnumerationOptions { AttributesToSkip = FileAttributes.Hidden | FileAttributes.ReparsePoint };
        var below = Directory.GetDirectories(folder, "*", options).Where(it => Path.GetFileName(it) is not ("bin" or "obj" or "node_modules"));
        return Directory.GetFiles(folder, "*.??proj", options).Concat(below.SelectMany(Under));
    }
}
