package dev.ktrail.inventory;

import dev.ktrail.format.fact.HookInventory.BpfLink;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.linux.Bpf;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Proc;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Btf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the BPF links that hook functions, and who holds them. That means a look at every descriptor on the host. */
final class BpfLinks {
    private static final int MAX_DESCRIPTORS = 50_000;
    private static final int MAX_LINKS = 256;
    private static final Set<String> HOOKING = Set.of("tracing", "kprobe_multi", "kretprobe_multi");
    /** The kernel image's BTF is the first to be registered. */
    private static final String VMLINUX_BTF_ID = "1";

    private final KernelPaths paths;
    /** By link id. Of the processes that share a link, the first found is taken for its holder. */
    private final Map<String, BpfLink> links = new LinkedHashMap<>();

    private int descriptors;

    private BpfLinks(KernelPaths paths) {
        this.paths = paths;
    }

    /**
     * @param suspect a process to look at first, since the search is cut short on a host with many descriptors
     * @param trampolines how many BPF trampolines exist
     * @param nameTargets whether to look functions up in BTF, because nothing else will name them
     */
    static List<BpfLink> find(KernelPaths paths, int suspect, int trampolines, boolean nameTargets) {
        BpfLinks search = new BpfLinks(paths);
        search.searchProcess(suspect);
        for (int pid : Proc.pids()) {
            search.searchProcess(pid);
        }
        if (search.targets() < trampolines) {
            search.addPinned();
        }
        List<BpfLink> found = new ArrayList<>(search.links.values());
        found.sort(Comparator.comparing(BpfLink::fdinfo));
        return nameTargets && !found.isEmpty() ? search.named(found) : found;
    }

    private void searchProcess(int pid) {
        if (descriptors > MAX_DESCRIPTORS) {
            return;
        }
        Path process = paths.of("proc/" + pid);
        for (String descriptor : KernelPaths.names(process.resolve("fd"))) {
            if (++descriptors <= MAX_DESCRIPTORS && isLink(process.resolve("fd").resolve(descriptor))) {
                String info = KernelPaths.text(process.resolve("fdinfo").resolve(descriptor));
                int start = info == null ? -1 : info.indexOf("link_type:");
                if (info != null && start >= 0 && HOOKING.contains(field(info, "link_type"))) {
                    add(new BpfLink(identity(pid), info.substring(start), null));
                }
            }
        }
    }

    /** Only bpf(2) shows a link that is pinned and has no holder. It is put in the words of fdinfo. */
    private void addPinned() {
        try {
            for (Bpf.TracingLink link : Bpf.tracingLinks()) {
                String tag = Bpf.program(link.programId()).map(Bpf.Program::tag).orElse("");
                add(new BpfLink(
                        null,
                        "link_type:\ttracing\nlink_id:\t" + link.id() + "\nprog_tag:\t" + tag + "\nprog_id:\t"
                                + link.programId() + "\nattach_type:\t" + link.attachType() + "\ntarget_obj_id:\t"
                                + link.targetObjId() + "\ntarget_btf_id:\t" + link.targetBtfId(),
                        null));
            }
        } catch (ErrnoException denied) {
            // Without CAP_SYS_ADMIN such a hook is still listed, only not with its program.
        }
    }

    private void add(BpfLink link) {
        if (links.size() < MAX_LINKS) {
            links.putIfAbsent(field(link.fdinfo(), "link_id"), link);
        }
    }

    private long targets() {
        return links.values().stream()
                .filter(link -> !field(link.fdinfo(), "target_btf_id").isEmpty())
                .map(link -> field(link.fdinfo(), "target_obj_id") + ":" + field(link.fdinfo(), "target_btf_id"))
                .distinct()
                .count();
    }

    private List<BpfLink> named(List<BpfLink> found) {
        Btf btf;
        try {
            btf = Btf.read(paths.of("sys/kernel/btf/vmlinux"), null);
        } catch (IOException | MalformedException e) {
            return found;
        }
        List<BpfLink> named = new ArrayList<>();
        for (BpfLink link : found) {
            String type = field(link.fdinfo(), "target_btf_id");
            boolean inImage = field(link.fdinfo(), "target_obj_id").equals(VMLINUX_BTF_ID) && type.matches("\\d{1,9}");
            String target = inImage ? btf.functionName(Integer.parseInt(type)).orElse(null) : null;
            named.add(new BpfLink(link.holder(), link.fdinfo(), target));
        }
        return named;
    }

    private static boolean isLink(Path descriptor) {
        try {
            String target = Files.readSymbolicLink(descriptor).toString();
            return target.equals("anon_inode:bpf_link") || target.equals("anon_inode:bpf-link");
        } catch (IOException closed) {
            return false;
        }
    }

    private static ProcessIdentity identity(int pid) {
        return new ProcessIdentity(
                pid,
                pid,
                Proc.comm(pid, pid),
                Proc.exe(pid, pid),
                Proc.effectiveUid(pid, pid),
                Proc.cgroup(pid, pid),
                false,
                false);
    }

    /** Empty if there is none. */
    private static String field(String fdinfo, String name) {
        for (String line : fdinfo.split("\n", -1)) {
            if (line.startsWith(name + ":")) {
                return line.substring(name.length() + 1).strip();
            }
        }
        return "";
    }
}
