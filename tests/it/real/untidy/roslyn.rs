//! The judge is `dotnet build`, on a copy of the project.

use super::*;

const SHAPES: (&str, &str) = (
    "Core/Shapes.cs",
    "namespace Core;\n\npublic static class Shapes\n{\n    public static int Area(int side)\n    {\n        return side * side;\n    }\n}\n",
);
const PARAMETER: (&str, &str) = ("int side", "int side, int other");

fn project_file(properties: &str, items: &str) -> String {
    format!(
        "<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>{properties}</PropertyGroup>\
         <ItemGroup>{items}</ItemGroup></Project>"
    )
}

fn solution(properties: &str, items: &str) -> Project {
    with_servers(&[
        SHAPES,
        ("App/Program.cs", "using Core;\n\nSystem.Console.WriteLine(Shapes.Area(2));\n"),
        ("Core/Core.csproj", &project_file(properties, items)),
        (
            "App/App.csproj",
            &project_file(
                "<OutputType>Exe</OutputType>",
                "<ProjectReference Include=\"..\\Core\\Core.csproj\" />",
            ),
        ),
    ])
    .committed()
}

fn dotnet(sdk: &str) -> String {
    format!(
        "DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_LTTNG=0 \
         DOTNET_CLI_HOME=$PWD/../copy {}/{sdk}/lib/dotnet/dotnet",
        home()
    )
}

fn build_with(sdk: &str) -> String {
    format!(
        "mkdir -p ../copy; find ../copy -name '*.cs' -not -path '*/obj/*' -delete; cp -r * ../copy; cd ../copy; \
         {} build App --disable-build-servers --source $PWD -p:NuGetAudit=false",
        dotnet(sdk)
    )
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_change_crosses_the_projects_of_a_solution() {
    let project = solution("", "");
    let trial = Trial::of(&project, &build_with("servers/roslyn")).await;
    let report = trial.breaks(SHAPES.0, PARAMETER, "App/Program.cs:3").await;
    holds(&report.to_string(), "see Core/Shapes.cs:5: public static int Area(int side, int other)");
    assert_eq!(report.verdict, Verdict::Proven);
    trial.would_break(SHAPES.0, PARAMETER, &["App/Program.cs:3"]).await;
    let report =
        trial.agent.replace(SHAPES.0, "return", "StringBuilder text = new(); return").await;
    holds(&report.to_string(), "fix: at line 1 add `using System.Text;`");
    project.shell("git checkout -q .; test ! -e Core/obj -a ! -e Core/bin");
    left_nothing(&project);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_the_projects_settings_decide_what_is_compiled_and_what_fails() {
    let project = solution(
        "<TreatWarningsAsErrors>true</TreatWarningsAsErrors><Nullable>enable</Nullable>",
        "<Compile Remove=\"Old/**\" />",
    );
    let trial = Trial::of(&project, &build_with("servers/roslyn")).await;
    trial
        .breaks(
            SHAPES.0,
            ("return", "string text = null; side += text?.Length ?? 0; return"),
            "Core/Shapes.cs:7",
        )
        .await;
    trial
        .breaks_by(
            "echo 'class B { public string b = 1; }' > Core/B.cs",
            "rm Core/B.cs",
            "Core/B.cs:1",
        )
        .await;
    let generated = "using System.Text.RegularExpressions;\npartial class C { [GeneratedRegex(\"a+\")] public static partial Regex A(); }\n";
    told(&trial.accepts("Core/C.cs", generated).await, "");
    let report = trial.accepts("Core/Old/D.cs", "class D { string d = 1; }\n").await;
    holds(&report.to_string(), "no .csproj compiles it");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_linked_files_other_languages_and_a_folder_for_the_output() {
    let items = "<Compile Include=\"../Shared/*.cs\" /><ProjectReference Include=\"../Basic/Basic.vbproj\" />";
    let project = solution("<OutputPath>../out/</OutputPath>", items);
    project.write("Basic/Basic.vbproj", project_file("", ""));
    project.write("Basic/Part.vb", "Public Class Part\nEnd Class\n");
    let trial = Trial::of(&project, &build_with("servers/roslyn")).await;
    told(&trial.accepts("Core/A.cs", "class A { Basic.Part part = new(); }\n").await, "");
    told(&trial.accepts("Shared/Linked.cs", "class Linked {}\n").await, "");
    told(&trial.accepts("Core/A.cs", "class A { Linked linked = new(); }\n").await, "");
    trial.breaks("Shared/Linked.cs", ("Linked", "Other"), "Core/A.cs:1").await;
    project.shell("test ! -e out -a ! -e Basic/obj");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_a_source_generator_of_the_solution_is_built_and_run() {
    let project = solution(
        "",
        "<ProjectReference Include=\"../Maker/Maker.csproj\"><OutputItemType>Analyzer</OutputItemType><ReferenceOutputAssembly>false</ReferenceOutputAssembly></ProjectReference>",
    );
    project.write("Maker/Maker.csproj", project_file("", "<Reference Include=\"$(MSBuildExtensionsPath)/Roslyn/bincore/Microsoft.CodeAnalysis.dll\" />"));
    project.write("Maker/Maker.cs", "using Microsoft.CodeAnalysis;\n[Generator] public class Maker : IIncrementalGenerator {\n  \
        public void Initialize(IncrementalGeneratorInitializationContext it) =>\n    \
        it.RegisterPostInitializationOutput(output => output.AddSource(\"Made\", \"class Made {}\"));\n}\n");
    let trial = Trial::of(&project, &build_with("servers/roslyn")).await;
    told(&trial.accepts("Core/A.cs", "class A { Made made = new(); }\n").await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_an_error_that_an_analyzer_suppresses_is_not_told() {
    let project = solution(
        "<WarningsAsErrors>CS0219;CS0162</WarningsAsErrors>",
        "<ProjectReference Include=\"../Maker/Maker.csproj\"><OutputItemType>Analyzer</OutputItemType><ReferenceOutputAssembly>false</ReferenceOutputAssembly></ProjectReference>",
    );
    project.write("Maker/Maker.csproj", project_file("", "<Reference Include=\"$(MSBuildExtensionsPath)/Roslyn/bincore/Microsoft.CodeAnalysis.dll\" />"));
    project.write("Maker/Maker.cs", "using Microsoft.CodeAnalysis;\nusing Microsoft.CodeAnalysis.Diagnostics;\n\
        [DiagnosticAnalyzer(\"C#\")] public class Quiet : DiagnosticSuppressor {\n  \
        static readonly SuppressionDescriptor Rule = new(\"Q1\", \"CS0219\", \"It is meant.\");\n  \
        public override System.Collections.Immutable.ImmutableArray<SuppressionDescriptor> SupportedSuppressions => [Rule];\n  \
        public override void ReportSuppressions(SuppressionAnalysisContext it) {\n    \
        foreach (var found in it.ReportedDiagnostics) it.ReportSuppression(Suppression.Create(Rule, found));\n  }\n}\n");
    let trial = Trial::of(&project, &build_with("servers/roslyn")).await;
    told(&trial.accepts("Core/A.cs", "class A { void F() { int unused = 1; } }\n").await, "");
    trial.breaks("Core/A.cs", ("int unused", "return; int unused"), "Core/A.cs:1").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_a_missing_package_is_one_line_with_the_command() {
    let project = solution("", "<PackageReference Include=\"Absent.Package\" Version=\"1.0.0\" />");
    let report = project
        .agent("")
        .await
        .replace(SHAPES.0, "namespace", "using Absent.Package;\nnamespace")
        .await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "Absent.Package is not downloaded; run `dotnet restore`");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_a_package_counts_once_the_user_has_restored_it() {
    let project =
        solution("", "<PackageReference Include=\"Newtonsoft.Json\" Version=\"6.0.8\" />");
    let (feed, packages) =
        (format!("{}/tools/nuget/usr/share/nupkg", home()), project.outside.join("packages"));
    let config = format!("servers.roslyn.env.NUGET_PACKAGES = '{}'", packages.display());
    let (workspace, user) = (project.open(&config).await, "App/User.cs");
    let text = "class User { string text = Newtonsoft.Json.JsonConvert.SerializeObject(1); }\n";
    let agent = project.agent_in(&workspace);
    let report = agent.write(user, text).await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "Newtonsoft.Json is not downloaded; run `dotnet restore`");

    let dotnet = dotnet("servers/roslyn");
    let build =
        format!("export NUGET_PACKAGES={}; {}", packages.display(), build_with("servers/roslyn"));
    project.shell("mkdir ../copy; printf 'obj\\nbin\\n' >> .git/info/exclude");
    agent
        .run(&format!(
            "{dotnet} restore App --packages {} --source {feed} -p:NuGetAudit=false",
            packages.display()
        ))
        .await;
    let trial = Trial {
        project: &project,
        workspace,
        agent,
        build: format!("({build}) >../build.log 2>&1"),
    };
    trial.builds(true);
    let report = trial.breaks(user, ("SerializeObject", "Serialise"), &format!("{user}:1")).await;
    assert_eq!(report.verdict, Verdict::Proven);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_the_oldest_sdk() {
    let (project, sdk) = (solution("", ""), format!("{}/tools/oldest-dotnet/lib/dotnet", home()));
    let config =
        format!("servers.roslyn.env = {{ PATH = '{sdk}:/usr/bin:/bin', DOTNET_ROOT = '{sdk}' }}");
    project.write("global.json", r#"{"sdk": {"version": "8.0.408"}}"#);
    let trial = Trial::configured(&project, &config, &build_with("tools/oldest-dotnet")).await;
    assert_eq!(
        trial.breaks(SHAPES.0, PARAMETER, "App/Program.cs:3").await.verdict,
        Verdict::Proven
    );
}
