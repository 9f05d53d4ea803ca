import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.util.TreePath;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.tools.Diagnostic;
import javax.tools.JavaFileObject;

/** Answers `aftercheck/check`: each file's errors, and why its list may be short. */
record Problems(Project project, Sources sources) {
  private static final String OF_A_MISSING_TYPE =
      "compiler\\.err\\.(cant\\.resolve.*|doesnt\\.exist|cant\\.access|import\\.static\\.not\\.found|static\\.imp\\.only.*|method\\.does\\.not\\.override.*)";

  Map<String, Object> of(List<Path> files) throws IOException {
    boolean isRenewed = project.refresh();
    Map<SourceSet, List<List<Source>>> batches = new LinkedHashMap<>();
    List<Object> results = new ArrayList<>();
    for (Path file : files) {
      Source source = sources.get(file);
      Optional<SourceSet> set = project.setOf(file);
      if (set.isEmpty()) {
        results.add(onlyParsed(source, "it is in no source folder of the build, so only its syntax is checked"));
      } else if (source.stem().equals("module-info")) {
        results.add(onlyParsed(source, "only the syntax of a module's declaration is checked"));
      } else {
        add(batches.computeIfAbsent(set.get(), it -> new ArrayList<>()), source);
      }
    }
    for (var entry : batches.entrySet()) {
      for (List<Source> batch : entry.getValue()) {
        Compilation compilation = new Compilation(project, sources, entry.getKey(), batch).analysed();
        batch.forEach(source -> results.add(result(compilation, entry.getKey(), source)));
      }
    }
    return Map.of("files", results, "isRenewed", isRenewed);
  }

  /** Two files with a type of one name are compiled apart, so that neither's errors depend on what else is asked. */
  private static void add(List<List<Source>> batches, Source source) {
    var free = batches.stream().filter(batch -> batch.stream().noneMatch(it -> clash(it, source))).findFirst();
    free.ifPresentOrElse(it -> it.add(source), () -> batches.add(new ArrayList<>(List.of(source))));
  }

  private static boolean clash(Source one, Source other) {
    return one.packageName.equals(other.packageName) && !Collections.disjoint(one.types, other.types);
  }

  private Map<String, Object> onlyParsed(Source source, String gap) throws IOException {
    SourceSet none = new SourceSet();
    Map<String, Object> result = result(new Compilation(project, sources, none, List.of(source)), none, source);
    result.put("gap", gap);
    return result;
  }

  private Map<String, Object> result(Compilation compilation, SourceSet set, Source source) {
    List<Diagnostic<? extends JavaFileObject>> found = new ArrayList<>(compilation.diagnostics);
    found.removeIf(it -> it.getSource() == null || !Compilation.pathOf(it.getSource()).equals(source.path));
    Map<String, Object> result = new HashMap<>(Map.of("uri", source.toUri().toString()));
    int level = Options.level(set).orElse(0);
    if (compilation.withSyntaxErrors.contains(source.path)) {
      found.retainAll(compilation.ofParsing);
      result.put("masks", true);
    }
    Optional<String> unknown = unknownImport(compilation, source, found).or(() -> generatedName(set, source, found));
    if (set.lack != null) {
      result.put("gap", set.lack);
      found.removeIf(it -> it.getCode().matches(OF_A_MISSING_TYPE) && mayUseWhatIsLacking(compilation, set, source, unknown));
    } else if (unknown.isPresent() && set.doubt != null) {
      result.put("gap", "`" + unknown.get() + "` is not found, so its uses are not checked: " + set.doubt);
      found.removeIf(it -> it.getCode().matches(OF_A_MISSING_TYPE));
    }
    if (level > Runtime.version().feature() && found.removeIf(it -> it.getKind() == Diagnostic.Kind.ERROR)) {
      result.put("gap", "it is written for Java " + level + ", which is newer than this JDK; set JAVA_HOME to one that new");
    }
    compilation.diagnostics.stream().filter(it -> it.getSource() == null && it.getKind() == Diagnostic.Kind.ERROR).findFirst()
        .ifPresent(it -> result.put("gap", "javac says: " + it.getMessage(Locale.ENGLISH)));
    List<Object> items = new ArrayList<>();
    found.forEach(it -> items.add(asLsp(it, source, set.options.contains("-Werror"))));
    duplicate(compilation, set, source).ifPresent(items::add);
    result.put("items", items);
    return result;
  }

  /** javac would meet the other file only if it were given all. */
  private Optional<Object> duplicate(Compilation compilation, SourceSet set, Source source) {
    boolean isOneProgram = !set.folders.contains(project.root);
    return compilation.sourcePath.byPackage.getOrDefault(source.packageName, List.of()).stream()
        .filter(it -> it != source && set.has(it.path) && it.types.contains(it.stem()) && source.types.contains(it.stem()))
        .filter(it -> isOneProgram || it.path.getParent().equals(source.path.getParent()))
        .filter(it -> compilation.units.get(source.path).getTypeDecls().stream()
            .anyMatch(type -> Names.of(type).equals(it.stem())))
        .findFirst()
        .map(other -> {
          int start = source.text.indexOf(" " + other.stem()) + 1;
          return Map.of("range", source.range(start, start + other.stem().length()), "severity", 1, "source", "javac",
              "code", "duplicate.class", "message", "duplicate class: " + other.stem());
        });
  }

  /** The first import that fails, of a package in which the project has no file. */
  private static Optional<String> unknownImport(
      Compilation compilation, Source source, List<Diagnostic<? extends JavaFileObject>> found) {
    CompilationUnitTree unit = compilation.units.get(source.path);
    var positions = compilation.trees.getSourcePositions();
    for (ImportTree each : unit.getImports()) {
      String name = each.getQualifiedIdentifier().toString().replaceFirst("\\.[\\p{Lu}*].*", "");
      boolean fails = found.stream().anyMatch(it -> it.getCode().matches(OF_A_MISSING_TYPE)
          && it.getPosition() >= positions.getStartPosition(unit, each) && it.getPosition() < positions.getEndPosition(unit, each));
      if (fails && !name.startsWith("java.") && !compilation.sourcePath.byPackage.containsKey(name)) {
        return Optional.of(name);
      }
    }
    return Optional.empty();
  }

  private static Optional<String> generatedName(SourceSet set, Source source, List<Diagnostic<? extends JavaFileObject>> found) {
    return found.stream().filter(it -> it.getCode().contains("cant.resolve") && it.getEndPosition() > it.getPosition())
        .map(it -> source.text.substring((int) it.getPosition(), (int) it.getEndPosition()).replaceAll("^.*\\W", ""))
        .distinct().filter(set::mayGenerate).findFirst();
  }

  private static boolean mayUseWhatIsLacking(Compilation compilation, SourceSet set, Source source, Optional<String> unknown) {
    // A missing processor leaves out members in every file.
    boolean lacksLombok = Processors.of(set).isEmpty() && compilation.sourcePath.byPackage.values().stream()
        .flatMap(List::stream).anyMatch(it -> it.text.contains("import lombok"));
    TreePath unit = new TreePath(compilation.units.get(source.path));
    return unknown.isPresent() || lacksLombok || unit.getCompilationUnit().getTypeDecls().stream()
        .map(it -> compilation.trees.getElement(new TreePath(unit, it)))
        .anyMatch(it -> it instanceof TypeElement type && hasAMissingSupertype(compilation, type));
  }

  private static boolean hasAMissingSupertype(Compilation compilation, TypeElement type) {
    List<TypeMirror> direct = new ArrayList<>(type.getInterfaces());
    direct.add(type.getSuperclass());
    return direct.stream().anyMatch(it -> it.getKind() == TypeKind.ERROR
        || compilation.task.getTypes().asElement(it) instanceof TypeElement above && hasAMissingSupertype(compilation, above));
  }

  private static Map<String, Object> asLsp(Diagnostic<? extends JavaFileObject> it, Source source, boolean warningsFail) {
    int severity = switch (it.getKind()) {
      case ERROR -> 1;
      case WARNING, MANDATORY_WARNING -> warningsFail ? 1 : 2;
      default -> 3;
    };
    // For a member, javac points at the dot.
    long start = it.getPosition() + (source.text.startsWith(".", (int) it.getPosition()) ? 1 : 0);
    boolean isOfAnExpression = it.getCode().endsWith("prob.found.req");
    return Map.of(
        "range", source.range(isOfAnExpression ? it.getStartPosition() : start, it.getEndPosition()),
        "severity", severity, "source", "javac", "code", it.getCode().replaceFirst("^compiler\\.\\w+\\.", ""),
        "message", it.getMessage(Locale.ENGLISH).replaceFirst("\\R +symbol:", ":").replaceAll(";?\\R +", "; ").replaceAll(":  +", ": "));
  }
}
