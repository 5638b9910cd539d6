package dev.ktrail.model.hooks;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way to hook the kernel and to leave again, as commands of steps.sh.
 *
 * @param name unique in a run; also that of its program, event or instance
 * @param kind what sort it is, such as {@code fentry pinned}
 * @param sites where it attaches; for a real agent, only some of those places
 * @param ready what its process prints once it is attached, if that process then stays
 * @param leave a command in which PID and PROGRAM stand for its process and its first program
 * @param comm the name of the process that attaches
 * @param slot what no two can have at once, such as a module's name
 */
record Joiner(
        String name,
        String kind,
        Family family,
        List<Place> sites,
        String join,
        String ready,
        String leave,
        String comm,
        @Nullable String slot) {

    enum Family {
        BPF,
        TRACEFS,
        MODULE
    }

    /** A row of {@code hooks}. An inner kprobe is {@code FUNCTION+}, and a uprobe has its function's name. */
    record Place(String mechanism, String target) {
        @Override
        public String toString() {
            return mechanism + " " + target;
        }
    }

    boolean stays() {
        return !ready.isEmpty();
    }

    String owner() {
        return family == Family.MODULE ? String.valueOf(slot) : "kernel";
    }

    /** Whether nothing in the kernel need tell the two apart at a site that they share. */
    boolean resembles(Joiner other) {
        return family != Family.BPF
                && family == other.family
                && owner().equals(other.owner())
                && sites.stream().anyMatch(other.sites::contains);
    }

    @Override
    public String toString() {
        return name + " (" + kind + ")";
    }
}
