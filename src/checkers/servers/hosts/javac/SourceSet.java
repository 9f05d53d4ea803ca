import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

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
  /** The folder with the files from which the build makes sources or classes, if it does. */
  Path generatorInputs;

  boolean has(Path file) {
    return folders.stream().anyMatch(file::startsWith);
  }

  /** Whether a file in another language has this name of a type or an accessor, in any spelling. */
  boolean mayGenerate(String name) {
    if (generatorInputs == null || !Files.isDirectory(generatorInputs)) {
      return false;
    }
    String wanted = name.replaceAll("^(get|set|has|add|clear|is)(?=\\p{Lu})|(?<=.)(List|Count|Builder)$|_", "").toLowerCase(Locale.ROOT);
    try (Stream<Path> files = Files.walk(generatorInputs)) {
      for (Path file : files.filter(it -> Files.isRegularFile(it) && !it.toString().endsWith(".java")).toList()) {
        String text = file.getFileName() + Files.readString(file, StandardCharsets.ISO_8859_1);
        if (text.replace("_", "").toLowerCase(Locale.ROOT).contains(wanted)) {
          return true;
        }
      }
      return false;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  List<SourceSet> withUpstream() {
    List<SourceSet> all = new ArrayList<>(List.of(this));
    all.addAll(upstream);
    return all;
  }
}
