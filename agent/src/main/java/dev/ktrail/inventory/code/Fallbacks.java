package dev.ktrail.inventory.code;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.CodeCheck.Reason;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.CodeCheck.Span;
import dev.ktrail.inventory.code.FirstCopies.Subject;
import dev.ktrail.inventory.tables.CodeTables;
import dev.ktrail.inventory.vendor.Deviations;
import dev.ktrail.inventory.vendor.InterruptTable;
import dev.ktrail.inventory.vendor.LiveKernel;
import dev.ktrail.inventory.vendor.UncheckableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What one check leaves to first readings, and why. */
final class Fallbacks {
    private static final String NO_BPF_FILE =
            "BPF code has no file; only a recorder compares it, with its first reading";

    private record Part(Region region, @Nullable String module, UncheckableException why, List<Subject> subjects) {}

    private final LiveKernel kernel;
    private final Machine machine;
    private final List<Part> parts = new ArrayList<>();

    Fallbacks(LiveKernel kernel, Machine machine) {
        this.kernel = kernel;
        this.machine = machine;
    }

    void image(UncheckableException why) {
        Span all = kernel.symbols().between("__start_rodata", "__end_rodata");
        Span writtenOnce = kernel.symbols().between("__start_ro_after_init", "__end_ro_after_init");
        add(
                Region.RODATA,
                why,
                !all.holds(writtenOnce.address())
                        ? List.of()
                        : List.of(
                                new Span(all.address(), (int) (writtenOnce.address() - all.address())),
                                new Span(writtenOnce.end(), (int) (all.end() - writtenOnce.end()))));
        Span idt = InterruptTable.span(kernel);
        add(Region.IDT, why, idt.address() == 0 ? List.of() : List.of(idt));
    }

    private void add(Region region, UncheckableException why, List<Span> spans) {
        Deviations kind = new Deviations(region, Reference.RECORDING, null, 0, false);
        parts.add(new Part(
                region,
                null,
                why,
                spans.stream().map(span -> new Subject(kind, span, 0)).toList()));
    }

    void module(Machine.Loading module, List<Machine.Loading> all, UncheckableException why) {
        List<Subject> subjects = new ArrayList<>();
        try {
            List<Span> extents = kernel.extents(FileCheck.section(
                    machine.root().resolve("sys/module").resolve(module.name()), ".gnu.linkonce.this_module"));
            for (Span span : extents) {
                Deviations kind = new Deviations(
                        Region.MODULE,
                        Reference.RECORDING,
                        module.name(),
                        module.address(),
                        span.equals(extents.getFirst()));
                if (extents.getFirst().address() == module.address()
                        && span.length() > 0
                        && span.length() <= module.size()) {
                    subjects.add(new Subject(kind, span, identity(module, all)));
                }
            }
        } catch (UncheckableException noBtf) {
            subjects.clear();
        }
        parts.add(new Part(Region.MODULE, module.name(), why, subjects));
    }

    /** The kernel relocates a livepatch, with no record, whenever a module that it patches comes or goes. */
    private static long identity(Machine.Loading module, List<Machine.Loading> all) {
        return module.livepatch()
                ? all.stream().mapToLong(Machine.Loading::inode).reduce(0, (hash, inode) -> 31 * hash + inode)
                : module.inode();
    }

    void bpf() {
        try {
            List<Subject> code = bpfCode();
            if (!code.isEmpty()) {
                parts.add(new Part(Region.BPF, null, new UncheckableException(Reason.NO_FILE, NO_BPF_FILE), code));
            }
        } catch (UncheckableException e) {
            parts.add(new Part(Region.BPF, null, e, List.of()));
        }
    }

    private List<Subject> bpfCode() {
        Deviations kind = new Deviations(Region.BPF, Reference.RECORDING, null, 0, true);
        return kernel.tables().bpf().stream()
                .filter(code -> !code.isDispatcher()
                        && code.end() - code.start() > 0
                        && code.end() - code.start() <= Blob.MAX_BYTES)
                .map(code -> {
                    int length = (int) (code.end() - code.start());
                    return new Subject(
                            kind,
                            new Span(
                                    code.start(),
                                    code.program()
                                            ? length
                                            : CodeTables.BpfCode.length(
                                                    kernel.read(code.start(), Math.min(length, Page.BYTES)))),
                            code.name().hashCode());
                })
                .filter(subject -> subject.span().length() > 0)
                .toList();
    }

    /** False if some could not be listed just now. */
    boolean complete() {
        return parts.stream()
                .noneMatch(part -> part.subjects().isEmpty() && part.why().reason() == Reason.UNSTEADY);
    }

    List<Subject> subjects() {
        return parts.stream().flatMap(part -> part.subjects().stream()).toList();
    }

    /** Tells those that are still there. The records tell that of BPF code. */
    Predicate<Subject> remaining() {
        List<Machine.Loading> now = Objects.requireNonNullElse(machine.modules(), List.of());
        return subject -> subject.kind().module() == null
                || now.stream()
                        .anyMatch(module -> module.live()
                                && module.name().equals(subject.kind().module())
                                && identity(module, now) == subject.identity());
    }

    /** @param copied whether a subject has a first reading */
    void sheet(Predicate<Subject> copied, CheckSheet sheet) {
        for (Part part : parts) {
            for (Subject subject : part.subjects()) {
                int bytes = subject.span().length();
                if (part.region() == Region.BPF && copied.test(subject)) {
                    sheet.compared(Region.BPF, null, bytes);
                } else {
                    sheet.missed(part.region(), part.module(), part.why(), bytes, copied.test(subject));
                }
            }
            if (part.subjects().isEmpty()) {
                sheet.missed(part.region(), part.module(), part.why(), 0, false);
            }
        }
    }
}
