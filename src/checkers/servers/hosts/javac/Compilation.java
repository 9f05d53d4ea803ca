import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.Trees;
import com.sun.tools.javac.api.JavacTaskImpl;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import javax.annotation.processing.Processor;
import javax.lang.model.element.Element;
import javax.tools.Diagnostic;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** One run of javac, which analyses some files of one set, and reads only as much of the others as those need. */
final class Compilation {
  private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
  /** They keep the jars open. */
  private static final Map<SourceSet, StandardJavaFileManager> MANAGERS = new WeakHashMap<>();

  final JavacTaskImpl task;
  final Trees trees;
  final SourcePath sourcePath;
  final List<Diagnostic<? extends JavaFileObject>> diagnostics = new ArrayList<>();
  final Map<Path, CompilationUnitTree> units = new HashMap<>();
  final List<Diagnostic<? extends JavaFileObject>> ofParsing;
  final Set<Path> withSyntaxErrors = new HashSet<>();

  private final Collection<Source> asked;

  /** Only parses them. */
  Compilation(Project project, Sources sources, SourceSet set, Collection<Source> asked) throws IOException {
    this.asked = asked;
    List<Source> visible = new ArrayList<>();
    for (SourceSet each : set.withUpstream()) {
      sources.all().stream().filter(it -> each.has(it.path) && !it.stem().equals("module-info")).forEach(visible::add);
    }
    sourcePath = new SourcePath(managerOf(set), visible, asked);
    List<Processor> processors = Processors.of(set);
    Set<Source> given = new LinkedHashSet<>(asked);
    // A processor sees only the files that javac is given.
    visible.stream().filter(it -> Processors.concern(processors, it)).forEach(given::add);
    List<String> options = Options.of(set);
    // A module's declaration is an error before Java 9.
    set.folders.stream().map(it -> it.resolve("module-info.java")).filter(it -> Files.exists(it) && Options.level(set).orElse(9) >= 9).findFirst()
        .ifPresent(it -> options.addAll(Options.ofModule(sources.get(it))));
    if (processors.isEmpty()) {
      options.add("-proc:none");
    } else {
      Path generated = emptied(project.scratch.resolve("generated"));
      managerOf(set).setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(generated));
    }
    task = (JavacTaskImpl) COMPILER.getTask(Writer.nullWriter(), sourcePath, diagnostics::add, options, null, given);
    task.setProcessors(processors);
    trees = Trees.instance(task);
    task.parse().forEach(unit -> units.put(pathOf(unit.getSourceFile()), unit));
    ofParsing = List.copyOf(diagnostics);
    ofParsing.stream()
        .filter(it -> it.getKind() == Diagnostic.Kind.ERROR && it.getSource() != null)
        .forEach(it -> withSyntaxErrors.add(pathOf(it.getSource())));
  }

  Compilation analysed() throws IOException {
    Set<Path> paths = new HashSet<>(asked.stream().map(it -> it.path).toList());
    List<Element> wanted = new ArrayList<>();
    for (Element element : task.enter()) {
      var path = trees.getPath(element);
      if (path != null && paths.contains(pathOf(path.getCompilationUnit().getSourceFile()))) {
        wanted.add(element);
      }
    }
    task.analyze(wanted);
    return this;
  }

  static Path pathOf(JavaFileObject file) {
    return file.toUri().getScheme().equals("file") ? Path.of(file.toUri()) : Path.of("");
  }

  private static StandardJavaFileManager managerOf(SourceSet set) throws IOException {
    if (!MANAGERS.containsKey(set)) {
      var manager = COMPILER.getStandardFileManager(null, Locale.ENGLISH, StandardCharsets.UTF_8);
      Set<Path> classPath = new LinkedHashSet<>(set.classPath);
      // The annotations of its sources must be found for a processor to act on them.
      set.upstream.stream().filter(it -> !Processors.of(it).isEmpty()).forEach(it -> classPath.addAll(it.classPath));
      manager.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
      manager.setLocationFromPaths(StandardLocation.SOURCE_PATH, Collections.emptyList());
      MANAGERS.put(set, manager);
    }
    return MANAGERS.get(set);
  }

  private static Path emptied(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(Files.createDirectories(folder))) {
      for (Path file : files.skip(1).sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
    return folder;
  }
}
