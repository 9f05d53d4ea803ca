import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The source sets of a Maven project. Maven is not run, since offline it often lacks its own plugins. */
final class Maven {
  private static final Set<String> HIDDEN_FROM_MAIN = Set.of("test", "runtime");
  private static final String FETCH = "run `mvn test-compile`";

  private final Repository repository;
  /** The main set and the set of tests of each module, by its name. */
  private final Map<String, List<SourceSet>> sets = new HashMap<>();

  Maven(Path root) throws IOException {
    repository = new Repository(root);
    addModule(root.resolve("pom.xml"));
  }

  List<SourceSet> sourceSets() throws IOException {
    for (Pom pom : repository.modules.values()) {
      describe(pom, false);
      describe(pom, true);
    }
    return sets.values().stream().flatMap(List::stream).toList();
  }

  private void addModule(Path file) throws IOException {
    Pom pom = repository.read(file);
    if (repository.modules.putIfAbsent(pom.name(), pom) == null) {
      sets.put(pom.name(), List.of(new SourceSet(), new SourceSet()));
      for (String name : pom.own("modules/module").map(it -> pom.text(it, "")).toList()) {
        Path module = pom.folder.resolve(name).normalize();
        addModule(Files.isDirectory(module) ? module.resolve("pom.xml") : module);
      }
    }
  }

  private void describe(Pom pom, boolean isOfTests) throws IOException {
    SourceSet set = sets.get(pom.name()).get(isOfTests ? 1 : 0);
    if (isOfTests) {
      set.upstream.add(sets.get(pom.name()).get(0));
    }
    addFolders(set, pom, isOfTests);
    addOptions(set, pom, isOfTests);
    List<Dependency> direct = repository.declared(pom, pom.all("dependencies/dependency"));
    for (Dependency it : repository.closure(pom, direct, isOfTests ? Set.of() : HIDDEN_FROM_MAIN)) {
      if (sets.containsKey(it.name())) {
        set.upstream.add(sets.get(it.name()).get(it.classifier().equals("tests") ? 1 : 0));
      } else {
        addJar(set, set.classPath, it);
      }
    }
    var processors = repository.declared(pom, compilerList(pom, "annotationProcessorPaths", isOfTests));
    repository.closure(pom, processors, Set.of()).forEach(it -> addJar(set, set.processorPath, it));
    if (pom.missingParent != null) {
      set.lack = pom.missingParent + " is not downloaded; " + FETCH;
    }
  }

  private void addJar(SourceSet set, Set<Path> path, Dependency it) {
    if (Files.exists(repository.jar(it))) {
      path.add(repository.jar(it));
    } else if (set.lack == null && Set.of("", "jar", "test-jar", "bundle").contains(it.type())) {
      set.lack = it.name() + " is not downloaded; " + FETCH;
    }
  }

  private static void addFolders(SourceSet set, Pom pom, boolean isOfTests) throws IOException {
    String kind = isOfTests ? "test" : "main";
    var named = pom.all(isOfTests ? "build/testSourceDirectory" : "build/sourceDirectory").map(it -> pom.text(it, ""));
    set.folders.add(pom.folder.resolve(named.findFirst().orElse("src/" + kind + "/java")).normalize());
    pom.all("build/plugins/plugin/executions/execution")
        .filter(it -> pom.text(it, "goals/goal").equals(isOfTests ? "add-test-source" : "add-source"))
        .flatMap(it -> Pom.under(it, "configuration/sources/*"))
        .forEach(it -> set.folders.add(pom.folder.resolve(pom.text(it, "")).normalize()));
    Path generated = pom.folder.resolve(isOfTests ? "target/generated-test-sources" : "target/generated-sources");
    if (Files.isDirectory(generated)) {
      // What annotation processors wrote there, they write anew.
      try (Stream<Path> folders = Files.list(generated)) {
        folders.filter(it -> !it.toString().endsWith("annotations")).forEach(set.folders::add);
      }
    }
    boolean hasAnotherLanguage =
        Stream.of("kotlin", "scala", "groovy").anyMatch(it -> Files.exists(pom.folder.resolve("src/" + kind + "/" + it)));
    if (hasAnotherLanguage) {
      set.classPath.add(pom.folder.resolve(isOfTests ? "target/test-classes" : "target/classes"));
    }
    boolean generates = pom.all("build/plugins/plugin/executions/execution").anyMatch(
        it -> (pom.text(it, "phase") + " " + pom.text(it, "goals")).matches("(?s).*\\b(generate|compile|antlr|xjc|javacc).*"));
    if (generates || hasAnotherLanguage) {
      set.doubt = "the build may generate it; " + FETCH;
      set.generatorInputs = pom.folder.resolve("src");
    }
  }

  private static void addOptions(SourceSet set, Pom pom, boolean isOfTests) {
    Optional<String> release = setting(pom, "testRelease", true).filter(it -> isOfTests).or(() -> setting(pom, "release", isOfTests));
    Optional<String> source = setting(pom, "testSource", true).filter(it -> isOfTests).or(() -> setting(pom, "source", isOfTests));
    release.ifPresentOrElse(
        it -> set.options.addAll(List.of("--release", it)),
        () -> source.ifPresent(it -> set.options.addAll(List.of("-source", it))));
    Stream.concat(compilerList(pom, "compilerArgs", isOfTests), compilerSettings(pom, "compilerArgument", isOfTests).limit(1))
        .forEach(it -> set.options.add(pom.text(it, "")));
    setting(pom, "proc", isOfTests).ifPresent(it -> set.options.add("-proc:" + it));
    Map.of("failOnWarning", "-Werror", "enablePreview", "--enable-preview").forEach(
        (name, option) -> setting(pom, name, isOfTests).filter("true"::equals).ifPresent(it -> set.options.add(option)));
  }

  /** From the compiler plugin's configuration, or else from the property that stands for it. */
  private static Optional<String> setting(Pom pom, String name, boolean isOfTests) {
    var configured = compilerSettings(pom, name, isOfTests).map(it -> pom.text(it, ""));
    return Stream.concat(configured, Stream.of(pom.property("maven.compiler." + name)))
        .filter(it -> !it.isEmpty() && !it.contains("${"))
        .findFirst();
  }

  /** A list replaces the one that it inherits, unless it says to append. */
  private static Stream<org.w3c.dom.Element> compilerList(Pom pom, String name, boolean isOfTests) {
    var lists = compilerSettings(pom, name, isOfTests).toList();
    long appending = lists.stream().takeWhile(it -> it.getAttribute("combine.children").equals("append")).count();
    return lists.stream().limit(appending + 1).flatMap(it -> Pom.under(it, "*"));
  }

  private static Stream<org.w3c.dom.Element> compilerSettings(Pom pom, String path, boolean isOfTests) {
    var plugins = Stream.concat(pom.all("build/plugins/plugin"), pom.all("build/pluginManagement/plugins/plugin"));
    return plugins.filter(it -> pom.text(it, "artifactId").equals("maven-compiler-plugin")).flatMap(plugin -> {
      var runs = Pom.under(plugin, "executions/execution")
          .filter(it -> pom.text(it, "id").equals(isOfTests ? "default-testCompile" : "default-compile"));
      return Stream.concat(runs, Stream.of(plugin)).flatMap(it -> Pom.under(it, "configuration/" + path));
    });
  }
}
