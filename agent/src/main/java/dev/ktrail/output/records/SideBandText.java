package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Location;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.Lost;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.output.Out;
import java.util.Arrays;

/** What a record other than a sample says, as text. */
final class SideBandText {
    /** A trampoline's body is cut short here; JSON and {@code disasm} have all of it. */
    private static final int SHOWN_BYTES = 16;

    private SideBandText() {}

    static void write(Out out, PerfRecord record, Context context) {
        switch (record.type()) {
            case RecordType.TEXT_POKE -> poke(out, TextPoke.of(record), context);
            case RecordType.KSYMBOL -> ksymbol(out, Ksymbol.of(record));
            case RecordType.BPF_EVENT -> {
                BpfEvent event = BpfEvent.of(record);
                out.put(event.kindLabel() + " program " + event.programId() + " tag " + event.tag());
            }
            case RecordType.COMM -> {
                Comm comm = Comm.of(record);
                out.put(comm.exec() ? "exec " : "rename ").decimal(comm.tid());
                out.put(' ').name(comm.name());
            }
            case RecordType.FORK, RecordType.EXIT -> {
                TaskChange task = TaskChange.of(record);
                out.put(task.pid() == task.tid() ? "process " : "thread ").decimal(task.tid());
            }
            case RecordType.MMAP, RecordType.MMAP2 -> mmap(out, Mmap.of(record));
            case RecordType.LOST, RecordType.LOST_SAMPLES ->
                out.unsigned(Lost.of(record).count()).put(" records");
            default -> {
                out.put("type ").decimal(record.type()).put(' ');
                bytes(out, record.copy(PerfRecord.HEADER_BYTES, record.bodyEnd() - PerfRecord.HEADER_BYTES));
            }
        }
    }

    private static void poke(Out out, TextPoke poke, Context context) {
        out.address(poke.address()).put(' ');
        Location location = context.kernelSymbols().resolve(poke.address());
        if (location != null) {
            out.name(location.describe()).put(' ');
        }
        bytes(out, poke.oldBytes());
        bytes(out.put(" -> "), poke.newBytes());
    }

    private static void ksymbol(Out out, Ksymbol symbol) {
        out.put(symbol.unregister() ? "unregister " : "register ").put(symbol.kindLabel());
        out.put(' ').name(symbol.name()).put(' ').address(symbol.address());
        out.put(" length ").decimal(symbol.length());
    }

    private static void mmap(Out out, Mmap mmap) {
        out.address(mmap.address()).put('-').address(mmap.address() + mmap.length());
        out.put(' ').name(mmap.path()).put('+').address(mmap.fileOffset());
    }

    private static void bytes(Out out, byte[] bytes) {
        if (bytes.length == 0) {
            out.put("(none)");
        } else if (bytes.length <= SHOWN_BYTES) {
            out.hex(bytes);
        } else {
            out.hex(Arrays.copyOf(bytes, SHOWN_BYTES)).put("...(" + bytes.length + " bytes)");
        }
    }
}
