using System.Diagnostics;
using System.Text.RegularExpressions;

/// <summary>Runs <c>dotnet</c> on a project, offline, and with all output in the scratch folder.</summary>
sealed class Sdk
{
    public static readonly string Version = new DirectoryInfo((string)AppContext.GetData("Sdk")!).Name;

    readonly string packages;
    readonly string outputs;

    public Sdk(string scratch)
    {
        // MSBuild takes a variable for a property, in the processes that Roslyn starts too.
        Environment.SetEnvironmentVariable("CustomAfterDirectoryBuildProps", Path.Combine(scratch, "Private.props"));
        outputs = Directory.CreateDirectory(Path.Combine(scratch, "projects")).FullName;
        string home = Environment.GetFolderPath(Environment.SpecialFolder.UserProfile);
        string downloaded = Environment.GetEnvironmentVariable("NUGET_PACKAGES") ?? Path.Combine(home, ".nuget", "packages");
        packages = Directory.Exists(downloaded) ? downloaded : Directory.CreateDirectory(Path.Combine(scratch, "none")).FullName;
    }

    /// <summary>Returns what is lacking, with the command that mends it.</summary>
    public async Task<string?> Restore(string project)
    {
        // With a lock file, which it would otherwise write, it takes the versions that the project has.
        string lockFile = Path.Combine(Path.GetDirectoryName(project)!, "packages.lock.json");
        string locking = File.Exists(lockFile) ? "-p:RestoreLockedMode=true" : "-p:RestorePackagesWithLockFile=false";
        string? error = await Run("restore", project, "--source", packages, "-p:NuGetAudit=false", "-p:TreatWarningsAsErrors=false", locking);
        Match package = Regex.Match(error ?? "", @"NU110\d: Unable to (?:find package|resolve) '?([\w.-]*\w)");
        return package.Success ? $"{package.Groups[1]} is not downloaded; run `dotnet restore`"
            : error is null ? null
            : $"it cannot be restored offline ({error}); run `dotnet restore`";
    }

    /// <summary>Returns the first error.</summary>
    public static Task<string?> Build(string project) => Run("build", project, "--no-restore");

    /// <summary>What <see cref="Build"/> has made of a project.</summary>
    public string? AssemblyOf(string project)
    {
        string name = Path.GetFileNameWithoutExtension(project);
        var folders = Directory.GetDirectories(outputs, name + "+*").Select(it => Path.Combine(it, "bin")).Where(Directory.Exists);
        return folders.SelectMany(it => Directory.GetFiles(it, name + ".dll", SearchOption.AllDirectories)).FirstOrDefault();
    }

    static async Task<string?> Run(params string[] arguments)
    {
        var start = new ProcessStartInfo(Environment.ProcessPath!, [.. arguments, "--disable-build-servers", "--verbosity", "quiet"])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        };
        using Process process = Process.Start(start)!;
        string output = await process.StandardOutput.ReadToEndAsync();
        await process.WaitForExitAsync();
        Match error = Regex.Match(output, @"\berror (.*?)(?: \[[^\[\]]*\])?\r?$", RegexOptions.Multiline);
        return process.ExitCode == 0 ? null : error.Success ? error.Groups[1].Value.TrimStart(':', ' ') : "it failed";
    }
}
