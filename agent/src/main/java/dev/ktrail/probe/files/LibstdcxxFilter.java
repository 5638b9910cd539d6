package dev.ktrail.probe.files;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;

/** Stands in for c++filt where binutils is not installed. It lives for one batch of names, and so frees nothing. */
public final class LibstdcxxFilter {
    /** Rust's legacy names are valid C++ ones whose last part is a hash. */
    private static final Pattern RUST_HASH = Pattern.compile("::h\\p{XDigit}{16}$");

    private LibstdcxxFilter() {}

    static List<String> command() {
        return List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-Xmx32m",
                "-Xlog:disable",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:+DisplayVMOutputToStderr",
                "-cp",
                System.getProperty("java.class.path"),
                LibstdcxxFilter.class.getName());
    }

    public static void main(String[] arguments) throws Throwable {
        Arena arena = Arena.global();
        MethodHandle demangle = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup("libstdc++.so.6", arena)
                                .find("__cxa_demangle")
                                .orElseThrow(),
                        FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS));
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String name = names.readLine(); name != null; name = names.readLine()) {
            MemorySegment text = (MemorySegment) demangle.invokeExact(arena.allocateFrom(name), NULL, NULL, NULL);
            System.out.println(
                    text.address() == 0
                            ? name
                            : RUST_HASH
                                    .matcher(text.reinterpret(Long.MAX_VALUE).getString(0))
                                    .replaceFirst(""));
        }
    }
}
