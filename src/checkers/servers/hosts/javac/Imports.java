import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Proposes the import for a type that is not found. aftercheck tries each before it offers one. */
record Imports(Sources sources) {
  private static final List<String> COMMON_PACKAGES = List.of(
      "java.io", "java.math", "java.net", "java.nio.charset", "java.nio.file", "java.time", "java.util",
      "java.util.concurrent", "java.util.concurrent.atomic", "java.util.function", "java.util.regex", "java.util.stream");

  List<Map<String, Object>> fixes(Path file, Json range) {
    Source source = sources.get(file);
    String name = source.text.substring(source.offset(range.get("start")), source.offset(range.get("end")));
    if (!name.matches("[\\w$]+")) {
      return List.of();
    }
    // After the last import, else after the package's line.
    int at = Pattern.compile("(?m)^(package|import) .*;.*\\R").matcher(source.text).results().mapToInt(MatchResult::end).max().orElse(0);
    return candidates(name).stream().map(it -> {
      var edit = Map.of("range", source.range(at, at), "newText", "import " + it + ";\n");
      return Map.of("title", "Import " + it, "kind", "quickfix", "edit", Map.of("changes", Map.of(source.toUri().toString(), List.of(edit))));
    }).toList();
  }

  /** What the project declares or already imports under this name, or else the JDK's. */
  private Set<String> candidates(String name) {
    Set<String> found = new TreeSet<>();
    Pattern imported = Pattern.compile("(?m)^import ((?:static )?[\\w.]+\\." + Pattern.quote(name) + ");");
    for (Source other : sources.holding(name)) {
      imported.matcher(other.text).results().forEach(it -> found.add(it.group(1)));
      if (other.types.contains(name) && !other.packageName.isEmpty()) {
        found.add(other.packageName + "." + name);
      }
    }
    if (found.isEmpty()) {
      COMMON_PACKAGES.stream().map(it -> it + "." + name)
          .filter(it -> Class.forName(Object.class.getModule(), it) != null).forEach(found::add);
    }
    return found;
  }
}
