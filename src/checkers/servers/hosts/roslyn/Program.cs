using System.Runtime.Loader;

// Roslyn is loaded from the SDK, so nothing here may name one of its types.
string sdk = (string)AppContext.GetData("Sdk")!;
AssemblyLoadContext.Default.Resolving += (context, name) =>
    new[] { "DotnetTools/dotnet-format", "Roslyn/bincore", "" }
        .Select(folder => Path.Combine(sdk, folder, name.Name + ".dll"))
        .Where(File.Exists)
        .Select(context.LoadFromAssemblyPath)
        .FirstOrDefault();

// Source generators may print, and standard output is the protocol.
Stream output = Console.OpenStandardOutput();
Console.SetOut(Console.Error);
await Server.Serve(new BufferedStream(Console.OpenStandardInput()), output, scratch: args[0]);
