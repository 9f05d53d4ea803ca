//! The judge is `javac` on all of a module, Maven or Gradle.

use super::*;

const SHAPES: (&str, &str) = (
    "core/src/main/java/a/Shapes.java",
    "package a;\n\npublic class Shapes {\n  public static int area(int side) {\n    return side * side;\n  }\n}\n",
);
const MAIN: (&str, &str) = (
    "app/src/main/java/b/Main.java",
    "package b;\n\nimport a.Shapes;\n\nclass Main {\n  int total = Shapes.area(2);\n}\n",
);
const TEST: &str = "app/src/test/java/b/MainTest.java";
const PARAMETER: (&str, &str) = ("int side", "int side, int other");
const PARENT: &str =
    "<parent><groupId>g</groupId><artifactId>all</artifactId><version>1</version></parent>";

/// Lombok from Debian needs this JDK.
fn jdk() -> String {
    format!("{}/tools/oldest-jvm/lib/jvm/bin", home())
}

fn with_the_jdk(more: &str) -> String {
    format!("servers.javac.env.PATH = '{}:{more}/usr/bin:/bin'", jdk())
}

fn dependency(name: &str, more: &str) -> String {
    format!("<dependency><groupId>g</groupId><artifactId>{name}</artifactId>{more}</dependency>")
}

/// Two modules, whose local repository is `../m2`.
fn maven(of_core: &str, of_app: &str) -> Project {
    let managed = dependency("bom", "<version>1</version><type>pom</type><scope>import</scope>");
    let all = format!(
        "<project><groupId>g</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>\
         <properties><maven.compiler.release>11</maven.compiler.release></properties><modules><module>core</module><module>app</module></modules>\
         <dependencyManagement><dependencies>{managed}</dependencies></dependencyManagement></project>"
    );
    let module = |name, needs| {
        format!(
            "<project>{PARENT}<artifactId>{name}</artifactId><dependencies>{needs}</dependencies></project>"
        )
    };
    let of_app = dependency("core", "<version>${project.version}</version>") + of_app;
    with_servers(&[
        SHAPES,
        MAIN,
        ("pom.xml", &all),
        ("core/pom.xml", &module("core", of_core)),
        ("app/pom.xml", &module("app", &of_app)),
        (".mvn/maven.config", "-Dmaven.repo.local=../m2\n"),
    ])
    .committed()
}

/// Puts version 1 of an artifact with one empty class, `NAME.Part`, in the local repository.
fn publish(project: &Project, name: &str, inside: &str) {
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>{name}</artifactId><version>1</version>{inside}</project>"
    );
    project.shell(&format!(
        "mkdir -p ../m2/g/{name}/1 && cd ../m2/g/{name}/1 && echo '{pom}' > {name}-1.pom && echo 'package {name}; public class Part {{}}' > Part.java \
         && {0}/javac --release 11 -d . Part.java && {0}/jar cf {name}-1.jar {name}",
        jdk()
    ));
}

fn javac(class_path: &str) -> String {
    format!(
        "{}/javac --release 11 -cp '{class_path}' -d ../classes $(find . -path '*/main/*.java')",
        jdk()
    )
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_change_crosses_the_modules_of_a_maven_project() {
    let project = maven("", "");
    let trial = Trial::of(&project, &javac("")).await;
    let report = trial.breaks(SHAPES.0, PARAMETER, &format!("{}:6", MAIN.0)).await;
    holds(&report.to_string(), "Shapes.java:4: public static int area(int side, int other)");
    assert_eq!(report.verdict, Verdict::Proven);
    trial.would_break(SHAPES.0, PARAMETER, &[&format!("{}:6", MAIN.0)]).await;
    let report = trial
        .breaks(SHAPES.0, ("return", "List<String> names; return"), &format!("{}:5", SHAPES.0))
        .await;
    holds(&report.to_string(), "fix: at line 2 add `import java.util.List;`");
    // Its release has no such method, and this error is found only after the types.
    trial
        .breaks(SHAPES.0, ("side * side", "\"\".formatted().length()"), &format!("{}:5", SHAPES.0))
        .await;
    trial.breaks(SHAPES.0, ("return side * side;", ""), &format!("{}:6", SHAPES.0)).await;
    let copy = "core/src/main/java/a/Copy.java";
    trial
        .breaks_by(
            &format!("sed 's/public class/class/' {} > {copy}", SHAPES.0),
            &format!("rm {copy}"),
            &format!("{copy}:3"),
        )
        .await;
    left_nothing(&project);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn dependencies_come_from_the_local_repository_by_mavens_rules() {
    let project = maven(
        "",
        &(dependency("direct", "")
            + &dependency("testing", "<version>1</version><scope>test</scope>")),
    );
    let importing = |name: &str| {
        format!("package b;\n\nimport {name}.Part;\n\nclass User {{\n  Part part;\n}}\n")
    };
    let (agent, user) = (project.agent("").await, "app/src/main/java/b/User.java");
    let report = agent.write(user, &importing("direct")).await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "g:direct is not downloaded; run `mvn test-compile`");

    let of_direct = dependency("indirect", "<version>1</version>")
        + &dependency("hidden", "<version>1</version><optional>true</optional>");
    publish(
        &project,
        "bom",
        &format!(
            "<dependencyManagement><dependencies>{}</dependencies></dependencyManagement>",
            dependency("direct", "<version>1</version>")
        ),
    );
    publish(&project, "direct", &format!("<dependencies>{of_direct}</dependencies>"));
    for name in ["indirect", "hidden", "testing"] {
        publish(&project, name, "");
    }
    told(&agent.write(user, &importing("indirect")).await, "");
    told(&agent.write(TEST, &importing("testing").replace("User", "MainTest")).await, "");
    for name in ["hidden", "testing"] {
        told(&agent.write(user, &importing(name)).await, &format!("Edit {user}:3, Edit {user}:6"));
        told(&agent.write(user, &importing("direct")).await, "fixed 2");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_may_replace_its_parents_options_and_generate_classes() {
    let project = maven("", "");
    publish(&project, "bom", "");
    let plugin = |inside: &str| {
        format!("<build><plugins><plugin>{inside}</plugin></plugins></build></project>")
    };
    let compiler = |arguments: &str| {
        format!(
            "<artifactId>maven-compiler-plugin</artifactId><configuration><compilerArgs>{arguments}</compilerArgs></configuration>"
        )
    };
    let generator = "</plugin><plugin><artifactId>protobuf-maven-plugin</artifactId><executions><execution><goals><goal>compile</goal></goals></execution></executions>";
    for (file, inside) in [
        ("pom.xml", compiler("<arg>-Xlint:all</arg><arg>-Werror</arg>")),
        ("app/pom.xml", compiler("<arg>-parameters</arg>") + generator),
    ] {
        project.write(file, project.read(file).replace("</project>", &plugin(&inside)));
    }
    project.write("app/src/main/proto/a.proto", "message Greeting {}\n");
    let (agent, raw) = (project.agent("").await, "{\n  java.util.List all;");
    told(&agent.replace(MAIN.0, "{", raw).await, "");
    told(
        &agent.replace(SHAPES.0, "Shapes {", &format!("Shapes {raw}")).await,
        &format!("Edit {}:4", SHAPES.0),
    );
    let report = agent.replace(MAIN.0, "java.util.List", "Greeting").await;
    assert_eq!(report.findings, []);
    holds(
        &report.to_string(),
        "`Greeting` is not found, so its uses are not checked: the build may generate it",
    );
    told(&agent.replace(MAIN.0, "Greeting", "Farewell").await, &format!("Edit {}:6", MAIN.0));
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_sees_only_the_parts_of_the_jdk_that_it_requires() {
    let (project, declaration) = (maven("", ""), "core/src/main/java/module-info.java");
    project.write(declaration, "module core {\n  requires java.logging;\n}\n");
    project.write(SHAPES.0, SHAPES.1.replace("return", "java.util.logging.Level level; return"));
    let trial =
        Trial::of(&project, &format!("{}/javac -d ../classes $(find core -name '*.java')", jdk()))
            .await;
    trial.breaks(SHAPES.0, ("util.logging.Level", "sql.Date"), &format!("{}:5", SHAPES.0)).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_lombok_writes_is_seen_from_another_module() {
    let project = maven(&dependency("lombok", "<version>1</version><scope>provided</scope>"), "");
    let (lombok, file) = (
        format!("{}/tools/lombok/usr/share/java/lombok.jar", home()),
        "core/src/main/java/a/Box.java",
    );
    project.shell(&format!(
        "mkdir -p ../m2/g/lombok/1 && cp -L {lombok} ../m2/g/lombok/1/lombok-1.jar"
    ));
    project.write(
        file,
        "package a;\n\nimport lombok.Data;\n\n@Data\npublic class Box {\n  private int size;\n}\n",
    );
    let trial = Trial::configured(&project, &with_the_jdk(""), &javac(&lombok)).await;
    told(&trial.accepts(MAIN.0, &MAIN.1.replace('2', "new a.Box().getSize()")).await, "");
    trial.breaks(file, ("size", "width"), &format!("{}:6", MAIN.0)).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_a_build_file_all_files_are_one_program() {
    let project = with_servers(&[
        ("A.java", "class A {\n  int a = new Helper().size;\n}\n"),
        ("B.java", "class B {}\nclass Helper {\n  int size;\n}\n"),
    ]);
    let trial = Trial::of(&project, &format!("{}/javac -d ../classes *.java", jdk())).await;
    trial.breaks("B.java", ("size", "width"), "A.java:2").await;
    trial.breaks_by("mv B.java ..", "mv ../B.java .", "A.java:2").await;
    trial.breaks("A.java", ("int a =", "int a = (("), "A.java:2").await;
    let report =
        trial.agent.write("C.java", "import org.other.Part;\nclass C { Part part; }\n").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "`org.other` is not found");
}

/// The artifacts are Debian's, with their own descriptions and parents. Each case has the dependencies of `core`,
/// those of `app`, and those that a BOM manages.
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_each_source_set_sees_the_classes_that_maven_shows_it() {
    const CLASSES: [&str; 6] = [
        "a.Shapes",
        "org.apache.http.client.HttpClient",
        "org.apache.http.HttpHost",
        "org.apache.commons.codec.Decoder",
        "org.junit.Test",
        "org.hamcrest.Matcher",
    ];
    let real = |name: &str, more: &str| {
        let [group, artifact, version] = name.split(':').collect::<Vec<_>>()[..] else { panic!() };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>{more}</dependency>"
        )
    };
    let http = |more| real("org.apache.httpcomponents:httpclient:debian", more);
    let junit = |more| real("junit:junit:4.x", more);
    let no_codec = "<exclusions><exclusion><groupId>commons-codec</groupId><artifactId>*</artifactId></exclusion></exclusions>";
    let [test, provided, runtime] =
        ["test", "provided", "runtime"].map(|it| format!("<scope>{it}</scope>"));
    let tools = format!("{}/tools/maven", home());
    let (core, codec) =
        ("org.apache.httpcomponents:httpcore:debian", "commons-codec:commons-codec:debian");
    for (of_core, of_app, managed) in [
        (http(no_codec), junit(&test), String::new()),
        (http(&runtime) + &junit("<optional>true</optional>"), String::new(), String::new()),
        (http(&provided), junit(&provided), String::new()),
        (junit(""), http(&runtime), String::new()),
        (http(""), real(core, &test), real(codec, &runtime)),
    ] {
        let project = maven(&of_core, &of_app);
        project.shell(&format!(
            "cp -rL {tools}/usr/share/maven-repo ../m2; sed -i 's|<project>|&<modelVersion>4.0.0</modelVersion>|' pom.xml */pom.xml"
        ));
        let managed = format!(
            "<dependencyManagement><dependencies>{managed}</dependencies></dependencyManagement>"
        );
        publish(&project, "bom", &format!("<packaging>pom</packaging>{managed}"));
        // Those that this Maven would choose are not among Debian's.
        let plugins = [("compiler", "3.10.1"), ("resources", "3.3.0")].map(|(name, version)| {
            format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
        });
        let build = format!("<build><plugins>{}</plugins></build></project>", plugins.concat());
        project.write("pom.xml", project.read("pom.xml").replace("</project>", &build));
        let agent = project.agent("").await;
        for set in ["main", "test"] {
            let file = format!("app/src/{set}/java/User.java");
            let fields =
                CLASSES.iter().zip('a'..).map(|(class, name)| format!("  {class} {name};\n"));
            let report = agent
                .write(&file, &format!("class User {{\n{}}}\n", fields.collect::<String>()))
                .await;
            project.shell(&format!(
                ": > ../rejected; rm -rf ../copy; cp -r . ../copy; cd ../copy; JAVA_HOME={}/.. {tools}/bin/mvn -q -B -o test-compile > ../build.log \
                 || grep -o 'User.java:.[0-9]*' ../build.log | tr -dc '0-9\\n' | sort -u | grep . > ../rejected || {{ cat ../build.log; false; }}",
                jdk()
            ));
            let expected: Vec<_> = project
                .read("../rejected")
                .lines()
                .map(|line| format!("Edit {file}:{line}"))
                .collect();
            assert_eq!(
                (findings(&report), report.verdict),
                (expected, Verdict::Proven),
                "{of_core}\n{of_app}\n{report}"
            );
            agent.run(&format!("rm {file}")).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_gradle_is_asked_what_each_source_set_sees() {
    let build = |needs: &str| {
        format!(
            "plugins {{ id 'java-library' }}\nrepositories {{ maven {{ url = rootProject.file('../m2') }} }}\ndependencies {{ {needs} }}\n"
        )
    };
    let project = with_servers(&[
        SHAPES,
        MAIN,
        ("settings.gradle", "include 'core', 'app'\n"),
        ("core/build.gradle", &build("api 'g:shown:1'; implementation 'g:hidden:1'")),
        ("app/build.gradle", &build("implementation project(':core')")),
        (TEST, "package b;\n\nclass MainTest {\n  int total = new Main().total;\n}\n"),
    ])
    .committed();
    publish(&project, "shown", "");
    publish(&project, "hidden", "");
    let (tools, home) = (format!("{}/tools/gradle", home()), project.outside.join("gradle"));
    let config = format!(
        "servers.javac.env = {{ PATH = '{tools}/bin:/usr/bin:/bin', JAVA_HOME = '{tools}/lib/jvm', GRADLE_USER_HOME = '{}' }}",
        home.display()
    );
    let judge = format!(
        "rm -rf ../copy; cp -r . ../copy; cd ../copy; JAVA_HOME={tools}/lib/jvm {tools}/bin/gradle -g {} --offline --no-daemon testClasses",
        home.display()
    );
    let trial = Trial::configured(&project, &config, &judge).await;
    assert_eq!(
        trial.breaks(SHAPES.0, PARAMETER, &format!("{}:6", MAIN.0)).await.verdict,
        Verdict::Proven
    );
    trial.breaks(MAIN.0, ("int total", "shown.Part part; int sum"), &format!("{TEST}:4")).await;
    trial
        .breaks(MAIN.0, ("int total", "hidden.Part part; int total"), &format!("{}:6", MAIN.0))
        .await;
    left_nothing(&project);
    let report = trial
        .agent
        .replace(
            "app/build.gradle",
            "implementation",
            "implementation 'g:absent:1'; implementation",
        )
        .await;
    assert_eq!(report.findings, []);
    holds(&report.to_string(), "g:absent is not downloaded; run `gradle testClasses`");
}
