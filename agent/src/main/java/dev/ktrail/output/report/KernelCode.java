package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.hooks.state.TrampolineCode;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows the kernel's code to the end of the range, for the trampolines' disassembly, what it was compared with, and the
 * count of wrong bytes. A trampoline is disassembled at each change, because its code and symbol are gone by the time it
 * is known to be freed.
 */
final class KernelCode implements Listener {
    private static final int MAX_LIVE = 200;
    private static final int MAX_FREED = 50;
    private static final int MAX_BYTES = 4096;

    /** @param freed null if it was still there at the end */
    record Row(
            Trampoline trampoline,
            @Nullable Moment freed,
            @Nullable Disassembly listing) {}

    /** @param since when the recorder first had this result; it stores none while nothing changes */
    record Comparison(CodeCheck check, Moment since) {}

    private record Release(long address, long monoNs) {}

    private final Context context;
    private final long untilNs;
    private final KernelText text;
    private final Recent<Long, Disassembly> live = new Recent<>(MAX_LIVE);
    private final Recent<Release, Disassembly> released = new Recent<>(MAX_LIVE);
    private final Latest<Row> freed = new Latest<>(MAX_FREED);
    private OptionalLong unexplainedAtEnd = OptionalLong.empty();
    private @Nullable Comparison comparison;
    private boolean checksFail;
    private boolean passed;

    /** @param text is fed by its owner, after {@link #beforeText} and before this */
    KernelCode(Context context, KernelText text, long untilNs) {
        this.context = context;
        this.untilNs = untilNs;
        this.text = text;
    }

    /** Absent unless the recorder compared the kernel's code with what it should be. */
    OptionalLong unexplainedBytes() {
        return passed ? unexplainedAtEnd : text.unexplainedBytes();
    }

    /** The latest of the range's last run; null if it made none, or could make no more. */
    @Nullable
    Comparison comparison() {
        return comparison != null && !checksFail ? comparison : null;
    }

    /** Notes the end of the range before the code moves past it. */
    Listener beforeText() {
        return new Listener() {
            @Override
            public void runStarted(RunStarted run) {
                notePassing();
            }

            @Override
            public void record(PerfRecord record) {
                notePassing();
            }

            @Override
            public void fact(Fact fact) {
                notePassing();
            }

            @Override
            public void advance(long monoNs) {
                notePassing();
            }
        };
    }

    /** The timeline knows most about a trampoline that has gone. */
    void event(TimelineEvent event) {
        if (event.detail() instanceof Detail.TrampolineChanged(boolean created, Trampoline trampoline) && !created) {
            Disassembly listing =
                    released.remove(new Release(trampoline.address(), event.at().monoNs()));
            freed.add(new Row(trampoline, event.at(), listing), false);
        }
    }

    /** Those at the end, then the latest that were freed. */
    List<Row> rows(HookState end) {
        return Stream.concat(
                        end.trampolines().stream()
                                .limit(MAX_LIVE)
                                .map(one -> new Row(one, null, live.get(one.address()))),
                        freed.sorted(_ -> 0).reversed().stream())
                .toList();
    }

    long dropped(HookState end) {
        return freed.dropped() + Math.max(0, end.trampolines().size() - MAX_LIVE);
    }

    @Override
    public void runStarted(RunStarted run) {
        if (!passed) {
            live.clear();
            comparison = null;
            checksFail = false;
        }
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() != RecordStream.CHANGES || passed) {
            return;
        }

        if (record.type() == RecordType.TEXT_POKE) {
            KernelSymbols.Dynamic region = context.kernelSymbols().dynamicAt(record.u64(8));
            if (region != null && TextPoke.of(record).newBytes().length > 0) {
                list(region);
            }
        } else if (record.type() == RecordType.KSYMBOL && Ksymbol.of(record).unregister()) {
            Disassembly last = live.remove(record.u64(8));
            if (last != null) {
                released.put(new Release(last.address(), record.timeNs()), last);
            }
        }
    }

    @Override
    public void fact(Fact fact) {
        if (context.stream() != RecordStream.CHANGES || passed) {
            return;
        }
        if (fact instanceof CodeCheck check) {
            comparison = new Comparison(check, context.now());
        } else if (fact instanceof Feature feature && feature.name().equals(Feature.CODE_CHECK)) {
            checksFail = !Boolean.TRUE.equals(feature.available());
        } else if (fact instanceof DynamicCode || fact instanceof ModulesFound) {
            context.kernelSymbols().dynamic().stream()
                    .filter(KernelCode::isTrampoline)
                    .limit(MAX_LIVE)
                    .forEach(this::list);
        }
    }

    private void notePassing() {
        if (!passed && !context.replaying() && context.wallNs(context.nowNs()) >= untilNs) {
            passed = true;
            text.advance(context.nowNs());
            unexplainedAtEnd = text.unexplainedBytes();
        }
    }

    private static boolean isTrampoline(KernelSymbols.Dynamic region) {
        return TrampolineCode.isName(region.name());
    }

    private void list(KernelSymbols.Dynamic region) {
        if (isTrampoline(region)) {
            long length = Math.min(region.length(), MAX_BYTES);
            Disassembly listing = Disassembly.of(
                    context, text, new KernelSymbols.Symbol(region.address(), length, region.name(), null));
            if (listing.anyKnown()) {
                live.put(region.address(), listing);
            }
        }
    }
}
