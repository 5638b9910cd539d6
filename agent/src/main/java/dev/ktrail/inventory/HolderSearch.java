package dev.ktrail.inventory;

import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookHolders.PerfDescriptor;
import dev.ktrail.format.fact.HookInventory.BpfLink;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.inventory.tables.FileTable;
import dev.ktrail.inventory.tables.KernelTables.Walk;
import dev.ktrail.linux.Bpf;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Btf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One search for what keeps attachments alive. */
final class HolderSearch {
    private static final int MAX_ENTRIES = 16_384;
    private static final Pattern HOOKING = Pattern.compile(
            "link_type:\\t(?:tracing|raw_tracepoint|perf|(?:tracing|[ku](?:ret)?probe)_multi)\\nlink_id:\\t(\\d+)");

    /** The kernel image's BTF is the first to be registered. */
    private static final Pattern IMAGE_FUNCTION = Pattern.compile("target_obj_id:\\t1\\ntarget_btf_id:\\t(\\d{1,9})");

    private final KernelPaths paths;
    private final Descriptors descriptors;
    private final Map<Integer, ProcessIdentity> identities = new HashMap<>();

    /** @param suspects the processes that have changed something lately */
    HolderSearch(KernelPaths paths, Collection<Integer> suspects) {
        this.paths = paths;
        this.descriptors = new Descriptors(paths, suspects);
    }

    /** The processes that turned out to hold something. */
    Set<Integer> holders() {
        return identities.keySet();
    }

    int descriptors() {
        return descriptors.lookedAt();
    }

    /** The holders of what the tables list. */
    HookHolders of(Walk walk, TableReader tables) {
        List<BpfLink> links = new ArrayList<>();
        forEachHeldLink((open, fdinfo) -> links.add(new BpfLink(identity(open.pid()), fdinfo, null)));
        Map<FileTable.Inode, Long> pinned =
                walk.references().isEmpty() ? Map.of() : tables.files(FileTable::pinnedLinks);
        List<HookHolders.Pin> pins = pinned == null
                ? null
                : pinned.isEmpty() ? List.of() : BpfPins.find(paths, (file, minor) -> pinned.get(inode(file, minor)));
        List<PerfDescriptor> events =
                Self.seesAllProcesses() ? tables.files(files -> perfDescriptors(files, walk.tables())) : null;
        return new HookHolders(links, pins, events == null ? List.of() : events);
    }

    private static FileTable.Inode inode(Path file, long minor) throws IOException {
        return new FileTable.Inode(minor, (Long) Files.getAttribute(file, "unix:ino", LinkOption.NOFOLLOW_LINKS));
    }

    private List<PerfDescriptor> perfDescriptors(FileTable files, HookTables tables) {
        Set<Long> hooking = tables.probes().map(HookTables.Probe::event).collect(Collectors.toSet());
        List<PerfDescriptor> found = new ArrayList<>();
        for (Descriptors.Open open : descriptors.perfEvents) {
            files.perfEvent(open.pid(), open.descriptor()).ifPresent(event -> {
                // Perf's function tracing has an ftrace_ops for each event.
                long served = hooking.contains(event.address()) ? event.address() : event.call();
                if (served != 0 && hooking.contains(served) && found.size() < MAX_ENTRIES) {
                    found.add(new PerfDescriptor(identity(open.pid()), served, event.id(), event.program()));
                }
            });
        }
        return found;
    }

    /**
     * With no tables, the descriptors and bpf(2) also have to say what is attached where.
     *
     * @param linkIds of all links; null if bpf(2) does not tell
     * @param nameTargets whether to look functions up in BTF, because nothing else will name them
     */
    HookHolders unaided(@Nullable List<Integer> linkIds, boolean nameTargets) {
        Map<Integer, String> described = new TreeMap<>();
        try {
            for (int id : linkIds == null ? List.<Integer>of() : linkIds) {
                Bpf.linkInfo(id)
                        .filter(fdinfo -> linkId(fdinfo) != null)
                        .ifPresent(fdinfo -> described.put(id, fields(fdinfo)));
            }
        } catch (ErrnoException denied) {
            // The holders' own fdinfo says nearly as much.
        }
        List<BpfLink> links = new ArrayList<>();
        Map<Integer, String> unheld = new TreeMap<>(described);
        forEachHeldLink((open, fdinfo) -> {
            unheld.remove(linkId(fdinfo));
            links.add(new BpfLink(identity(open.pid()), described.getOrDefault(linkId(fdinfo), fdinfo), null));
        });
        unheld.values().forEach(fdinfo -> links.add(new BpfLink(null, fdinfo, null)));
        List<HookHolders.Pin> pins = links.isEmpty() ? List.of() : BpfPins.find(paths, HolderSearch::pinnedLink);
        addPerfPrograms(links);
        return new HookHolders(nameTargets ? named(links) : links, pins, List.of());
    }

    private static @Nullable Long pinnedLink(Path file, long minor) throws IOException {
        OptionalInt id = Bpf.pinnedLink(file);
        return id.isPresent() ? Long.valueOf(id.getAsInt()) : null;
    }

    private void addPerfPrograms(List<BpfLink> links) {
        try {
            for (Descriptors.Open open : descriptors.perfEvents) {
                Bpf.PerfProgram found =
                        Bpf.perfProgram(open.pid(), open.descriptor()).orElse(null);
                if (found != null && links.size() < MAX_ENTRIES) {
                    String tag =
                            Bpf.program(found.programId()).map(Bpf.Program::tag).orElse("");
                    String fdinfo = "prog_tag:\t" + tag + "\nprog_id:\t" + found.programId() + "\nevent_type:\t"
                            + found.kind().name().toLowerCase(Locale.ROOT) + "\noffset:\t0x"
                            + Long.toHexString(found.offset()) + "\nname:\t" + found.name();
                    links.add(new BpfLink(identity(open.pid()), fdinfo, null));
                }
            }
        } catch (ErrnoException denied) {
            // Without CAP_SYS_ADMIN such programs go unlisted, as the missing tables' notice says.
        }
    }

    private List<BpfLink> named(List<BpfLink> links) {
        if (links.stream()
                .noneMatch(link -> IMAGE_FUNCTION.matcher(link.fdinfo()).find())) {
            return links;
        }
        try {
            Btf btf = Btf.read(paths.of("sys/kernel/btf/vmlinux"), null);
            List<BpfLink> named = new ArrayList<>();
            for (BpfLink link : links) {
                Matcher type = IMAGE_FUNCTION.matcher(link.fdinfo());
                String target = type.find()
                        ? btf.functionName(Integer.parseInt(type.group(1))).orElse(null)
                        : null;
                named.add(new BpfLink(link.holder(), link.fdinfo(), target));
            }
            return named;
        } catch (IOException | MalformedException e) {
            return links;
        }
    }

    private void forEachHeldLink(BiConsumer<Descriptors.Open, String> action) {
        for (Descriptors.Open open : descriptors.links.subList(0, Math.min(MAX_ENTRIES, descriptors.links.size()))) {
            String fdinfo = descriptors.fdinfo(open);
            if (fdinfo != null && linkId(fdinfo) != null) {
                action.accept(open, fields(fdinfo));
            }
        }
    }

    /** Null for a link that hooks no code, such as a cgroup's. */
    private static @Nullable Integer linkId(String fdinfo) {
        Matcher head = HOOKING.matcher(fdinfo);
        return head.lookingAt() ? Integer.valueOf(head.group(1)) : null;
    }

    /** Less the count of missed hits, which changes, and the table of a multi link, which can have 50,000 lines. */
    private static String fields(String fdinfo) {
        return fdinfo.lines()
                .takeWhile(line -> line.contains(":\t"))
                .filter(line -> !line.startsWith("missed:"))
                .collect(Collectors.joining("\n"));
    }

    private ProcessIdentity identity(int pid) {
        return identities.computeIfAbsent(
                pid,
                _ -> new ProcessIdentity(
                        pid,
                        pid,
                        Proc.comm(pid, pid),
                        Proc.exe(pid, pid),
                        Proc.effectiveUid(pid, pid),
                        Proc.cgroup(pid, pid),
                        false,
                        pid == Self.pid()));
    }
}
