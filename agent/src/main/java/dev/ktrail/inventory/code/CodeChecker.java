package dev.ktrail.inventory.code;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.format.fact.CodeCheck.Reason;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.FirstReadings;
import dev.ktrail.inventory.tables.KernelTables;
import dev.ktrail.inventory.vendor.Deviations;
import dev.ktrail.inventory.vendor.InterruptTable;
import dev.ktrail.inventory.vendor.KnownSymbols;
import dev.ktrail.inventory.vendor.LiveKernel;
import dev.ktrail.inventory.vendor.TrampolineTemplate;
import dev.ktrail.inventory.vendor.UncheckableException;
import dev.ktrail.inventory.vendor.VendorFiles;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.btf.Btf;
import dev.ktrail.symbols.elf.Kcore;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks every region, and from the second time on compares again only what has changed. For one thread. */
public final class CodeChecker {
    /** Unpacking the image takes seconds. It rests this many times as long after a gap, and after mere pokes. */
    private static final int REST_AFTER_GAP = 20;

    private static final int REST_AFTER_POKES = 2000;

    /** What may have happened to the image's code since the last check. */
    public enum Stir {
        NOTHING,
        POKES,
        GAP
    }

    private final Machine machine;
    private final VendorFiles.Given given;
    private final @Nullable FirstCopies copies;
    private final KnownSymbols symbols;
    private final Map<Machine.Loading, FileCheck> modules = new HashMap<>();
    private final Map<Deviation, byte[]> alarms = new LinkedHashMap<>();
    private final Set<Deviation> inText = new LinkedHashSet<>();

    private @Nullable KernelTables tables;
    private @Nullable FileCheck image;
    private long imageEndNs;
    private long imageCostNs;
    private long imageDueNs = Long.MAX_VALUE;
    private List<FirstCopies.Subject> stored = List.of();

    private CodeChecker(Machine machine, VendorFiles.Given given, @Nullable FirstCopies copies) {
        this.machine = machine;
        this.given = given;
        this.copies = copies;
        symbols = new KnownSymbols(this::readSymbols);
    }

    /** With files alone. */
    public static CodeChecker alone(Machine machine, VendorFiles.Given given) {
        return new CodeChecker(machine, given, null);
    }

    public static CodeChecker ofRecorder(Machine machine, RecordedChanges records) {
        return new CodeChecker(machine, VendorFiles.Given.NONE, new FirstCopies(records));
    }

    /** @param records since the readings' time */
    public static CodeChecker besideRecording(
            Machine machine,
            VendorFiles.Given given,
            FirstReadings readings,
            List<Deviation> standing,
            RecordedChanges records) {
        return new CodeChecker(machine, given, new FirstCopies(records, readings, standing));
    }

    /**
     * @param progress is run between any two steps
     * @throws IOException if /proc/kcore is unreadable
     */
    public CodeCheck check(Stir stir, Runnable progress) throws IOException, InterruptedException {
        try (Kcore kcore = machine.kcore()) {
            KernelTables.Source memory = (address, into) -> {
                progress.run();
                kcore.read(address, into);
            };
            LiveKernel kernel = new LiveKernel(memory, symbols, this::tables);
            // Before the symbols, so that those have every module.
            List<Machine.Loading> listed = machine.modules();

            String release = Files.readString(machine.root().resolve("proc/sys/kernel/osrelease"))
                    .strip();
            VendorFiles files = new VendorFiles(machine.root(), release, given);
            CheckSheet sheet = new CheckSheet();
            Fallbacks fallbacks = new Fallbacks(kernel, machine);
            FileCheck core = checkImage(kernel, files, stir, progress, sheet, fallbacks);

            checkModules(kernel, files, listed, core, sheet, fallbacks);
            checkTrampolines(kernel, core, sheet);
            stored = fallbacks.subjects();
            fallbacks.bpf();
            symbols.release();
            if (copies != null) {
                sheet.found(copies.compare(
                        kernel, fallbacks.subjects(), listed != null && fallbacks.complete(), fallbacks::remaining));
            }
            fallbacks.sheet(subject -> copies != null && copies.has(subject), sheet);
            keepAlarms(kernel, sheet);
            return sheet.fact();
        } catch (UncheckableException e) {
            throw new IOException(e.detail(), e);
        } finally {
            symbols.release();
        }
    }

    /** Those that a recording is to hold, which leaves out BPF code: it comes and goes too often. */
    public FirstReadings firstReadings() {
        return Objects.requireNonNull(copies).stored(stored);
    }

    /** An alarm outlasts its reference, such as a file that is upgraded, for as long as the bytes stay as they were found. */
    private void keepAlarms(LiveKernel kernel, CheckSheet sheet) {
        sheet.found(alarms.entrySet().stream()
                .filter(alarm -> sheet.mayHaveMissed(alarm.getKey())
                        && Arrays.equals(alarm.getValue(), bytesOf(kernel, alarm.getKey())))
                .map(Map.Entry::getKey)
                .toList());
        alarms.clear();
        sheet.deviations().stream()
                .filter(found -> !found.afterGap())
                .forEach(found -> alarms.put(found, bytesOf(kernel, found)));
    }

    private static byte[] bytesOf(LiveKernel kernel, Deviation found) {
        return kernel.read(
                found.place().address(),
                found.region() == Region.IDT
                        ? InterruptTable.GATE_BYTES
                        : found.place().length());
    }

    private FileCheck checkImage(
            LiveKernel kernel, VendorFiles files, Stir stir, Runnable progress, CheckSheet sheet, Fallbacks fallbacks) {
        FileCheck check = image;
        if (stir != Stir.NOTHING && check != null) {
            imageDueNs = Math.min(
                    imageDueNs, imageEndNs + imageCostNs * (stir == Stir.GAP ? REST_AFTER_GAP : REST_AFTER_POKES));
        }
        long fromNs = Clocks.monotonicNanos();
        if (check == null || imageDueNs <= fromNs || !check.holds(kernel)) {
            check = FileCheck.ofImage(kernel, files, machine.root(), progress);
            image = check;
            imageEndNs = Clocks.monotonicNanos();
            imageCostNs = imageEndNs - fromNs;
            imageDueNs = Long.MAX_VALUE;
            check.sheet().deviations().stream()
                    .filter(found -> found.region() == Region.TEXT)
                    .limit(Math.max(0, Deviations.MAX - inText.size()))
                    .forEach(inText::add);
        }
        sheet.found(inText);
        sheet.add(check.sheet());
        UncheckableException why = check.failure();
        if (why != null) {
            sheet.missed(
                    Region.TEXT, null, why, symbols.between("_stext", "_etext").length(), copies != null);
            fallbacks.image(why);
        }
        return check;
    }

    private void checkModules(
            LiveKernel kernel,
            VendorFiles files,
            @Nullable List<Machine.Loading> listed,
            FileCheck core,
            CheckSheet sheet,
            Fallbacks fallbacks) {
        if (listed == null) {
            sheet.missed(
                    Region.MODULE,
                    null,
                    new UncheckableException(Reason.NO_READING, "/proc/modules is unreadable"),
                    0,
                    false);
            return;
        }
        for (Machine.Loading module : listed) {
            FileCheck check = modules.get(module);
            if (module.live() && (check == null || !check.holds(kernel))) {
                // A module has too few sites to show by itself that the kernel has unknown ways.
                modules.put(
                        module,
                        core.failedFor(Reason.UNKNOWN_TABLE)
                                ? FileCheck.failed(Objects.requireNonNull(core.failure()))
                                : FileCheck.ofModule(kernel, files, machine.root(), module));
            }
        }
        // One that went meanwhile was compared with whatever took its place.
        modules.keySet()
                .retainAll(Set.copyOf(Objects.requireNonNullElse(machine.modules(), List.<Machine.Loading>of())));
        for (Machine.Loading module : listed) {
            FileCheck check = modules.get(module);
            if (check == null) {
                UncheckableException why =
                        new UncheckableException(Reason.UNSTEADY, "they were being loaded or unloaded");
                sheet.missed(Region.MODULE, module.name(), why, 0, false);
            } else if (check.failure() != null) {
                fallbacks.module(module, listed, check.failure());
            } else {
                sheet.add(check.sheet());
            }
        }
    }

    private void checkTrampolines(LiveKernel kernel, FileCheck core, CheckSheet sheet) {
        UncheckableException why = core.failure();
        TrampolineTemplate template =
                new TrampolineTemplate(kernel, why == null ? Reference.FILE : Reference.RECORDING);
        try {
            if (why == null || copies != null) {
                sheet.found(template.deviations());
            }
            long bytes = template.bytes();
            if (bytes > 0 && why == null) {
                sheet.compared(Region.TRAMPOLINE, core.sheet().file(Region.TEXT), bytes);
            } else if (bytes > 0) {
                sheet.missed(Region.TRAMPOLINE, null, Objects.requireNonNull(why), bytes, copies != null);
            }
        } catch (UncheckableException e) {
            sheet.missed(Region.TRAMPOLINE, null, e, 0, false);
        }
    }

    private Kallsyms readSymbols() {
        try (InputStream in =
                new FileInputStream(machine.root().resolve("proc/kallsyms").toFile())) {
            Kallsyms listing = Kallsyms.parse(in);
            if (listing.size() == 0 || listing.addressesHidden()) {
                throw new UncheckableException(
                        Reason.NO_READING,
                        "/proc/kallsyms hides its addresses; run as root or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
            }
            return listing;
        } catch (IOException e) {
            throw new UncheckableException(Reason.NO_READING, "cannot read /proc/kallsyms: " + FileErrors.reason(e));
        }
    }

    private KernelTables tables() {
        if (tables == null) {
            try {
                tables = KernelTables.of(
                        Btf.read(machine.root().resolve("sys/kernel/btf/vmlinux"), null),
                        symbols.addresses(KernelTables.SYMBOLS));
            } catch (IOException e) {
                throw new UncheckableException(
                        Reason.NO_BTF,
                        "the kernel's tables cannot be read without /sys/kernel/btf/vmlinux; that takes a kernel built with CONFIG_DEBUG_INFO_BTF");
            }
        }
        return tables;
    }
}
