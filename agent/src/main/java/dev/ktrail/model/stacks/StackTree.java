package dev.ktrail.model.stacks;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stacks, counted as a tree from the outermost frame in. Its size is bounded, and no sample is left uncounted. */
public final class StackTree {
    /** The innermost frames of a stack that are kept. */
    public static final int MAX_DEPTH = 512;

    /** Takes the place of outer frames beyond the depth limit, and of inner ones once the tree is full. */
    public static final Frame TRUNCATED = new Frame("[truncated]", Kind.OTHER);

    /** What a frame stands for. */
    public enum Kind {
        PROCESS,
        USER,
        KERNEL,
        /** A tracepoint, which is innermost in its stacks. */
        EVENT,
        OTHER
    }

    /** {@code name} is not escaped. */
    public record Frame(String name, Kind kind) {}

    /** A frame, as reached through all its ancestors. */
    public static final class Node {
        private final Frame frame;
        /** Most nodes have one child, and so need no map. */
        private @Nullable Node latest;

        private @Nullable Map<Frame, Node> all;
        private long self;
        private long total;

        private Node(Frame frame) {
            this.frame = frame;
        }

        public Frame frame() {
            return frame;
        }

        /** Samples that end here. */
        public long self() {
            return self;
        }

        /** Samples that end here or further in. */
        public long total() {
            return total;
        }

        /** By name. */
        public List<Node> children() {
            if (all == null) {
                return latest == null ? List.of() : List.of(latest);
            }
            return all.values().stream()
                    .sorted(Comparator.comparing((Node node) -> node.frame.name())
                            .thenComparing(node -> node.frame.kind()))
                    .toList();
        }

        private @Nullable Node find(Frame wanted) {
            if (latest != null && latest.frame.equals(wanted)) {
                return latest;
            }
            return all == null ? null : all.get(wanted);
        }

        private void add(Node child) {
            if (latest != null && all == null) {
                all = new HashMap<>(Map.of(latest.frame, latest));
            }
            if (all != null) {
                all.put(child.frame, child);
            }
        }
    }

    private final Node root = new Node(new Frame("all", Kind.OTHER));
    private final int maxNodes;
    private int nodes;
    private long truncated;

    /** It may grow to twice {@code maxNodes}, by the {@link #TRUNCATED} leaves. A node takes about 100 bytes. */
    public StackTree(int maxNodes) {
        this.maxNodes = maxNodes;
    }

    /** Counts one sample, whose frames are given outermost first. */
    public void add(List<Frame> frames) {
        Node node = root;
        node.total++;
        for (Frame frame : frames) {
            Node child = node.find(frame);
            boolean full = child == null && nodes >= maxNodes;
            if (full) {
                truncated++;
                child = node.find(TRUNCATED);
            }
            if (child == null) {
                child = new Node(full ? TRUNCATED : frame);
                node.add(child);
                nodes++;
            }
            node.latest = child;
            node = child;
            node.total++;
            if (full) {
                break;
            }
        }
        node.self++;
    }

    /** Stands for all samples; its children are the processes. */
    public Node root() {
        return root;
    }

    /** How many samples lost their inner frames because the tree was full. */
    public long truncated() {
        return truncated;
    }
}
