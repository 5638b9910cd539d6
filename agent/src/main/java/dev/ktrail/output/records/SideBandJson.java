package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.Lost;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.output.JsonLine;

/** The JSON fields of a record other than a sample. */
final class SideBandJson {
    private SideBandJson() {}

    static void write(JsonLine json, PerfRecord record, Context context) {
        switch (record.type()) {
            case RecordType.TEXT_POKE -> {
                TextPoke poke = TextPoke.of(record);
                json.address("address", poke.address())
                        .place(context.kernelSymbols().resolve(poke.address()));
                json.bytes("old", poke.oldBytes()).bytes("new", poke.newBytes());
            }
            case RecordType.KSYMBOL -> {
                Ksymbol symbol = Ksymbol.of(record);
                json.address("address", symbol.address()).number("length", symbol.length());
                json.string("name", symbol.name()).string("kind", symbol.kindLabel());
                json.bool("unregister", symbol.unregister());
            }
            case RecordType.BPF_EVENT -> {
                BpfEvent event = BpfEvent.of(record);
                json.string("kind", event.kindLabel()).number("program_id", event.programId());
                json.string("tag", event.tag());
            }
            case RecordType.COMM -> {
                Comm comm = Comm.of(record);
                json.number("task_pid", comm.pid()).number("task_tid", comm.tid());
                json.string("name", comm.name()).bool("exec", comm.exec());
            }
            case RecordType.FORK, RecordType.EXIT -> {
                TaskChange task = TaskChange.of(record);
                json.number("task_pid", task.pid()).number("task_tid", task.tid());
                json.number("parent_pid", task.parentPid()).number("parent_tid", task.parentTid());
            }
            case RecordType.MMAP, RecordType.MMAP2 -> {
                Mmap mmap = Mmap.of(record);
                json.address("address", mmap.address()).number("length", mmap.length());
                json.key("file_offset").unsigned(mmap.fileOffset());
                json.string("path", mmap.path()).string("build_id", mmap.buildId());
            }
            case RecordType.LOST, RecordType.LOST_SAMPLES ->
                json.number("count", Lost.of(record).count());
            default ->
                json.number("record_type", record.type())
                        .number("misc", record.misc())
                        .bytes(
                                "body",
                                record.copy(PerfRecord.HEADER_BYTES, record.bodyEnd() - PerfRecord.HEADER_BYTES));
        }
    }
}
