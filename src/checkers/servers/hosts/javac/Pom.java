import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** A `pom.xml` with what it inherits, and with its active profiles. */
final class Pom {
  private static final Pattern PROPERTY = Pattern.compile("\\$\\{([^}]+)}");
  private static final int MAX_DEPTH = 20;

  final Path folder;
  /** The parent that could not be found, if there is one. */
  String missingParent;

  /** The profiles and projects that say something of it, the one that wins first. */
  private final List<org.w3c.dom.Element> layers = new ArrayList<>();
  private final int ownLayers;
  private final Map<String, String> properties = new HashMap<>();

  /** `locate` finds the file of a parent by its `group:artifact` and its version. */
  Pom(Path file, BiFunction<String, String, Path> locate) throws IOException {
    folder = file.getParent();
    var project = parse(file);
    addLayers(project);
    ownLayers = layers.size();
    for (String key : List.of("groupId", "artifactId", "version")) {
      properties.put("project.parent." + key, raw(project, "parent/" + key));
      properties.put("project." + key, raw(project, key).isEmpty() ? raw(project, "parent/" + key) : raw(project, key));
    }
    for (int depth = 0; !raw(project, "parent/artifactId").isEmpty() && depth < MAX_DEPTH; depth++) {
      String name = raw(project, "parent/groupId") + ":" + raw(project, "parent/artifactId");
      String relative = raw(project, "parent/relativePath");
      Path near = file.resolveSibling(relative.isEmpty() ? ".." : relative).normalize();
      near = Files.isDirectory(near) ? near.resolve("pom.xml") : near;
      boolean isNear = Files.isRegularFile(near) && name.endsWith(":" + raw(parse(near), "artifactId"));
      file = isNear ? near : locate.apply(name, raw(project, "parent/version"));
      if (!Files.isRegularFile(file)) {
        missingParent = name;
        break;
      }
      project = parse(file);
      addLayers(project);
    }
    all("properties/*").forEach(it -> properties.putIfAbsent(it.getTagName(), it.getTextContent().strip()));
    properties.put("project.basedir", folder.toString());
    properties.put("project.build.directory", folder.resolve("target").toString());
  }

  String name() {
    return property("project.groupId") + ":" + property("project.artifactId");
  }

  String property(String name) {
    return expand(properties.getOrDefault(name, ""), 0);
  }

  /** The elements at a path such as `build/plugins/plugin`, the one that wins first. */
  Stream<org.w3c.dom.Element> all(String path) {
    return layers.stream().flatMap(layer -> under(layer, path));
  }

  /** The same, without those of its parents. */
  Stream<org.w3c.dom.Element> own(String path) {
    return layers.stream().limit(ownLayers).flatMap(layer -> under(layer, path));
  }

  /** The text at a path below one of its elements, with its properties filled in. */
  String text(org.w3c.dom.Element element, String path) {
    return expand(raw(element, path), 0);
  }

  static Stream<org.w3c.dom.Element> under(org.w3c.dom.Element element, String path) {
    if (path.isEmpty()) {
      return Stream.of(element);
    }
    String[] parts = (path + "/").split("/", 2);
    NodeList children = element.getChildNodes();
    return IntStream.range(0, children.getLength())
        .mapToObj(children::item)
        .filter(it -> it instanceof org.w3c.dom.Element && (parts[0].equals("*") || parts[0].equals(it.getNodeName())))
        .flatMap(it -> under((org.w3c.dom.Element) it, parts[1].replaceFirst("/$", "")));
  }

  private static String raw(org.w3c.dom.Element element, String path) {
    return under(element, path).findFirst().map(it -> it.getTextContent().strip()).orElse("");
  }

  private String expand(String text, int depth) {
    return PROPERTY.matcher(text).replaceAll(found -> {
      String name = found.group(1).replaceFirst("^pom\\.", "project.");
      String value = properties.getOrDefault(name, properties.getOrDefault("project." + name, System.getProperty(name)));
      return Matcher.quoteReplacement(value == null || depth > MAX_DEPTH ? found.group() : expand(value, depth + 1));
    });
  }

  private void addLayers(org.w3c.dom.Element project) {
    List<org.w3c.dom.Element> active = under(project, "profiles/profile").filter(this::isActive).toList();
    var byDefault = under(project, "profiles/profile").filter(it -> raw(it, "activation/activeByDefault").equals("true"));
    layers.addAll(active.isEmpty() ? byDefault.toList() : active);
    layers.add(project);
  }

  /** In a build with no `-P` and no `-D`. */
  private boolean isActive(org.w3c.dom.Element profile) {
    var conditions = under(profile, "activation/*").filter(it -> !it.getTagName().equals("activeByDefault")).toList();
    return !conditions.isEmpty() && conditions.stream().allMatch(it -> switch (it.getTagName()) {
      case "jdk" -> isThisJdk(raw(it, ""));
      case "property" -> raw(it, "name").startsWith("!") || raw(it, "value").startsWith("!");
      case "file" -> raw(it, "exists").isEmpty() != Files.exists(
          folder.resolve(raw(it, "*").replaceFirst("^\\$\\{(project\\.)?basedir}/", "")));
      default -> false;
    });
  }

  private static boolean isThisJdk(String wanted) {
    int own = Runtime.version().feature();
    String[] bounds = wanted.replaceAll("\\b1\\.|\\.\\d+|[^\\d,]", "").split(",", -1);
    if (bounds.length == 1) {
      return wanted.startsWith("!") != bounds[0].equals(String.valueOf(own));
    }
    return (bounds[0].isEmpty() || own >= Integer.parseInt(bounds[0]))
        && (bounds[1].isEmpty() || own < Integer.parseInt(bounds[1]));
  }

  static org.w3c.dom.Element parse(Path file) throws IOException {
    try {
      var factory = DocumentBuilderFactory.newInstance();
      factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
      factory.setFeature("http://xml.org/sax/features/external-general-entities", false);
      factory.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
      return factory.newDocumentBuilder().parse(file.toFile()).getDocumentElement();
    } catch (ParserConfigurationException | SAXException error) {
      throw new IOException(file + " does not parse: " + error.getMessage(), error);
    }
  }
}
