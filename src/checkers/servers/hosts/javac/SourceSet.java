import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The files that the build gives to one run of javac, and its arguments for them. */
final class SourceSet {
  final List<Path> folders = new ArrayList<>();
  final Set<Path> classPath = new LinkedHashSet<>();
  /** If it is empty, processors are looked for on the class path. */
  final Set<Path> processorPath = new LinkedHashSet<>();
  /** The others whose classes it sees, directly or not. They are read from their sources. */
  final Set<SourceSet> upstream = new LinkedHashSet<>();
  final List<String> options = new ArrayList<>();

  /** What it is known to lack, with the command that mends that. */
  String lack;
  /** Why an import of a package that is nowhere may yet be right. */
  String doubt;

  boolean has(Path file) {
    return folders.stream().anyMatch(file::startsWith);
  }

  List<SourceSet> withUpstream() {
    List<SourceSet> all = new ArrayList<>(List.of(this));
    all.addAll(upstream);
    return all;
  }
}
