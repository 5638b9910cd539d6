package dev.ktrail.probe.kernel;

import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.symbols.Kallsyms.Entry;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Btf;
import dev.ktrail.symbols.btf.Signature;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Signatures from the BTF of the kernel and its modules. Missing or damaged BTF just gives none. For one thread. */
public final class KernelSignatures {
    private final KernelFiles kernel;
    private @Nullable Btf vmlinux;

    public KernelSignatures(KernelFiles kernel) {
        this.kernel = kernel;
    }

    /** Leaves out clones: BTF describes the source, and a clone's arguments may have been dropped or split. */
    public Map<Entry, Signature> of(List<Entry> functions) {
        Map<Entry, Signature> found = new HashMap<>();
        functions.stream()
                .filter(function -> CompilerSuffix.of(function.name()) == CompilerSuffix.SAME)
                .collect(Collectors.groupingBy(KernelFunctions::objectOf))
                .forEach((object, members) -> {
                    Map<String, Signature> signatures = read(
                            object,
                            members.stream()
                                    .map(member -> CompilerSuffix.sourceName(member.name()))
                                    .collect(Collectors.toSet()));
                    for (Entry member : members) {
                        Signature signature = signatures.get(CompilerSuffix.sourceName(member.name()));
                        if (signature != null) {
                            found.put(member, signature);
                        }
                    }
                });
        return found;
    }

    private Map<String, Signature> read(String object, Set<String> names) {
        try {
            if (vmlinux == null) {
                vmlinux = Btf.read(kernel.path("sys/kernel/btf/vmlinux"), null);
            }
            Btf btf = object.equals(KernelFunctions.CORE)
                    ? vmlinux
                    : Btf.read(kernel.path("sys/kernel/btf/" + object), vmlinux);
            return btf.signatures(names::contains);
        } catch (IOException | MalformedException unusable) {
            return Map.of();
        }
    }
}
