package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.ktrail.probe.files.Demangler;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.SourceName;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Says why a name gives no function to probe in a binary, and what would. */
record Absence(UserBinary binary, UserFunctions functions) {
    private static final int SUGGESTED = 5;

    String whyMissing(String text) throws IOException {
        FunctionPattern pattern = new FunctionPattern(text);
        String name = pattern.name();
        List<UserFunction> related = functions.named(new FunctionPattern(name));
        List<UserFunction> code = related.stream()
                .filter(function -> functions.isCode(function.symbol()))
                .toList();
        if (pattern.qualifier().equals("plt")) {
            return text + " is a stub of the linker's, which some calls pass and others do not; probe " + name
                    + " in the file that defines it";
        }
        if (!pattern.qualifier().isEmpty() && !code.isEmpty()) {
            return binary.name() + " has " + name + ", but not of that version or source file; it has "
                    + Matches.some(code.stream()
                            .map(function -> function.symbol().qualifiedName())
                            .toList());
        }
        if (related.stream().anyMatch(function -> function.symbol().kind() == Kind.IMPORT)) {
            return binary.name() + " only imports " + name + "; probe the library that defines it. It needs "
                    + Matches.some(binary.elf().needed());
        }
        if (related.stream().anyMatch(function -> function.symbol().kind() == Kind.DATA)) {
            return name + " in " + binary.name() + " is data, not a function; see `ktrail list 'uprobe:" + binary.name()
                    + ":*'`";
        }
        return unknown(name);
    }

    private String unknown(String name) throws IOException {
        String plain = SourceName.of(name).plain();
        NearestNames nearest = new NearestNames(plain);
        Set<String> inScopes = new TreeSet<>();
        boolean[] mangled = {false};
        boolean complete = functions.forEach(functions::isCode, function -> {
            mangled[0] |= Demangler.isMangled(function.raw());
            String demangled = function.demangled();
            String own = demangled != null
                    ? SourceName.of(demangled).plain()
                    : function.go() ? function.goName() : function.raw();
            if (function.suffix().isWholeFunction()) {
                nearest.offer(own);
                if (inScopes.size() < SUGGESTED && (own.equals(plain) || isInScope(own, plain))) {
                    // With the path right, it is the parameters or template arguments that were wrong.
                    inScopes.add(own.equals(plain) ? '"' + function.name() + '"' : own);
                }
            }
        });
        String reason = complete
                ? "it is misspelt, or was inlined into its callers."
                : "the file is stripped, and no debug file of the same build was found. Install its debug symbols, or"
                        + " give an address, as in uprobe:FILE:0x1130.";
        return binary.name() + " has no function " + name + " (ENOENT): " + reason
                + (inScopes.isEmpty() ? nearest.question() : " Did you mean " + String.join(", ", inScopes) + "?")
                + Demangler.shortcoming()
                        .filter(_ -> mangled[0])
                        .map(sentence -> " " + sentence)
                        .orElse("");
    }

    private static boolean isInScope(String path, String name) {
        return path.endsWith("::" + name) || path.endsWith("." + name) || path.endsWith("/" + name);
    }

    /** The implementations are the code whose addresses the resolver loads. */
    String whyNotIfunc(UserFunction resolver) throws IOException {
        Map<Long, String> implementations = new LinkedHashMap<>();
        new MachineCode(binary.elf())
                .of(resolver)
                .mapToLong(this::addressLoaded)
                .filter(address ->
                        address != 0 && binary.elf().codeOffset(address).isPresent())
                .forEach(address -> implementations.put(address, "0x" + Long.toHexString(address)));
        functions.at(implementations.keySet()).forEach(each -> implementations.put(each.address(), each.name()));
        return resolver.name()
                + " is an ifunc (indirect function): its symbol is a resolver that runs once, at load time, to pick an"
                + " implementation for the CPU, so a probe on it would see no calls. Probe the implementation"
                + (implementations.isEmpty()
                        ? ", whose name is in the debug symbols"
                        : ", one of " + Matches.some(implementations.values()));
    }

    private long addressLoaded(Instruction instruction) {
        if (instruction.getMnemonic() == Mnemonic.LEA && instruction.isIPRelativeMemoryOperand()) {
            return instruction.ipRelativeMemoryAddress();
        }
        return !binary.elf().positionIndependent()
                        && instruction.getMnemonic() == Mnemonic.MOV
                        && instruction.getOp1Kind() == OpKind.IMMEDIATE32
                ? instruction.getImmediate(1)
                : 0;
    }
}
