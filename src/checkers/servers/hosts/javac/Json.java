import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A JSON value, for which the JDK has no library. What is missing reads as empty. */
record Json(Object value) {
  Json get(String key) {
    return new Json(value instanceof Map<?, ?> map ? map.get(key) : null);
  }

  List<Json> items() {
    return value instanceof List<?> list ? list.stream().map(Json::new).toList() : List.of();
  }

  String text() {
    return value instanceof String text ? text : "";
  }

  int number() {
    return value instanceof Number number ? number.intValue() : 0;
  }

  /** The text must be valid, since aftercheck or Gradle wrote it. */
  static Json parse(String text) {
    return new Json(new Parser(text).value());
  }

  static String write(Object value) {
    if (value instanceof Map<?, ?> map) {
      var entries = map.entrySet().stream().map(it -> write(it.getKey()) + ":" + write(it.getValue()));
      return entries.collect(Collectors.joining(",", "{", "}"));
    }
    if (value instanceof Collection<?> list) {
      return list.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
    }
    if (value instanceof String text) {
      var quoted = new StringBuilder("\"");
      for (char it : text.toCharArray()) {
        quoted.append(it < ' ' || it == '"' || it == '\\' ? String.format("\\u%04x", (int) it) : it);
      }
      return quoted.append('"').toString();
    }
    return String.valueOf(value);
  }

  private static final class Parser {
    private final String text;
    private int at;

    Parser(String text) {
      this.text = text;
    }

    Object value() {
      if (takes('{')) {
        var map = new HashMap<Object, Object>();
        while (!takes('}')) {
          map.put(value(), value());
        }
        return map;
      }
      if (takes('[')) {
        var list = new ArrayList<>();
        while (!takes(']')) {
          list.add(value());
        }
        return list;
      }
      return takes('"') ? string() : literal();
    }

    /** Skips spaces and separators, and then this character if it is next. */
    private boolean takes(char wanted) {
      while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
        at++;
      }
      boolean isNext = text.charAt(at) == wanted;
      at += isNext ? 1 : 0;
      return isNext;
    }

    private String string() {
      var string = new StringBuilder();
      for (char next; (next = text.charAt(at++)) != '"'; ) {
        if (next != '\\') {
          string.append(next);
        } else if (text.charAt(at++) == 'u') {
          string.append((char) Integer.parseInt(text, at, at += 4, 16));
        } else {
          string.append("\b\f\n\r\t\"\\/".charAt("bfnrt\"\\/".indexOf(text.charAt(at - 1))));
        }
      }
      return string.toString();
    }

    private Object literal() {
      int start = at;
      while (",]} \t\r\n".indexOf(text.charAt(at)) < 0) {
        at++;
      }
      String word = text.substring(start, at);
      return switch (word) {
        case "null" -> null;
        case "true", "false" -> Boolean.valueOf(word);
        default -> Long.valueOf((long) Double.parseDouble(word));
      };
    }
  }
}
