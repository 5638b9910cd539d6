package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.bpf_prog_info;
import dev.ktrail.ffi.generated.ktrail_bpf_id_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_info_attr;
import dev.ktrail.ffi.generated.ktrail_bpf_tracing_link_info;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Lists loaded BPF programs and links through bpf(2), which needs CAP_SYS_ADMIN.
 *
 * <p>Looking at an object holds a reference for a moment. If its owner lets go meanwhile, the kernel attributes the
 * unload to ktrail.
 */
public final class Bpf {
    /** {@code tag} is in hex; {@code name} is cut to 15 characters; the attach ids are 0 before Linux 6.0. */
    public record Program(int id, int type, String tag, String name, long uid, int attachBtfObjId, int attachBtfId) {}

    /** An fentry, fexit, LSM or similar attachment. The target ids are the two halves of a trampoline's key. */
    public record TracingLink(int id, int programId, int attachType, int targetObjId, int targetBtfId) {}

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

    public static List<TracingLink> tracingLinks() throws ErrnoException {
        List<TracingLink> links = new ArrayList<>();
        for (int id : ids(Native.BPF_LINK_GET_NEXT_ID())) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment info = ktrail_bpf_tracing_link_info.allocate(arena);
                if (describe(arena, Native.BPF_LINK_GET_FD_BY_ID(), id, info)
                        && ktrail_bpf_tracing_link_info.type(info) == Native.BPF_LINK_TYPE_TRACING()) {
                    links.add(new TracingLink(
                            id,
                            ktrail_bpf_tracing_link_info.prog_id(info),
                            ktrail_bpf_tracing_link_info.attach_type(info),
                            ktrail_bpf_tracing_link_info.target_obj_id(info),
                            ktrail_bpf_tracing_link_info.target_btf_id(info)));
                }
            }
        }
        return links;
    }

    private static List<Integer> ids(int nextIdCommand) throws ErrnoException {
        List<Integer> ids = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attr = ktrail_bpf_id_attr.allocate(arena);
            long result;
            while ((result = bpf(nextIdCommand, attr)) != -Native.ENOENT()) {
                ErrnoException.check("bpf", result);
                int id = ktrail_bpf_id_attr.next_id(attr);
                ids.add(id);
                ktrail_bpf_id_attr.id(attr, id);
            }
        }
        return ids;
    }

    /** False if the object has gone, or is a link that is still being set up. */
    private static boolean describe(Arena arena, int openCommand, int id, MemorySegment info) throws ErrnoException {
        MemorySegment open = ktrail_bpf_id_attr.allocate(arena);
        ktrail_bpf_id_attr.id(open, id);
        long result = bpf(openCommand, open);
        if (result == -Native.ENOENT() || result == -Native.EAGAIN()) {
            return false;
        }
        try (Descriptor object = Descriptor.adopt("bpf", result)) {
            MemorySegment query = ktrail_bpf_info_attr.allocate(arena);
            ktrail_bpf_info_attr.bpf_fd(query, object.number());
            ktrail_bpf_info_attr.info_len(query, (int) info.byteSize());
            ktrail_bpf_info_attr.info(query, info.address());
            ErrnoException.check("bpf", bpf(Native.BPF_OBJ_GET_INFO_BY_FD(), query));
            return true;
        }
    }

    private static long bpf(int command, MemorySegment attr) {
        return Syscalls.call(Native.SYS_bpf(), command, attr.address(), attr.byteSize());
    }
}
