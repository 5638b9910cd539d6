package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.Table;
import dev.ktrail.output.TimeWriter;
import java.util.List;
import java.util.Objects;

/** Prints trampolines. */
public final class TrampolineTable {
    private TrampolineTable() {}

    public static void print(Out out, OutputFormat format, List<Trampoline> trampolines) {
        if (format == OutputFormat.JSON) {
            JsonLine json = new JsonLine(out);
            trampolines.forEach(
                    one -> HookJson.fields(json.begin("trampoline"), one).end());
        } else if (!trampolines.isEmpty()) {
            table(trampolines).print(out);
        }
    }

    private static Table table(List<Trampoline> trampolines) {
        TimeWriter times = TimeWriter.local();
        Table table = new Table(
                        "ADDRESS",
                        "LENGTH",
                        "KIND",
                        "STATE",
                        "SITES",
                        "SHARED",
                        "CALLBACK",
                        "OWNER",
                        "OPS",
                        "SINCE",
                        "BY")
                .alignRight(1, 4, 5);
        for (Trampoline one : trampolines) {
            Long ops = one.ops();
            table.row(
                    Words.hex(one.address()),
                    Objects.toString(one.length(), "?"),
                    one.bpf() ? "bpf" : "ftrace",
                    one.active() ? "active" : "idle",
                    Integer.toString(one.sites()),
                    Integer.toString(one.sharedSites()),
                    callback(one),
                    Objects.toString(one.owner(), "?"),
                    one.bpf() ? "-" : Objects.toString(one.opsSymbol(), ops == null ? "?" : Words.hex(ops)),
                    HookTable.since(one.since(), one.evidence(), times),
                    one.by() == null ? "-" : Words.actor(one.by()));
        }
        return table;
    }

    private static String callback(Trampoline trampoline) {
        return trampoline.programs().isEmpty()
                ? Objects.toString(trampoline.callback(), "?")
                : String.join(", ", trampoline.programs());
    }

    /** Its callback and, if that is a module's, whose. */
    static String runs(Trampoline trampoline) {
        String owner = trampoline.owner();
        return callback(trampoline) + (owner == null || owner.equals("kernel") ? "" : " [" + owner + "]");
    }
}
