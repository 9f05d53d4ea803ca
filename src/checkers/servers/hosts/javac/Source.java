import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.tools.SimpleJavaFileObject;

/** One text of one file. */
final class Source extends SimpleJavaFileObject {
  private static final Pattern PACKAGE = Pattern.compile("(?m)^(?:.*\\*/)?[ \\t]*package\\s+([\\w.$\\p{L}]+)\\s*;");
  private static final Pattern TOP_LEVEL_TYPE =
      Pattern.compile("(?m)^(?:[@\\w-]++ ){0,6}?@?(?:class|interface|enum|record) ([\\w$\\p{L}]+)");
  private static final Pattern LINE_END = Pattern.compile("\\r\\n?|\\n");

  final Path path;
  final String text;
  final String packageName;
  /** The simple names of the types that other files may look for in it. */
  final Set<String> types = new LinkedHashSet<>();

  private int[] lineStarts;

  Source(Path path, String text) {
    super(path.toUri(), Kind.SOURCE);
    this.path = path;
    this.text = text;
    packageName = PACKAGE.matcher(text).results().findFirst().map(it -> it.group(1)).orElse("");
    if (Pattern.compile("\\b(class|interface|enum|record)\\s+" + Pattern.quote(stem()) + "(?![\\w$])").matcher(text).find()) {
      types.add(stem());
    }
    TOP_LEVEL_TYPE.matcher(text).results().forEach(it -> types.add(it.group(1)));
  }

  String stem() {
    return path.getFileName().toString().replaceFirst("\\.java$", "");
  }

  @Override
  public String getCharContent(boolean ignoresEncodingErrors) {
    return text;
  }

  @Override
  public boolean isNameCompatible(String simpleName, Kind kind) {
    return kind == Kind.SOURCE && simpleName.equals(stem());
  }

  int offset(Json position) {
    int line = Math.min(position.get("line").number(), lineStarts().length - 1);
    return Math.min(lineStarts()[line] + position.get("character").number(), text.length());
  }

  Map<String, Object> range(long start, long end) {
    return Map.of("start", position(start), "end", position(Math.max(start, end)));
  }

  Map<String, Object> location(long start, long end) {
    return Map.of("uri", toUri().toString(), "range", range(start, end));
  }

  private Map<String, Integer> position(long wanted) {
    int offset = (int) Math.max(wanted, 0);
    int found = Arrays.binarySearch(lineStarts(), offset);
    int line = found < 0 ? -found - 2 : found;
    return Map.of("line", line, "character", offset - lineStarts()[line]);
  }

  private int[] lineStarts() {
    if (lineStarts == null) {
      IntStream afterEnds = LINE_END.matcher(text).results().mapToInt(MatchResult::end);
      lineStarts = IntStream.concat(IntStream.of(0), afterEnds).toArray();
    }
    return lineStarts;
  }
}
