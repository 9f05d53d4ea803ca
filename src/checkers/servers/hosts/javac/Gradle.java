import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The source sets of a Gradle project. Its build is a program, so Gradle is run, offline, with `describe.gradle`. */
final class Gradle {
  private static final String MARK = "aftercheck ";
  private static final String EXECUTABLE = File.separatorChar == '/' ? "gradle" : "gradle.bat";

  private Gradle() {}

  static boolean builds(Path root) {
    return Stream.of("settings", "build")
        .anyMatch(it -> Files.exists(root.resolve(it + ".gradle")) || Files.exists(root.resolve(it + ".gradle.kts")));
  }

  static List<SourceSet> sourceSets(Path root, Path scratch) throws IOException, Failure {
    String command = Files.exists(root.resolve("gradlew")) ? "./gradlew" : "gradle";
    String fetch = "run `" + command + " testClasses`";
    Path gradle = executable(root).orElseThrow(() -> new Failure(
        "Gradle is not installed, so the dependencies are not known; " + (command.equals("gradle") ? "install it" : fetch)));
    Process process = new ProcessBuilder(
        gradle.toString(), "--offline", "--no-daemon", "--quiet", "--project-cache-dir", scratch.resolve("gradle").toString(),
        "-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.configureondemand=false", "-Dorg.gradle.problems.report=false",
        "--init-script", scratch.resolve("describe.gradle").toString(), "aftercheckDescribe").redirectErrorStream(true).start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      String cause = output.lines().dropWhile(it -> !it.contains("What went wrong")).skip(1).findFirst().orElse("it failed");
      throw new Failure("Gradle cannot read the build offline (" + cause.strip() + "); " + fetch);
    }
    var lines = output.lines().filter(it -> it.startsWith(MARK));
    return sourceSets(lines.map(it -> Json.parse(it.substring(MARK.length()))).toList(), fetch);
  }

  private static List<SourceSet> sourceSets(List<Json> descriptions, String fetch) {
    Map<SourceSet, Json> sets = new LinkedHashMap<>();
    Map<Path, SourceSet> byOutput = new HashMap<>();
    for (Json description : descriptions) {
      SourceSet set = new SourceSet();
      sets.put(set, description);
      paths(description, "outputs").forEach(it -> byOutput.put(it, set));
    }
    sets.forEach((set, description) -> {
      set.folders.addAll(paths(description, "folders"));
      set.processorPath.addAll(paths(description, "processorPath"));
      description.get("options").items().forEach(it -> set.options.add(it.text()));
      for (Path entry : paths(description, "classPath")) {
        if (byOutput.containsKey(entry)) {
          set.upstream.add(byOutput.get(entry));
        } else {
          set.classPath.add(entry);
        }
      }
      description.get("missing").items().stream().findFirst()
          .ifPresent(it -> set.lack = it.text() + " is not downloaded; " + fetch);
      if (Boolean.TRUE.equals(description.get("generates").value())) {
        set.doubt = "the build may generate it; " + fetch;
        set.generatorInputs = Path.of(description.get("project").text(), "src");
      }
    });
    return List.copyOf(sets.keySet());
  }

  private static List<Path> paths(Json description, String key) {
    return description.get(key).items().stream().map(it -> Path.of(it.text())).toList();
  }

  /** The wrapper's own if that has been downloaded, since running the wrapper would download it. Else one on PATH. */
  private static Optional<Path> executable(Path root) throws IOException {
    Path properties = root.resolve("gradle/wrapper/gradle-wrapper.properties");
    String wrapper = Files.exists(properties) ? Files.readString(properties, StandardCharsets.ISO_8859_1) : "";
    Path home = Path.of(System.getenv().getOrDefault("GRADLE_USER_HOME", System.getProperty("user.home") + "/.gradle"));
    Optional<Path> distribution = Pattern.compile("/(gradle-[^/]+)\\.zip").matcher(wrapper).results()
        .map(it -> home.resolve("wrapper/dists").resolve(it.group(1))).filter(Files::isDirectory).findFirst();
    if (distribution.isPresent()) {
      try (Stream<Path> files = Files.walk(distribution.get(), 4)) {
        Optional<Path> own = files.filter(it -> it.endsWith(Path.of("bin", EXECUTABLE))).findFirst();
        if (own.isPresent()) {
          return own;
        }
      }
    }
    var folders = Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator));
    return folders.map(it -> Path.of(it, EXECUTABLE)).filter(Files::isExecutable).findFirst();
  }

  @SuppressWarnings("serial")
  static final class Failure extends Exception {
    Failure(String message) {
      super(message);
    }
  }
}
