package dev.ktrail.output.export;

import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.Out;

/** Stacks as flame-graph tools read them: {@code outer;inner count}, a line each, sorted. */
public final class Folded {
    private Folded() {}

    public static void write(StackTree tree, Out out) {
        for (StackTree.Node process : tree.root().children()) {
            write(process, new StringBuilder(), out);
        }
    }

    private static void write(StackTree.Node node, StringBuilder path, Out out) {
        int outer = path.length();
        // The format has no quoting. Only the last space of a line separates, so a name may keep its own.
        String name = Escapes.forTerminal(node.frame().name()).replace(';', ':');
        path.append(outer == 0 ? "" : ";").append(name.isEmpty() ? "[unknown]" : name);
        if (node.self() > 0) {
            out.put(path.toString()).put(' ').decimal(node.self()).put('\n');
        }
        for (StackTree.Node child : node.children()) {
            write(child, path, out);
        }
        path.setLength(outer);
    }
}
