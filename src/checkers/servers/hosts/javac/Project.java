import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** How the project is built, which is read when first needed. */
final class Project {
  /** While something is lacking, the build is read again after this many times as long as reading took. */
  private static final int PAUSE_FACTOR = 10;

  final Path root;
  final Path scratch;
  private final Sources sources;
  private List<SourceSet> sets;
  private long nextReading;

  Project(Path root, Path scratch, Sources sources) {
    this.root = root;
    this.scratch = scratch;
    this.sources = sources;
  }

  /** Returns whether something has come that earlier answers lacked. */
  boolean refresh() throws IOException {
    List<String> lacking = lacks();
    if (sets == null || !lacking.isEmpty() && System.nanoTime() - nextReading >= 0) {
      long began = System.nanoTime();
      sets = read();
      long took = System.nanoTime() - began;
      nextReading = System.nanoTime() + (Gradle.builds(root) ? took * PAUSE_FACTOR : 0);
    }
    sets.stream().flatMap(it -> it.folders.stream()).distinct().filter(sources::isUnwatched).forEach(sources::scan);
    return !lacking.isEmpty() && !lacking.equals(lacks());
  }

  /** The set with the innermost folder that holds a file. */
  Optional<SourceSet> setOf(Path file) throws IOException {
    if (sets == null) {
      refresh();
    }
    Comparator<SourceSet> byDepth = Comparator.comparingInt(
        set -> set.folders.stream().filter(file::startsWith).mapToInt(Path::getNameCount).max().orElse(0));
    return sets.stream().filter(it -> it.has(file)).max(byDepth);
  }

  private List<String> lacks() {
    return sets == null ? List.of() : sets.stream().map(it -> it.lack).filter(it -> it != null).toList();
  }

  private List<SourceSet> read() throws IOException {
    if (Files.exists(root.resolve("pom.xml"))) {
      return new Maven(root).sourceSets();
    }
    if (!Gradle.builds(root)) {
      return List.of(whole(null, "no pom.xml or build.gradle says where to find it"));
    }
    try {
      return Gradle.sourceSets(root, scratch);
    } catch (Gradle.Failure failure) {
      return List.of(whole(failure.getMessage(), null));
    }
  }

  /** All files as one set, with the jars that lie where a project without a build tool keeps them. */
  private SourceSet whole(String lack, String doubt) throws IOException {
    SourceSet set = new SourceSet();
    set.folders.add(root);
    set.lack = lack;
    set.doubt = doubt;
    for (Path folder : Stream.of("lib", "libs").map(root::resolve).filter(Files::isDirectory).toList()) {
      try (Stream<Path> files = Files.walk(folder)) {
        files.filter(it -> it.toString().endsWith(".jar")).sorted().forEach(set.classPath::add);
      }
    }
    return set;
  }
}
