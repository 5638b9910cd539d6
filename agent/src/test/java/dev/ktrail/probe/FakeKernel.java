package dev.ktrail.probe;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A folder that stands for /proc and /sys, with both probe PMUs, and a resolver over it. */
public final class FakeKernel {
    public static final int KPROBE_PMU = 8;
    static final int UPROBE_PMU = 9;

    public final Path root;
    public final KernelFiles files;
    private ResolveOptions options = ResolveOptions.DEFAULTS;

    public FakeKernel() {
        this(Scratch.directory("kernel"));
    }

    public FakeKernel(Path root) {
        this.root = root;
        this.files =
                new KernelFiles(root, () -> Optional.of(root.resolve("tracing")).filter(Files::exists));
        write("sys/bus/event_source/devices/kprobe/type", KPROBE_PMU + "\n");
        write("sys/bus/event_source/devices/uprobe/type", UPROBE_PMU + "\n");
    }

    public FakeKernel write(String path, String content) {
        try {
            Files.createDirectories(root.resolve(path).getParent());
            Files.writeString(root.resolve(path), content);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public FakeKernel with(ResolveOptions chosen) {
        options = chosen;
        return this;
    }

    public ProbeResolver resolver() {
        return new ProbeResolver(options, files);
    }

    public List<ProbePlan> plans(String... probes) {
        return resolver()
                .resolve(Stream.of(probes)
                        .map(text -> new ProbeRequest(text, null))
                        .toList());
    }

    public ProbePlan plan(String probe) {
        List<ProbePlan> plans = plans(probe);
        if (plans.size() != 1) {
            throw new AssertionError(probe + " resolved to " + plans);
        }
        return plans.getFirst();
    }

    public String refusal(String probe) {
        KtrailException refusal = catchThrowableOfType(KtrailException.class, () -> plans(probe));
        if (refusal == null) {
            throw new AssertionError(probe + " was accepted");
        }
        return refusal.getMessage();
    }

    /** Each argument as {@code name:TYPE@where}: a register's bit, {@code $constant}, or {@code ?}. */
    public static List<String> arguments(ProbePlan plan) {
        return plan.definition().arguments().stream()
                .map(argument -> argument.name() + ":" + argument.type() + "@"
                        + (argument.register() != null
                                ? argument.register().toString()
                                : argument.constant() != null ? "$" + argument.constant() : "?"))
                .toList();
    }
}
