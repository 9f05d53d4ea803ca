import java.util.Set;
import java.util.stream.Collectors;

/** One `<dependency>`. Its name is `group:artifact`, and what it leaves out is empty. */
record Dependency(
    String name, String version, String scope, String type, String classifier, String systemPath,
    boolean isOptional, Set<String> exclusions) {

  static Dependency read(Pom pom, org.w3c.dom.Element it) {
    var exclusions = Pom.under(it, "exclusions/exclusion").map(excluded -> nameOf(pom, excluded));
    String type = pom.text(it, "type");
    return new Dependency(
        nameOf(pom, it), pom.text(it, "version"), pom.text(it, "scope"), type,
        type.equals("test-jar") ? "tests" : pom.text(it, "classifier"), pom.text(it, "systemPath"),
        pom.text(it, "optional").equals("true"), exclusions.collect(Collectors.toSet()));
  }

  private static String nameOf(Pom pom, org.w3c.dom.Element element) {
    return pom.text(element, "groupId") + ":" + pom.text(element, "artifactId");
  }

  /** A class path has one version for each key. */
  String key() {
    return name + ":" + classifier;
  }

  Dependency with(String version, String scope, Set<String> exclusions) {
    return new Dependency(name, version, scope, type, classifier, systemPath, isOptional, exclusions);
  }

  boolean excludes(Dependency other) {
    String[] parts = other.name.split(":", 2);
    return exclusions.contains(other.name) || exclusions.contains("*:*")
        || exclusions.contains(parts[0] + ":*") || exclusions.contains("*:" + parts[1]);
  }
}
