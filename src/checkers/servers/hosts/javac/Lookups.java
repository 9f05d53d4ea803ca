import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Scope;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;

/** What a name means, and where it is used. */
record Lookups(Project project, Sources sources) {
  /** A name and what it means in one compilation. */
  private record Subject(Compilation compilation, Names.Name name, Element element) {}

  private record Use(Source source, int start, int end) {}

  List<Object> definition(Path file, Json position) throws IOException {
    return subject(file, position).flatMap(this::declaration)
        .map(it -> List.<Object>of(it.source.location(it.start, it.end))).orElse(List.of());
  }

  Object hover(Path file, Json position) throws IOException {
    return subject(file, position).map(it -> {
      String signature = it.element instanceof ExecutableElement method
          ? method.getReturnType() + " " + it.name.text() + "(" + String.join(", ", method.getParameters().stream()
              .map(parameter -> parameter.asType() + " " + parameter).toList()) + ")"
          : it.element instanceof TypeElement ? it.element.toString() : it.element.asType() + " " + it.element;
      String comment = Optional.ofNullable(it.compilation.task.getElements().getDocComment(it.element)).orElse("");
      return Map.of("contents", List.of(Map.of("language", "java", "value", signature), comment));
    }).orElse(null);
  }

  List<Map<String, Object>> references(Path file, Json position) throws IOException {
    Optional<Subject> subject = subject(file, position);
    return subject.isEmpty() ? List.of() : uses(subject.get()).stream().map(it -> it.source.location(it.start, it.end)).toList();
  }

  Object rename(Path file, Json position, String newName) throws IOException {
    Subject subject = subject(file, position).orElseThrow(() -> new Refusal("there is no name there"));
    Use declared = declaration(subject).orElseThrow(() -> new Refusal("it is not declared in the project's sources"));
    if (declared.source.stem().equals(subject.name.text())) {
      throw new Refusal("that rename would move a file, which a diff of texts cannot");
    }
    Map<String, List<Object>> changes = new HashMap<>();
    for (Use use : uses(subject)) {
      changes.computeIfAbsent(use.source.toUri().toString(), it -> new ArrayList<>())
          .add(Map.of("range", use.source.range(use.start, use.end), "newText", newName));
    }
    return Map.of("changes", changes);
  }

  List<Map<String, String>> completion(Path file, Json position) throws IOException {
    Source source = sources.get(file);
    int offset = source.offset(position);
    // With a name there, the text is likelier to parse.
    Source filled = new Source(file, source.text.substring(0, offset) + "$" + source.text.substring(offset));
    Compilation compilation = analysed(filled);
    Set<String> labels = new TreeSet<>();
    nameAt(compilation, filled, offset).ifPresent(name -> {
      List<Element> found = new ArrayList<>();
      if (name.path().getLeaf() instanceof MemberSelectTree select) {
        addMembers(compilation, compilation.trees.getTypeMirror(new TreePath(name.path(), select.getExpression())), found);
      } else {
        addThoseInScope(compilation, name.path(), found);
        compilation.sourcePath.byPackage.getOrDefault(source.packageName, List.of()).forEach(it -> labels.addAll(it.types));
      }
      found.forEach(it -> labels.add(it.getSimpleName().toString()));
    });
    return labels.stream().filter(it -> !it.startsWith("<")).map(it -> Map.of("label", it)).toList();
  }

  List<Object> symbols(List<Source> files) throws IOException {
    List<Object> symbols = new ArrayList<>();
    for (Source source : files) {
      Compilation parsed = new Compilation(project, sources, new SourceSet(), List.of(source));
      for (Names.Name name : Names.in(parsed.trees, parsed.units.get(source.path), source)) {
        Tree tree = name.path().getLeaf();
        Tree parent = name.path().getParentPath().getLeaf();
        // The numbers are LSP's.
        int kind = tree instanceof ClassTree ? switch (tree.getKind()) { case INTERFACE -> 11; case ENUM -> 10; default -> 5; }
            : tree instanceof MethodTree ? 6
            : tree instanceof VariableTree && parent instanceof ClassTree ? 8
            : 0;
        if (kind > 0) {
          symbols.add(Map.of(
              "name", name.text(), "kind", kind, "containerName", Names.of(parent), "location", source.location(name.start(), name.end())));
        }
      }
    }
    return symbols;
  }

  private static void addThoseInScope(Compilation compilation, TreePath place, List<Element> found) {
    for (Scope scope = compilation.trees.getScope(place); scope != null; scope = scope.getEnclosingScope()) {
      scope.getLocalElements().forEach(found::add);
      addMembers(compilation, scope.getEnclosingClass() == null ? null : scope.getEnclosingClass().asType(), found);
    }
  }

  private static void addMembers(Compilation compilation, TypeMirror type, List<Element> found) {
    if (type != null && compilation.task.getTypes().asElement(type) instanceof TypeElement owner) {
      found.addAll(compilation.task.getElements().getAllMembers(owner));
    }
  }

  private Compilation analysed(Source source) throws IOException {
    return new Compilation(project, sources, project.setOf(source.path).orElseGet(SourceSet::new), List.of(source)).analysed();
  }

  private static Optional<Names.Name> nameAt(Compilation compilation, Source source, int offset) {
    var names = Names.in(compilation.trees, compilation.units.get(source.path), source).stream();
    return names.filter(it -> it.start() <= offset && offset < it.end()).findFirst();
  }

  private Optional<Subject> subject(Path file, Json position) throws IOException {
    Source source = sources.get(file);
    Compilation compilation = analysed(source);
    return nameAt(compilation, source, source.offset(position))
        .flatMap(name -> meanings(compilation, name).stream().findFirst().map(it -> new Subject(compilation, name, it)));
  }

  private Optional<Use> declaration(Subject subject) {
    TreePath path = subject.compilation.trees.getPath(subject.element);
    if (path == null) {
      return Optional.empty();
    }
    Source source = sources.get(Compilation.pathOf(path.getCompilationUnit().getSourceFile()));
    return Optional.ofNullable(Names.at(subject.compilation.trees, path, source)).map(it -> new Use(source, it.start(), it.end()));
  }

  /** More than one for a static import, and for a call that fits no method of its name. */
  private static List<? extends Element> meanings(Compilation compilation, Names.Name name) {
    Element element = compilation.trees.getElement(name.path());
    if (element != null && element.asType().getKind() != TypeKind.ERROR) {
      return List.of(element.getKind() == ElementKind.CONSTRUCTOR && !name.text().matches("this|super") ? element.getEnclosingElement() : element);
    }
    List<Element> members = new ArrayList<>();
    if (name.path().getLeaf() instanceof MemberSelectTree select) {
      addMembers(compilation, compilation.trees.getTypeMirror(new TreePath(name.path(), select.getExpression())), members);
    } else if (!(name.path().getParentPath().getLeaf() instanceof ImportTree)) {
      addThoseInScope(compilation, name.path(), members);
    }
    return members.stream().filter(it -> it.getSimpleName().contentEquals(name.text())).toList();
  }

  private Set<Use> uses(Subject subject) throws IOException {
    Set<String> wanted = keys(subject.compilation, subject.element);
    Map<SourceSet, List<Source>> bySet = new LinkedHashMap<>();
    for (Source source : sources.holding(subject.name.text())) {
      project.setOf(source.path).filter(it -> !source.stem().equals("module-info"))
          .ifPresent(set -> bySet.computeIfAbsent(set, it -> new ArrayList<>()).add(source));
    }
    Set<Use> uses = new LinkedHashSet<>();
    for (var entry : bySet.entrySet()) {
      Compilation compilation = new Compilation(project, sources, entry.getKey(), entry.getValue()).analysed();
      for (Source source : entry.getValue()) {
        Names.in(compilation.trees, compilation.units.get(source.path), source).stream()
            .filter(name -> name.text().equals(subject.name.text()))
            .filter(name -> meanings(compilation, name).stream().anyMatch(it -> !Collections.disjoint(keys(compilation, it), wanted)))
            .forEach(name -> uses.add(new Use(source, name.start(), name.end())));
      }
    }
    return uses;
  }

  /** What stands for an element in any compilation. A method also has the keys of those that it overrides. */
  private static Set<String> keys(Compilation compilation, Element element) {
    Set<String> keys = new HashSet<>(Set.of(key(compilation, element)));
    if (element instanceof ExecutableElement method && method.getEnclosingElement() instanceof TypeElement owner) {
      List<TypeMirror> above = new ArrayList<>(compilation.task.getTypes().directSupertypes(owner.asType()));
      for (int at = 0; at < above.size(); at++) {
        above.addAll(compilation.task.getTypes().directSupertypes(above.get(at)));
        compilation.task.getTypes().asElement(above.get(at)).getEnclosedElements().stream()
            .filter(it -> it instanceof ExecutableElement other && compilation.task.getElements().overrides(method, other, owner))
            .forEach(it -> keys.add(key(compilation, it)));
      }
    }
    return keys;
  }

  private static String key(Compilation compilation, Element element) {
    Element owner = element.getEnclosingElement();
    TreePath path = owner instanceof TypeElement || element instanceof TypeElement ? null : compilation.trees.getPath(element);
    return path == null
        ? owner + " " + element
        : path.getCompilationUnit().getSourceFile().toUri() + " "
            + compilation.trees.getSourcePositions().getStartPosition(path.getCompilationUnit(), path.getLeaf()) + " " + element;
  }

  @SuppressWarnings("serial")
  static final class Refusal extends RuntimeException {
    Refusal(String reason) {
      super(reason);
    }
  }
}
