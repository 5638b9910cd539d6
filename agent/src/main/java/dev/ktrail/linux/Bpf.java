package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.bpf_prog_info;
import dev.ktrail.ffi.generated.ktrail_bpf_id_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_info_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_obj_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_task_fd_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_tracing_link_info;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lists loaded BPF programs and links through bpf(2), which needs CAP_SYS_ADMIN.
 *
 * <p>Looking at an object holds a reference for a moment. If its owner lets go meanwhile, the kernel attributes the
 * unload to ktrail.
 */
public final class Bpf {
    private static final Pattern LINK_ID = Pattern.compile("\nlink_id:\t(\\d+)");

    /** {@code tag} is in hex; {@code name} is cut to 15 characters; the attach ids are 0 before Linux 6.0. */
    public record Program(int id, int type, String tag, String name, long uid, int attachBtfObjId, int attachBtfId) {}

    /**
     * A program attached to a perf event, by ioctl or through a link.
     *
     * @param name the tracepoint, the function or the file; empty for a kprobe that was placed by address
     * @param offset into the function or the file
     * @param address a kprobe's, where the kernel shows it; for a uprobe, newer kernels give its reference counter's
     *     offset
     */
    public record PerfProgram(int programId, Kind kind, String name, long offset, long address) {
        public enum Kind {
            TRACEPOINT,
            KPROBE,
            KRETPROBE,
            UPROBE,
            URETPROBE
        }
    }

    private Bpf() {}

    /** Empty if the program is gone. */
    public static Optional<Program> program(int id) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = bpf_prog_info.allocate(arena);
            if (!describe(arena, Native.BPF_PROG_GET_FD_BY_ID(), id, info)) {
                return Optional.empty();
            }
            return Optional.of(new Program(
                    id,
                    bpf_prog_info.type(info),
                    HexFormat.of().formatHex(bpf_prog_info.tag(info).toArray(Native.C_CHAR)),
                    bpf_prog_info.name(info).getString(0),
                    Integer.toUnsignedLong(bpf_prog_info.created_by_uid(info)),
                    bpf_prog_info.attach_btf_obj_id(info),
                    bpf_prog_info.attach_btf_id(info)));
        }
    }

    public static List<Integer> linkIds() throws ErrnoException {
        List<Integer> ids = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attr = ktrail_bpf_id_attr.allocate(arena);
            long result;
            while ((result = bpf(Native.BPF_LINK_GET_NEXT_ID(), attr)) != -Native.ENOENT()) {
                ErrnoException.check("bpf", result);
                int id = ktrail_bpf_id_attr.next_id(attr);
                ids.add(id);
                ktrail_bpf_id_attr.id(attr, id);
            }
        }
        return ids;
    }

    /**
     * A link's fdinfo from {@code link_type:} on, without the last newline. A tracing link always has the lines
     * {@code target_obj_id} and {@code target_btf_id}, which Linux 6.1 leaves out. Empty if the link is gone or is
     * still being set up.
     */
    public static Optional<String> linkInfo(int id) throws ErrnoException {
        try (Arena arena = Arena.ofConfined();
                Descriptor link = open(arena, Native.BPF_LINK_GET_FD_BY_ID(), id)) {
            if (link == null) {
                return Optional.empty();
            }
            String text = Fdinfo.ofLink(link);
            if (text != null && text.startsWith("link_type:\ttracing\n") && !text.contains("\ntarget_obj_id:")) {
                MemorySegment info = ktrail_bpf_tracing_link_info.allocate(arena);
                describe(arena, link, info);
                text += "\ntarget_obj_id:\t"
                        + Integer.toUnsignedString(ktrail_bpf_tracing_link_info.target_obj_id(info))
                        + "\ntarget_btf_id:\t"
                        + Integer.toUnsignedString(ktrail_bpf_tracing_link_info.target_btf_id(info));
            }
            return Optional.ofNullable(text);
        }
    }

    /**
     * The id of the link pinned at a path. Empty if the file is gone or is a map or a program. What is no pin at all,
     * such as a directory, fails with EACCES.
     */
    public static OptionalInt pinnedLink(Path file) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attr = ktrail_bpf_obj_attr.allocate(arena);
            MemorySegment path = arena.allocateFrom(file.toString());
            ktrail_bpf_obj_attr.pathname(attr, path.address());
            long result = bpf(Native.BPF_OBJ_GET(), attr);
            if (result == -Native.ENOENT() || result == -Native.ENOTDIR()) {
                return OptionalInt.empty();
            }
            try (Descriptor object = Descriptor.adopt("bpf", result)) {
                // BPF_OBJ_GET_INFO_BY_FD answers for maps and programs too, and does not say which it described.
                Matcher id = LINK_ID.matcher(Objects.requireNonNullElse(Fdinfo.ofLink(object), ""));
                return id.find() ? OptionalInt.of(Integer.parseInt(id.group(1))) : OptionalInt.empty();
            }
        }
    }

    /**
     * The program on a process's perf event. Empty if the process or the descriptor is gone, has no program, or is of
     * another kind, as a raw tracepoint's link and a sampling event are.
     */
    public static Optional<PerfProgram> perfProgram(int pid, int descriptor) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(Native.PATH_MAX());
            MemorySegment attr = ktrail_bpf_task_fd_attr.allocate(arena);
            ktrail_bpf_task_fd_attr.pid(attr, pid);
            ktrail_bpf_task_fd_attr.fd(attr, descriptor);
            ktrail_bpf_task_fd_attr.buf(attr, name.address());
            ktrail_bpf_task_fd_attr.buf_len(attr, (int) name.byteSize());
            long result = bpf(Native.BPF_TASK_FD_QUERY(), attr);
            if (result < 0) {
                switch (Errno.of((int) -result)) {
                    case ENOENT, EBADF, ENOTSUPP, EOPNOTSUPP -> {
                        return Optional.empty();
                    }
                    case ENOSPC -> {
                        // The name is cut short, and the rest of the answer is whole.
                    }
                    default -> throw new ErrnoException("bpf", (int) -result);
                }
            }
            PerfProgram.Kind kind = kind(ktrail_bpf_task_fd_attr.fd_type(attr));
            if (kind == null) {
                return Optional.empty();
            }
            return Optional.of(new PerfProgram(
                    ktrail_bpf_task_fd_attr.prog_id(attr),
                    kind,
                    name.getString(0),
                    ktrail_bpf_task_fd_attr.probe_offset(attr),
                    ktrail_bpf_task_fd_attr.probe_addr(attr)));
        }
    }

    private static PerfProgram.@Nullable Kind kind(int type) {
        if (type == Native.BPF_FD_TYPE_TRACEPOINT()) {
            return PerfProgram.Kind.TRACEPOINT;
        } else if (type == Native.BPF_FD_TYPE_KPROBE()) {
            return PerfProgram.Kind.KPROBE;
        } else if (type == Native.BPF_FD_TYPE_KRETPROBE()) {
            return PerfProgram.Kind.KRETPROBE;
        } else if (type == Native.BPF_FD_TYPE_UPROBE()) {
            return PerfProgram.Kind.UPROBE;
        } else if (type == Native.BPF_FD_TYPE_URETPROBE()) {
            return PerfProgram.Kind.URETPROBE;
        }
        return null;
    }

    /** Null if the object has gone, or is a link that is still being set up. */
    private static @Nullable Descriptor open(Arena arena, int openCommand, int id) throws ErrnoException {
        MemorySegment attr = ktrail_bpf_id_attr.allocate(arena);
        ktrail_bpf_id_attr.id(attr, id);
        long result = bpf(openCommand, attr);
        return result == -Native.ENOENT() || result == -Native.EAGAIN() ? null : Descriptor.adopt("bpf", result);
    }

    /** False if the object has gone, or is a link that is still being set up. */
    private static boolean describe(Arena arena, int openCommand, int id, MemorySegment info) throws ErrnoException {
        try (Descriptor object = open(arena, openCommand, id)) {
            if (object == null) {
                return false;
            }
            describe(arena, object, info);
            return true;
        }
    }

    private static void describe(Arena arena, Descriptor object, MemorySegment info) throws ErrnoException {
        MemorySegment query = ktrail_bpf_info_attr.allocate(arena);
        ktrail_bpf_info_attr.bpf_fd(query, object.number());
        ktrail_bpf_info_attr.info_len(query, (int) info.byteSize());
        ktrail_bpf_info_attr.info(query, info.address());
        ErrnoException.check("bpf", bpf(Native.BPF_OBJ_GET_INFO_BY_FD(), query));
    }

    private static long bpf(int command, MemorySegment attr) {
        return Syscalls.call(Native.SYS_bpf(), command, attr.address(), attr.byteSize());
    }
}
