import java.lang.module.ModuleFinder;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;

/** The arguments that javac gets for a source set. */
final class Options {
  private static final int OLDEST_RELEASE = 8;
  private static final Set<String> LEVELS = Set.of("--release", "-source", "--source");
  /** Those that bear on what compiles. Any other may write files, or load a plugin that is not there. */
  private static final String KEPT = "-Xlint.*|-Xdoclint.*|-A.+|--enable-preview|-parameters|--add-(exports|modules)=.*";
  private static final Pattern REQUIREMENT = Pattern.compile("\\brequires\\s+(?:(?:transitive|static)\\s+)*([\\w.]+)\\s*;");

  private Options() {}

  static List<String> of(SourceSet set) {
    List<String> options = new ArrayList<>(List.of(
        "-Xmaxerrs", "100000", "-Xmaxwarns", "100000", "-implicit:none", "-Xprefer:source", "-XDshould-stop.ifError=FLOW"));
    for (int at = 0; at < set.options.size(); at++) {
      String option = set.options.get(at);
      if (option.matches("--add-(exports|modules)") && at + 1 < set.options.size()) {
        option += "=" + set.options.get(++at);
      }
      if (option.matches(KEPT)) {
        // Files are compiled outside their module.
        options.add(option.replaceFirst("^(--add-exports=[^=]+)=.*", "$1=ALL-UNNAMED"));
      }
    }
    int own = Runtime.version().feature();
    int level = Math.max(OLDEST_RELEASE, Math.min(level(set).orElse(own), own));
    // `--release` for this very JDK changes nothing but the time.
    options.addAll(List.of(set.options.contains("--release") && level < own ? "--release" : "-source", String.valueOf(level)));
    options.removeIf(it -> it.equals("--enable-preview") && level != own);
    return options;
  }

  /** Hides the JDK's modules that a declaration does not require. Any other module might pass some of them on. */
  static List<String> ofModule(Source declaration) {
    List<String> required = new ArrayList<>(List.of("java.base"));
    REQUIREMENT.matcher(declaration.text).results().forEach(it -> required.add(it.group(1)));
    boolean areAllTheJdks = required.stream().allMatch(it -> ModuleFinder.ofSystem().find(it).isPresent());
    return areAllTheJdks ? List.of("--limit-modules", String.join(",", required)) : List.of();
  }

  /** The version of Java for which it is written. */
  static OptionalInt level(SourceSet set) {
    for (int at = 0; at + 1 < set.options.size(); at++) {
      String version = set.options.get(at + 1).replaceFirst("^1\\.", "");
      if (LEVELS.contains(set.options.get(at)) && version.matches("\\d{1,3}")) {
        return OptionalInt.of(Integer.parseInt(version));
      }
    }
    return OptionalInt.empty();
  }
}
