import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;

/** Shows javac the project's types from memory, by the packages that their files declare. */
final class SourcePath extends ForwardingJavaFileManager<StandardJavaFileManager> {
  final Map<String, List<Source>> byPackage;
  private final Collection<Source> asked;

  SourcePath(StandardJavaFileManager others, List<Source> visible, Collection<Source> asked) {
    super(others);
    this.asked = asked;
    byPackage = visible.stream().collect(Collectors.groupingBy(it -> it.packageName));
  }

  @Override
  public Iterable<JavaFileObject> list(Location location, String name, Set<JavaFileObject.Kind> kinds, boolean recurses)
      throws IOException {
    if (location != StandardLocation.SOURCE_PATH) {
      return super.list(location, name, kinds, recurses);
    }
    // Separate programs in one project may each have a type of the same name.
    List<Source> nearestFirst = new ArrayList<>(byPackage.getOrDefault(name, List.of()));
    nearestFirst.sort(Comparator.comparing(it -> asked.stream().noneMatch(own -> own.path.getParent().equals(it.path.getParent()))));
    Map<String, JavaFileObject> types = new HashMap<>();
    for (boolean isNamedAfterIt : List.of(true, false)) {
      for (Source source : nearestFirst) {
        source.types.stream().filter(type -> type.equals(source.stem()) == isNamedAfterIt)
            .forEach(type -> types.putIfAbsent(type, new Type(source, name.isEmpty() ? type : name + "." + type)));
      }
    }
    return types.values();
  }

  @Override
  public String inferBinaryName(Location location, JavaFileObject file) {
    return file instanceof Type type ? type.name : super.inferBinaryName(location, file);
  }

  @Override
  public boolean isSameFile(FileObject one, FileObject other) {
    return one.toUri().equals(other.toUri());
  }

  private static final class Type extends ForwardingJavaFileObject<Source> {
    final String name;

    Type(Source source, String name) {
      super(source);
      this.name = name;
    }
  }
}
