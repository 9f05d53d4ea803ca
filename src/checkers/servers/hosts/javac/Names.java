import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TypeParameterTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where names are written in a file. */
final class Names {
  /** A use or a declaration, and the offset of its name. */
  record Name(TreePath path, String text, int start) {
    int end() {
      return start + text.length();
    }
  }

  private Names() {}

  static List<Name> in(Trees trees, CompilationUnitTree unit, Source source) {
    List<Name> names = new ArrayList<>();
    new TreePathScanner<Void, Void>() {
      @Override
      public Void scan(Tree tree, Void nothing) {
        Name name = tree == null ? null : at(trees, new TreePath(getCurrentPath(), tree), source);
        if (name != null) {
          names.add(name);
        }
        return super.scan(tree, nothing);
      }
    }.scan(new TreePath(unit), null);
    return names;
  }

  /** Returns null if the tree has no name in the text, as for what javac or a processor has added. */
  static Name at(Trees trees, TreePath path, Source source) {
    Tree tree = path.getLeaf();
    String text = of(tree).equals("<init>") ? of(path.getParentPath().getLeaf()) : of(tree);
    var positions = trees.getSourcePositions();
    CompilationUnitTree unit = path.getCompilationUnit();
    long start = positions.getStartPosition(unit, tree);
    long end = positions.getEndPosition(unit, tree);
    if (text.isEmpty() || start < 0 || end > source.text.length() || end - start < text.length()) {
      return null;
    }
    if (tree instanceof MemberSelectTree || tree instanceof MemberReferenceTree) {
      start = end - text.length();
    }
    for (Tree part : beforeTheName(tree)) {
      long after = part == null ? -1 : positions.getEndPosition(unit, part);
      // In `int sizes[]` the type ends after the name.
      start = after > start && after + text.length() <= end ? after : start;
    }
    Matcher word = Pattern.compile("(?<![\\w$])" + Pattern.quote(text) + "(?![\\w$])").matcher(source.text);
    return word.region((int) start, (int) end).find() ? new Name(path, text, word.start()) : null;
  }

  static String of(Tree tree) {
    CharSequence name = tree instanceof IdentifierTree it ? it.getName()
        : tree instanceof MemberSelectTree it ? it.getIdentifier()
        : tree instanceof MemberReferenceTree it ? it.getName()
        : tree instanceof ClassTree it ? it.getSimpleName()
        : tree instanceof MethodTree it ? it.getName()
        : tree instanceof VariableTree it ? it.getName()
        : tree instanceof TypeParameterTree it ? it.getName()
        : "";
    return name.toString();
  }

  private static Tree[] beforeTheName(Tree tree) {
    return tree instanceof ClassTree it ? new Tree[] {it.getModifiers()}
        : tree instanceof MethodTree it ? new Tree[] {it.getModifiers(), it.getReturnType()}
        : tree instanceof VariableTree it ? new Tree[] {it.getModifiers(), it.getType()}
        : new Tree[0];
  }
}
