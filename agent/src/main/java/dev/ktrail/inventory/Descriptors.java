package dev.ktrail.inventory;

import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Fdinfo;
import dev.ktrail.linux.Proc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The BPF links and perf events that processes have open. Finding them means a look at every descriptor on the host. */
final class Descriptors {
    private static final int MAX_LOOKED_AT = 200_000;

    /** One open file. */
    record Open(int pid, int descriptor) {}

    final List<Open> links = new ArrayList<>();
    final List<Open> perfEvents = new ArrayList<>();
    private final KernelPaths paths;
    private int lookedAt;

    /** @param suspects are looked at first, since the search is cut short on a host with very many descriptors */
    Descriptors(KernelPaths paths, Collection<Integer> suspects) {
        this.paths = paths;
        Set<Integer> pids = new LinkedHashSet<>(suspects);
        Proc.names(paths.of("proc")).stream()
                .filter(name -> Character.isDigit(name.charAt(0)))
                .forEach(name -> pids.add(Integer.valueOf(name)));
        for (int pid : pids) {
            if (lookedAt < MAX_LOOKED_AT) {
                search(pid);
            }
        }
        Comparator<Open> order = Comparator.comparingInt(Open::pid).thenComparingInt(Open::descriptor);
        links.sort(order);
        perfEvents.sort(order);
    }

    int lookedAt() {
        return lookedAt;
    }

    /** A link's fdinfo from {@code link_type} on; null if it has been closed. */
    @Nullable
    String fdinfo(Open link) {
        try {
            return Fdinfo.ofLink(paths.of("proc/" + link.pid() + "/fdinfo/" + link.descriptor()));
        } catch (ErrnoException closed) {
            return null;
        }
    }

    private void search(int pid) {
        Path folder = paths.of("proc/" + pid + "/fd");
        for (String name : Proc.names(folder)) {
            lookedAt++;
            switch (Objects.requireNonNullElse(Proc.link(folder + "/" + name), "")) {
                case "anon_inode:bpf_link", "anon_inode:bpf-link" -> links.add(new Open(pid, Integer.parseInt(name)));
                case "anon_inode:[perf_event]" -> perfEvents.add(new Open(pid, Integer.parseInt(name)));
                default -> {}
            }
        }
    }
}
