import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** The project's Java files: those on disk, under the texts of the open documents. */
final class Sources {
  private static final Set<String> OUTPUT_FOLDERS = Set.of("target", "build", "out", "node_modules");

  private final Path root;
  private final Map<Path, Source> saved = new TreeMap<>();
  private final Map<Path, Source> open = new HashMap<>();
  private final Map<Path, FileTime> unwatched = new HashMap<>();

  Sources(Path root) {
    this.root = root;
    walk(root, (file, attributes) -> reread(file));
  }

  void show(Path file, String text) {
    open.put(file, new Source(file, text));
  }

  void close(Path file) {
    open.remove(file);
    reread(file);
  }

  void reread(Path file) {
    if (file.toString().endsWith(".java")) {
      try {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        saved.put(file, new Source(file, text.startsWith("\uFEFF") ? text.substring(1) : text));
      } catch (IOException gone) {
        saved.remove(file);
      }
    }
  }

  /** Brings a folder up to date whose changes nobody reports, such as one of generated files. */
  void scan(Path folder) {
    List<Path> gone = new ArrayList<>(unwatched.keySet().stream().filter(it -> it.startsWith(folder)).toList());
    walk(folder, (file, attributes) -> {
      gone.remove(file);
      if (!attributes.lastModifiedTime().equals(unwatched.put(file, attributes.lastModifiedTime()))) {
        reread(file);
      }
    });
    gone.forEach(saved::remove);
    gone.forEach(unwatched::remove);
  }

  /** Whether the first walk passes over this folder. */
  boolean isUnwatched(Path folder) {
    for (Path above = folder; above.startsWith(root) && !above.equals(root); above = above.getParent()) {
      if (isSkipped(above)) {
        return true;
      }
    }
    return !folder.startsWith(root);
  }

  Source get(Path file) {
    if (!open.containsKey(file) && !saved.containsKey(file)) {
      reread(file);
    }
    Source source = open.getOrDefault(file, saved.get(file));
    return source != null ? source : new Source(file, "");
  }

  Collection<Source> all() {
    Map<Path, Source> all = new TreeMap<>(saved);
    all.putAll(open);
    return all.values();
  }

  /** Those with this text, in any case. */
  List<Source> holding(String part) {
    String wanted = part.toLowerCase(Locale.ROOT);
    return all().stream().filter(it -> it.text.toLowerCase(Locale.ROOT).contains(wanted)).toList();
  }

  /** A package may have the name of an output folder, so that counts only beside a build file or `src`. */
  private static boolean isSkipped(Path folder) {
    String name = folder.getFileName().toString();
    var signs = List.of("pom.xml", "build.gradle", "build.gradle.kts", "package.json", "src");
    return name.startsWith(".")
        || OUTPUT_FOLDERS.contains(name) && signs.stream().anyMatch(it -> Files.exists(folder.resolveSibling(it)));
  }

  private static void walk(Path top, BiConsumer<Path, BasicFileAttributes> visit) {
    try {
      Files.walkFileTree(top, new SimpleFileVisitor<>() {
        @Override
        public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
          return !folder.equals(top) && isSkipped(folder) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
        }

        @Override
        public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
          visit.accept(file, attributes);
          return FileVisitResult.CONTINUE;
        }

        @Override
        public FileVisitResult visitFileFailed(Path file, IOException error) {
          return FileVisitResult.CONTINUE;
        }
      });
    } catch (IOException error) {
      throw new IllegalStateException("the visitor throws nothing", error);
    }
  }
}
