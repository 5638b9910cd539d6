package dev.ktrail.probe.kernel;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.EntryDoubt;
import dev.ktrail.probe.site.FunctionChoice;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.Convention;
import dev.ktrail.probe.value.RecordedValues;
import dev.ktrail.symbols.Kallsyms.Entry;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Signature;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Resolves kprobes and kretprobes. It reads kallsyms and BTF when first needed, and keeps them. For one thread. */
public final class KernelProbes {
    private static final String SHOW_ADDRESSES = "run as root with kernel.kptr_restrict below 2";

    private final KernelFiles kernel;
    private final KernelSignatures signatures;
    private @Nullable KernelFunctions functions;

    public KernelProbes(KernelFiles kernel) {
        this.kernel = kernel;
        this.signatures = new KernelSignatures(kernel);
    }

    private KernelFunctions functions() {
        if (functions == null) {
            functions = new KernelFunctions(kernel);
        }
        return functions;
    }

    public List<ResolvedSite> resolve(ProbeSpec spec) {
        int pmu = kernel.pmuType("kprobe");
        boolean byAddress = spec.place() == ProbeSpec.Place.ADDRESS;
        FunctionChoice<Entry> choice =
                byAddress ? atAddress(spec) : ProbeSpec.isGlob(spec.name()) ? byGlob(spec) : byName(spec);
        long offset = spec.number() - (byAddress ? choice.chosen().getFirst().address() : 0);
        boolean typed = spec.kind().isReturn()
                || spec.parameters() == null
                || !spec.parameters().isEmpty();
        Map<Entry, Signature> known = typed && offset == 0 ? signatures.of(choice.chosen()) : Map.of();
        return choice.chosen().stream()
                .map(function -> site(spec, pmu, function, offset, known.get(function), choice.warnings()))
                .toList();
    }

    private FunctionChoice<Entry> atAddress(ProbeSpec spec) {
        if (functions().addressesHidden()) {
            throw new KtrailException(
                    "the kernel hides its addresses from us, so this one cannot be checked; use a name, or "
                            + SHOW_ADDRESSES);
        }
        Entry function = functions()
                .containing(spec.number())
                .orElseThrow(
                        () -> new KtrailException(
                                "no kernel function is at that address; addresses change at every boot, so take it from /proc/kallsyms"));
        if (spec.kind().isReturn() && function.address() != spec.number()) {
            throw new KtrailException("a return probe goes on a function's start, and that is inside " + function.name()
                    + "; use " + spelling(spec, function));
        }
        return new FunctionChoice<>(List.of(function), List.of());
    }

    private FunctionChoice<Entry> byGlob(ProbeSpec spec) {
        requireModule(spec);
        List<Entry> matches = functions().probeable(spec.object(), spec.name());
        if (matches.isEmpty()) {
            throw new KtrailException(
                    "no function that can be probed matches (ENOENT); try a wider pattern with `ktrail list`");
        }
        Matches.requireFew(matches.size());
        return new FunctionChoice<>(matches, List.of());
    }

    private FunctionChoice<Entry> byName(ProbeSpec spec) {
        requireModule(spec);
        List<Entry> related = functions().related(spec.object(), spec.name());
        List<Entry> code = related.stream().filter(KernelFunctions::isFunction).toList();
        FunctionChoice<Entry> choice = FunctionChoice.of(spec, code, Entry::name, function -> spelling(spec, function));
        if (!choice.chosen().isEmpty()) {
            return choice;
        }
        if (related.stream().anyMatch(symbol -> symbol.name().equals(spec.name()))) {
            throw new KtrailException(spec.name() + " is data or generated code, not a function; see `ktrail list`");
        }
        List<String> elsewhere = functions().related("", spec.name()).stream()
                .filter(KernelFunctions::isFunction)
                .map(KernelFunctions::objectOf)
                .distinct()
                .toList();
        if (!spec.object().isEmpty() && !elsewhere.isEmpty()) {
            throw new KtrailException(spec.name() + " is not in " + spec.object() + " but in " + Matches.some(elsewhere)
                    + "; name that instead");
        }
        throw new KtrailException(
                "this kernel has no function " + spec.name() + " (ENOENT): it is misspelt, was inlined into its"
                        + " callers (probe one of those), or is in a module that is not loaded."
                        + functions().nearest(spec.name()).question());
    }

    private void requireModule(ProbeSpec spec) {
        if (!functions().hasModule(spec.object())) {
            throw new KtrailException("the module " + spec.object()
                    + " is not loaded (ENOENT); load it with modprobe, or, if it is built in, leave out its name");
        }
    }

    private String spelling(ProbeSpec spec, Entry function) {
        String object = KernelFunctions.objectOf(function);
        return functions().addressesHidden()
                ? spec.kind().word() + ":" + object + ":" + function.name()
                : spec.kind().word() + ":0x" + Long.toHexString(function.address()) + " (in " + object + ")";
    }

    private ResolvedSite site(
            ProbeSpec spec, int pmu, Entry function, long offset, @Nullable Signature signature, List<String> shared) {
        functions().obstacle(function).ifPresent(obstacle -> {
            throw new KtrailException(function.name() + " " + obstacle);
        });
        if (Long.compareUnsigned(offset, functions().maxLength(function)) >= 0) {
            throw new KtrailException("the offset is past the end of " + function.name() + ", which is at most "
                    + functions().maxLength(function) + " bytes long");
        }
        if (function.name().startsWith("__pfx_") || function.name().startsWith("__cfi_")) {
            throw new KtrailException(
                    function.name() + " is the padding before a function, and a probe there would never"
                            + " fire; probe " + function.name().substring("__pfx_".length()));
        }
        if (spec.kind().isReturn() && CompilerSuffix.of(function.name()) == CompilerSuffix.FRAGMENT) {
            throw new KtrailException(function.name()
                    + " is a piece of a function and is never called, so it has no return; probe the function itself");
        }
        String object = KernelFunctions.objectOf(function);
        RecordedValues values = values(spec, function, offset, signature);
        List<String> warnings = new ArrayList<>(shared);
        for (String patch : kernel.livepatchesOf(function.name(), object)) {
            warnings.add(
                    function.name() + " is livepatched by " + patch + ": its body no longer runs, so a probe past its"
                            + " first instruction never fires. The replacement is among `ktrail list 'kprobe:" + patch
                            + ":*'`");
        }
        CodeOrigin origin = originOf(function);
        String place = functions().addressesHidden()
                ? object + ":" + function.name() + "+" + offset
                : "0x" + Long.toHexString(function.address() + offset);
        return new ResolvedSite(
                origin == null ? place : place + " of " + origin.version().inode(),
                function.name(),
                offset,
                function.module(),
                attr(spec, pmu, function, offset, values),
                values,
                null,
                origin,
                warnings);
    }

    private RecordedValues values(ProbeSpec spec, Entry function, long offset, @Nullable Signature signature) {
        boolean called = CompilerSuffix.of(function.name()) != CompilerSuffix.FRAGMENT;
        try {
            return RecordedValues.ofFunction(
                    spec,
                    Convention.SYSTEM_V,
                    functions().isSoleInObject(function) ? signature : null,
                    EntryDoubt.of(spec, function.name(), offset == 0 && called));
        } catch (MalformedException e) {
            throw new KtrailException(
                    "the BTF of " + function.name() + " " + e.getMessage() + "; write the probe with an empty list, ()",
                    e);
        } catch (KtrailException e) {
            throw ProbeSpec.isGlob(spec.name())
                    ? new KtrailException("in " + function.name() + ", " + e.getMessage(), e)
                    : e;
        }
    }

    /** By name where the kernel takes it. Linux 6.1 takes no MODULE:NAME through the PMU, so an address comes next. */
    private ProbeAttr attr(ProbeSpec spec, int pmu, Entry function, long offset, RecordedValues values) {
        boolean unique = functions().named(function.name()).size() == 1;
        if (!unique && !functions().addressesHidden()) {
            return ProbeAttr.pmu(pmu, spec.kind(), null, function.address() + offset, 0, values);
        }
        String name = unique || function.module() == null ? function.name() : function.module() + ":" + function.name();
        return ProbeAttr.pmu(pmu, spec.kind(), name, offset, 0, values);
    }

    private @Nullable CodeOrigin originOf(Entry function) {
        String module = function.module();
        if (module == null) {
            return null;
        }
        Path initState = functions().initState(module);
        // A module caught between states gets a version that nothing matches, and so is resolved again once it is live.
        return new CodeOrigin.LoadedModule(
                module,
                initState,
                CodeOrigin.LoadedModule.versionOf(initState).orElse(new CodeOrigin.Version("", 0, 0)));
    }
}
