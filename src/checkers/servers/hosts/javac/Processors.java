import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import javax.annotation.processing.Processor;

/** The annotation processors of a source set, such as Lombok. */
final class Processors {
  /** Loading them anew would take longer than the check. */
  private static final Map<Set<Path>, ClassLoader> LOADERS = new HashMap<>();

  private Processors() {}

  /** New ones, with those of the sets upstream, whose sources are compiled with its own. */
  static List<Processor> of(SourceSet set) {
    Map<String, Processor> byClass = new LinkedHashMap<>();
    for (SourceSet each : set.withUpstream()) {
      Set<Path> path = each.processorPath.isEmpty() ? each.classPath : each.processorPath;
      if (!each.options.contains("-proc:none") && !path.isEmpty()) {
        ClassLoader loader = LOADERS.computeIfAbsent(path, Processors::loader);
        ServiceLoader.load(Processor.class, loader).forEach(it -> byClass.putIfAbsent(it.getClass().getName(), it));
      }
    }
    return List.copyOf(byClass.values());
  }

  /** Whether any of them may act on a file. */
  static boolean concern(List<Processor> processors, Source source) {
    return processors.stream().anyMatch(it -> source.text.contains(it.getClass().getName().startsWith("lombok.") ? "lombok" : "@"));
  }

  private static ClassLoader loader(Set<Path> path) {
    List<URL> urls = new ArrayList<>();
    try {
      for (Path entry : path) {
        urls.add(entry.toUri().toURL());
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getSystemClassLoader());
  }
}
