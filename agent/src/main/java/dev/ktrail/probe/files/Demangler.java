package dev.ktrail.probe.files;

import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.MemoryFile;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hands symbols on with their C++ or Rust names, in batches and so in another order. It uses binutils' c++filt, or
 * else libstdc++.
 *
 * <p>Either runs in a process of its own, under limits. A name of 300 bytes can stand for terabytes, no demangler can
 * be interrupted, and a root daemon reads whatever any process maps.
 */
public final class Demangler implements Consumer<ElfSymbol> {
    /** c++filt splits its input at any other character. */
    private static final Pattern MANGLED = Pattern.compile("_[ZR][\\w$.]+");

    private static final String LIMITS = "ulimit -c 0; ulimit -t 2; ulimit -d 262144; exec \"$@\"";
    private static final int BATCH_BYTES = 1 << 20;
    private static final int MAX_NAME_BYTES = 4096;
    private static final int MAX_FAILURES = 2;

    private final @Nullable List<String> command;
    private final BiConsumer<ElfSymbol, @Nullable String> action;
    private final List<ElfSymbol> batch = new ArrayList<>();
    private int batchBytes;
    private int failures;

    /** {@code action} gets null for a name that is not mangled, or cannot be demangled. */
    public Demangler(BiConsumer<ElfSymbol, @Nullable String> action) {
        this(null, action);
    }

    Demangler(@Nullable List<String> command, BiConsumer<ElfSymbol, @Nullable String> action) {
        this.command = command;
        this.action = action;
    }

    public static boolean isMangled(String name) {
        return name.startsWith("_") && MANGLED.matcher(name).matches();
    }

    /** A sentence for the user if this machine lacks the better demangler. */
    public static Optional<String> shortcoming() {
        return cxxfilt().isPresent()
                ? Optional.empty()
                : Optional.of("c++filt is missing, so Rust names are not fully demangled; install binutils");
    }

    @Override
    public void accept(ElfSymbol symbol) {
        if (!isMangled(symbol.name())) {
            action.accept(symbol, null);
            return;
        }
        batch.add(symbol);
        batchBytes += symbol.name().length();
        if (batchBytes >= BATCH_BYTES) {
            flush();
        }
    }

    /** Hands on the symbols that are still held. */
    public void flush() {
        List<String> lines = new ArrayList<>();
        while (lines.size() < batch.size() && failures < MAX_FAILURES) {
            filter(batch.subList(lines.size(), batch.size()), lines);
            if (lines.size() < batch.size()) {
                // The next name is the one that ended the process.
                lines.add("");
                failures++;
            }
        }
        for (int index = 0; index < batch.size(); index++) {
            ElfSymbol symbol = batch.get(index);
            String line = index < lines.size() ? lines.get(index) : "";
            action.accept(symbol, line.isEmpty() || line.equals(symbol.name()) ? null : line);
        }
        batch.clear();
        batchBytes = 0;
    }

    /** Adds a line for each symbol, as far as the process gets. Its input is a file, so that no pipe can fill. */
    private void filter(List<ElfSymbol> symbols, List<String> lines) {
        try (Descriptor input = MemoryFile.create("ktrail-names")) {
            Files.write(
                    Path.of(input.procPath()),
                    symbols.stream().map(ElfSymbol::name).toList());
            List<String> words = new ArrayList<>(List.of("/bin/sh", "-c", LIMITS, "sh"));
            words.addAll(command != null ? command : bestCommand());
            ProcessBuilder builder = new ProcessBuilder(words)
                    .redirectInput(new File(input.procPath()))
                    .redirectError(ProcessBuilder.Redirect.DISCARD);
            builder.environment().clear();
            try (InputStream output = builder.start().getInputStream()) {
                readLines(output, lines);
            }
        } catch (IOException unavailable) {
            // The names stay as the file has them.
        }
    }

    /** A line that is too long counts as empty. */
    private static void readLines(InputStream output, List<String> lines) throws IOException {
        byte[] line = new byte[MAX_NAME_BYTES];
        int length = 0;
        for (int next = output.read(); next >= 0; next = output.read()) {
            if (next == '\n') {
                lines.add(length > line.length ? "" : new String(line, 0, length, StandardCharsets.UTF_8));
                length = 0;
            } else if (length < line.length) {
                line[length++] = (byte) next;
            } else {
                length = line.length + 1;
            }
        }
    }

    /** {@code --no-verbose} leaves out Rust's hashes, as {@code nm -C} does. */
    private static List<String> bestCommand() {
        return cxxfilt().map(program -> List.of(program, "--no-verbose")).orElseGet(LibstdcxxFilter::command);
    }

    private static Optional<String> cxxfilt() {
        return Stream.of(("/usr/bin:/bin:" + Objects.requireNonNullElse(System.getenv("PATH"), "")).split(":", -1))
                .map(directory -> new File(directory, "c++filt"))
                .filter(program -> program.isAbsolute() && program.canExecute())
                .map(File::getPath)
                .findFirst();
    }
}
