import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Maven's local repository, and its rules for what depends on what. Nothing is downloaded. */
final class Repository {
  private static final Set<String> PASSED_ON = Set.of("", "compile", "runtime");

  /** The project's own modules, by name. */
  final Map<String, Pom> modules = new LinkedHashMap<>();

  private final Path folder;
  private final Map<Path, Pom> poms = new HashMap<>();
  private final Map<Pom, Map<String, Dependency>> managed = new HashMap<>();

  Repository(Path root) throws IOException {
    Path home = Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")));
    Path arguments = root.resolve(".mvn/maven.config");
    Path settings = home.resolve(".m2/settings.xml");
    String options = (Files.exists(arguments) ? Files.readString(arguments) : "") + " " + System.getenv("MAVEN_OPTS");
    var named = Pattern.compile("-Dmaven\\.repo\\.local=(\\S+)").matcher(options).results().map(it -> it.group(1));
    var set = Files.exists(settings) ? Pom.under(Pom.parse(settings), "localRepository").toList() : List.<org.w3c.dom.Element>of();
    String chosen = Stream.concat(named, set.stream().map(it -> it.getTextContent().strip())).findFirst().orElse("${user.home}/.m2/repository");
    folder = root.resolve(chosen.replace("${user.home}", home.toString()).replace("${maven.multiModuleProjectDirectory}", root.toString()));
  }

  Pom read(Path file) throws IOException {
    if (!poms.containsKey(file)) {
      poms.put(file, new Pom(file, (name, version) -> file(name, version, ".pom")));
    }
    return poms.get(file);
  }

  Path jar(Dependency it) {
    String ending = (it.classifier().isEmpty() ? "" : "-" + it.classifier()) + ".jar";
    return it.systemPath().isEmpty() ? file(it.name(), it.version(), ending) : Path.of(it.systemPath());
  }

  /** A module's own dependencies, or others that it names, with the versions and scopes that it manages. */
  List<Dependency> declared(Pom pom, Stream<org.w3c.dom.Element> elements) {
    return elements.map(element -> {
      Dependency it = Dependency.read(pom, element);
      Dependency rule = managedBy(pom).getOrDefault(it.key(), it);
      return it.with(
          it.version().isEmpty() ? rule.version() : it.version(), it.scope().isEmpty() ? rule.scope() : it.scope(),
          it.exclusions().isEmpty() ? rule.exclusions() : it.exclusions());
    }).toList();
  }

  /**
   * These and all that they need, except those in a hidden scope. Of two versions the nearer wins. A scope or a
   * version that the module declares or manages wins over any other.
   */
  List<Dependency> closure(Pom module, List<Dependency> direct, Set<String> hidden) {
    Map<String, Dependency> chosen = new LinkedHashMap<>();
    for (Queue<Dependency> pending = new ArrayDeque<>(direct); !pending.isEmpty(); ) {
      Dependency user = pending.remove();
      boolean isFirst = chosen.putIfAbsent(user.key(), user) == null;
      Pom pom = isFirst && !hidden.contains(user.scope()) ? pomOf(user) : null;
      for (Dependency it : pom == null ? List.<Dependency>of() : declared(pom, pom.all("dependencies/dependency"))) {
        Dependency rule = managedBy(module).getOrDefault(it.key(), it);
        String scope = rule.scope().isEmpty() ? it.scope() : rule.scope();
        if (PASSED_ON.contains(it.scope()) && !hidden.contains(scope) && !it.isOptional() && !user.excludes(it)) {
          Set<String> exclusions = new HashSet<>(user.exclusions());
          exclusions.addAll(it.exclusions());
          exclusions.addAll(rule.exclusions());
          pending.add(it.with(rule.version().isEmpty() ? it.version() : rule.version(), scope, exclusions));
        }
      }
    }
    return chosen.values().stream().filter(it -> !hidden.contains(it.scope())).toList();
  }

  private Map<String, Dependency> managedBy(Pom pom) {
    if (!managed.containsKey(pom)) {
      Map<String, Dependency> rules = new HashMap<>();
      managed.put(pom, rules);
      var own = pom.all("dependencyManagement/dependencies/dependency").map(it -> Dependency.read(pom, it)).toList();
      own.stream().filter(it -> !it.scope().equals("import")).forEach(it -> rules.putIfAbsent(it.key(), it));
      var imported = own.stream().filter(it -> it.scope().equals("import")).map(this::pomOf).filter(it -> it != null);
      imported.toList().forEach(other -> Map.copyOf(managedBy(other)).forEach(rules::putIfAbsent));
    }
    return managed.get(pom);
  }

  /** Returns null if it is missing or does not parse, for which Maven too goes on without its dependencies. */
  private Pom pomOf(Dependency it) {
    try {
      return modules.containsKey(it.name()) ? modules.get(it.name()) : read(file(it.name(), it.version(), ".pom"));
    } catch (IOException unreadable) {
      return null;
    }
  }

  private Path file(String name, String version, String ending) {
    String[] parts = name.split(":", 2);
    Path versions = folder.resolve(parts[0].replace('.', '/')).resolve(parts[1]);
    String exact = version.matches("[\\[(].*,.*") ? latestIn(versions) : version.replaceAll("[\\[\\]]", "");
    return versions.resolve(exact).resolve(parts[1] + "-" + exact + ending);
  }

  /** A range is taken to mean the latest that has been downloaded. */
  private static String latestIn(Path versions) {
    try (Stream<Path> all = Files.list(versions)) {
      var names = all.filter(Files::isDirectory).map(it -> it.getFileName().toString()).filter(it -> it.matches("\\d[\\w.]*"));
      return names.max(Comparator.comparing(ModuleDescriptor.Version::parse)).orElse("none");
    } catch (IOException none) {
      return "none";
    }
  }
}
