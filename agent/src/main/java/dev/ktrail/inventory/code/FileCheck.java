package dev.ktrail.inventory.code;

import dev.ktrail.format.fact.CodeCheck.Reason;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.CodeCheck.Span;
import dev.ktrail.inventory.vendor.Comparison;
import dev.ktrail.inventory.vendor.InterruptTable;
import dev.ktrail.inventory.vendor.LiveKernel;
import dev.ktrail.inventory.vendor.UncheckableException;
import dev.ktrail.inventory.vendor.VendorFiles;
import dev.ktrail.inventory.vendor.VendorImage;
import dev.ktrail.inventory.vendor.VendorModule;
import dev.ktrail.inventory.vendor.VendorObject.Use;
import dev.ktrail.linux.Proc;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.KernelElf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of comparing the image or one module with its file. It holds until the memory or the file changes.
 *
 * @param watched the memory that {@code checksum} covers; the image's code is left to the scans
 * @param failure why no file served
 */
record FileCheck(
        CheckSheet sheet,
        List<Span> watched,
        int checksum,
        List<Path> paths,
        List<String> stamps,
        @Nullable UncheckableException failure) {
    private static final String UNRESOLVED = "they depend on addresses that the kernel does not tell";
    private static final String SORTED = "tables that the kernel sorts or amends when it loads a module";

    private record Compared(CheckSheet sheet, List<Span> watched, int checksum) {}

    static FileCheck ofImage(LiveKernel kernel, VendorFiles files, Path root, Runnable unpacked) {
        return of(
                files.imagePaths(),
                () -> files.image(buildId(root.resolve("sys/kernel/notes")), (path, elf) -> {
                    // Not before the unpacking, which needs much memory of its own.
                    unpacked.run();
                    kernel.tables();
                    VendorImage image = new VendorImage(elf, kernel::symbol);
                    Comparison comparison = new Comparison(image, kernel, null, 0);
                    List<Span> watched = new ArrayList<>(comparison.spans(Use.CONSTANT));
                    if (InterruptTable.span(kernel).address() != 0) {
                        watched.add(InterruptTable.span(kernel));
                    }
                    Compared compared = new Compared(new CheckSheet(), watched, kernel.checksum(watched));
                    compare(comparison, Use.CODE, Region.TEXT, null, path, compared.sheet());
                    compare(comparison, Use.CONSTANT, Region.RODATA, null, path, compared.sheet());
                    try {
                        compared.sheet().found(new InterruptTable(image, kernel).deviations());
                        compared.sheet().compared(Region.IDT, path, InterruptTable.HANDLER_BYTES);
                    } catch (UncheckableException e) {
                        compared.sheet().missed(Region.IDT, null, e, InterruptTable.HANDLER_BYTES, false);
                    }
                    return compared;
                }));
    }

    static FileCheck ofModule(LiveKernel kernel, VendorFiles files, Path root, Machine.Loading module) {
        String name = module.name();
        Path folder = root.resolve("sys/module").resolve(name);
        Supplier<String> buildId = () -> {
            // Without these, no file is worth unpacking.
            kernel.tables();
            return buildId(folder.resolve("notes/.note.gnu.build-id"));
        };
        return of(
                files.modulePaths(name),
                () -> files.module(name, buildId, (path, elf) -> {
                    VendorModule.Placement placement =
                            new VendorModule.Placement(name, sections(folder), kernel.symbol("module_refcount") != 0);
                    VendorModule linked =
                            new VendorModule(elf, placement, kernel.symbols().all());
                    Comparison comparison = new Comparison(linked, kernel, name, module.address());
                    List<Span> watched = Stream.of(Use.CODE, Use.CONSTANT)
                            .flatMap(use -> comparison.spans(use).stream())
                            .toList();
                    Compared compared = new Compared(new CheckSheet(), watched, kernel.checksum(watched));
                    compare(comparison, Use.CODE, Region.MODULE, name, path, compared.sheet());
                    compare(comparison, Use.CONSTANT, Region.MODULE, name, path, compared.sheet());
                    skip(
                            Region.MODULE,
                            name,
                            new UncheckableException(Reason.SORTED, SORTED),
                            bytes(comparison.spans(Use.SORTED)),
                            compared.sheet());
                    skip(
                            Region.MODULE,
                            name,
                            new UncheckableException(Reason.UNRESOLVED, UNRESOLVED),
                            linked.unplacedBytes(),
                            compared.sheet());
                    return compared;
                }));
    }

    static FileCheck failed(UncheckableException why) {
        return new FileCheck(new CheckSheet(), List.of(), 0, List.of(), List.of(), why);
    }

    private static FileCheck of(List<Path> paths, Supplier<Compared> comparison) {
        List<String> stamps = stamps(paths);
        try {
            Compared compared = comparison.get();
            return new FileCheck(compared.sheet(), compared.watched(), compared.checksum(), paths, stamps, null);
        } catch (UncheckableException e) {
            return new FileCheck(new CheckSheet(), List.of(), 0, paths, stamps, e);
        }
    }

    /** An upgrade has to be noticed while the memory is still as it was compared, for a first reading to take over. */
    boolean holds(LiveKernel kernel) {
        return !failedFor(Reason.UNSTEADY)
                && !failedFor(Reason.NO_READING)
                && kernel.checksum(watched) == checksum
                && stamps(paths).equals(stamps);
    }

    boolean failedFor(Reason reason) {
        return failure != null && failure.reason() == reason;
    }

    private static void compare(
            Comparison comparison, Use use, Region region, @Nullable String module, Path file, CheckSheet sheet) {
        long unresolved = comparison.unresolvedBytes(use);
        sheet.found(comparison.deviations(use));
        sheet.compared(region, file, bytes(comparison.spans(use)) - unresolved);
        skip(region, module, new UncheckableException(Reason.UNRESOLVED, UNRESOLVED), unresolved, sheet);
    }

    private static void skip(
            Region region, @Nullable String module, UncheckableException why, long bytes, CheckSheet sheet) {
        if (bytes > 0) {
            sheet.missed(region, module, why, bytes, false);
        }
    }

    private static long bytes(List<Span> spans) {
        return spans.stream().mapToLong(Span::length).sum();
    }

    /** The addresses that sysfs gives, by name. */
    private static Map<String, Long> sections(Path module) {
        Map<String, Long> sections = new HashMap<>();
        Proc.names(module.resolve("sections")).forEach(name -> sections.put(name, section(module, name)));
        if (sections.isEmpty() || sections.containsValue(0L)) {
            throw new UncheckableException(
                    Reason.NO_READING,
                    "/sys/module does not say where their sections are; that takes root or CAP_SYSLOG");
        }
        return sections;
    }

    /** 0 if that is not told. */
    static long section(Path module, String name) {
        String address = Proc.read(module.resolve("sections").resolve(name).toString());
        return address != null && address.matches("0xff\\p{XDigit}{14}\n")
                ? Long.parseUnsignedLong(address, 2, 18, 16)
                : 0;
    }

    private static String buildId(Path notes) {
        try {
            return KernelElf.buildId(Files.readAllBytes(notes)).orElseThrow(() -> new IOException("it has none"));
        } catch (IOException | MalformedException e) {
            throw new UncheckableException(
                    Reason.NO_FILE, "sysfs gives no build id, so no file can be known for the one that runs");
        }
    }

    private static List<String> stamps(List<Path> paths) {
        return paths.stream()
                .map(Path::toFile)
                .map(file -> file.length() + " " + file.lastModified())
                .toList();
    }
}
