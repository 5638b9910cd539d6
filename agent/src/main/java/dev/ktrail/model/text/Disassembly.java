package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.KernelSymbols.Symbol;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.perf.Ksymbol;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One function or trampoline, disassembled.
 *
 * @param name null if no symbol holds the address that was asked for
 */
public record Disassembly(
        Moment at,
        long address,
        @Nullable String name,
        @Nullable String module,
        List<Disassembler.Line> lines) {
    private static final int MAX_BYTES = 256 << 10;
    private static final int NAMELESS_BYTES = 64;

    public static Disassembly of(Context context, KernelText text, Symbol symbol) {
        Code code = text.code(symbol.address(), (int) Math.min(symbol.length(), MAX_BYTES));
        List<Disassembler.Line> lines = new Disassembler(context.kernelSymbols())
                .disassemble(code, symbol.name().equals("ftrace_trampoline"));
        // The length of BPF code may be an estimate, or a whole page; what could be read of it shows its end.
        KernelSymbols.Dynamic dynamic = context.kernelSymbols().dynamicAt(symbol.address());
        boolean overlong = dynamic != null
                && dynamic.kind() == Ksymbol.KIND_BPF
                && code.known(0, 1).length > 0
                && lines.getLast().bytes() == null;
        return new Disassembly(
                context.now(),
                symbol.address(),
                symbol.name(),
                symbol.module(),
                lines.subList(0, lines.size() - (overlong ? 1 : 0)));
    }

    /** The symbol that holds an address or, without one, a few instructions from there. */
    public static Disassembly around(Context context, KernelText text, long address) {
        Symbol symbol = context.kernelSymbols().symbolAt(address);
        if (symbol != null && address - symbol.address() < MAX_BYTES) {
            return of(context, text, symbol);
        }
        List<Disassembler.Line> lines =
                new Disassembler(context.kernelSymbols()).disassemble(text.code(address, NAMELESS_BYTES), false);
        return new Disassembly(context.now(), address, null, null, lines);
    }

    /** The instructions that a mismatch has changed; none if their start cannot be found. */
    static List<Disassembler.Line> changedBy(Context context, KernelText text, TextMismatch mismatch) {
        Symbol symbol = context.kernelSymbols().symbolAt(mismatch.address());
        if (symbol == null || symbol.length() > MAX_BYTES) {
            return List.of();
        }
        long reach = Math.max(symbol.length(), mismatch.address() + mismatch.newBytes().length - symbol.address());
        Code code = text.code(symbol.address(), (int) reach).changedBy(mismatch);
        return new Disassembler(context.kernelSymbols())
                .disassemble(code, false).stream()
                        .filter(Disassembler.Line::changed)
                        .toList();
    }

    public boolean anyKnown() {
        return lines.stream().anyMatch(line -> line.bytes() != null);
    }

    public int length() {
        return lines.stream().mapToInt(Disassembler.Line::length).sum();
    }
}
