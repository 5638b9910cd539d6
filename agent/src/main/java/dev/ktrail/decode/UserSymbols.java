package dev.ktrail.decode;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.UserSymbolTable;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import dev.ktrail.symbols.elf.FunctionIndex;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Each process's mappings and their symbols, as they are at the decoder's present time. */
public final class UserSymbols implements Listener {
    private static final int MAX_PROCESSES = 32_768;
    private static final int MAX_EXITED = 1024;
    private static final int MAX_TABLES = 16_384;
    private static final int MAX_LOADED_FUNCTIONS = 1_000_000;

    private final Recent<Integer, AddressSpace> processes = new Recent<>(MAX_PROCESSES);
    /** Threads can outlive the first one, whose exit is all that marks a process's end. */
    private final Recent<Integer, AddressSpace> exited = new Recent<>(MAX_EXITED);

    private final Recent<String, UserSymbolTable> tables = new Recent<>(MAX_TABLES);
    /** By blob name, the least recently used first. */
    private final LinkedHashMap<String, FunctionIndex> loaded = new LinkedHashMap<>(16, 0.75f, true);

    private int loadedFunctions;

    UserSymbols(Context context) {}

    @Override
    public void runStarted(RunStarted run) {
        processes.clear();
        exited.clear();
        tables.clear();
    }

    @Override
    public void record(PerfRecord record) {
        switch (record.type()) {
            case RecordType.MMAP, RecordType.MMAP2 -> map(Mmap.of(record));
            case RecordType.COMM -> {
                Comm comm = Comm.of(record);
                if (comm.exec()) {
                    forget(comm.pid());
                }
            }
            case RecordType.FORK -> fork(TaskChange.of(record));
            case RecordType.EXIT -> exit(TaskChange.of(record));
            default -> {}
        }
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof UserSymbolTable table) {
            tables.put(table.key(), table);
        } else if (fact instanceof ExistingProcess process) {
            for (ExistingProcess.Mapping old : process.mappings()) {
                int pid = process.pid();
                map(new Mmap(pid, pid, old.address(), old.length(), old.fileOffset(), old.path(), old.buildId(), 0));
            }
        }
    }

    public @Nullable Location resolve(int pid, long address) {
        AddressSpace space = spaceOf(pid);
        Mmap mapping = space == null ? null : space.at(address);
        if (mapping == null) {
            return null;
        }
        long fileOffset = address - mapping.address() + mapping.fileOffset();
        UserSymbolTable table = tables.get(UserSymbolTable.keyOf(mapping.buildId(), mapping.path(), mapping.inode()));
        FunctionIndex.Function function = table == null ? null : indexOf(table).at(fileOffset);
        return function == null
                ? new Location(null, fileOffset, mapping.path())
                : new Location(function.name(), fileOffset - function.offset(), mapping.path(), function.demangled());
    }

    private @Nullable AddressSpace spaceOf(int pid) {
        AddressSpace space = processes.get(pid);
        return space != null ? space : exited.get(pid);
    }

    private void map(Mmap mapping) {
        if (mapping.pid() >= 0) {
            AddressSpace space = spaceOf(mapping.pid());
            processes.put(mapping.pid(), (space == null ? AddressSpace.EMPTY : space).with(mapping));
        }
    }

    private void fork(TaskChange fork) {
        if (fork.pid() != fork.parentPid()) {
            forget(fork.pid());
            AddressSpace parent = spaceOf(fork.parentPid());
            if (parent != null) {
                processes.put(fork.pid(), parent);
            }
        }
    }

    private void exit(TaskChange exit) {
        AddressSpace space = exit.pid() == exit.tid() ? processes.remove(exit.pid()) : null;
        if (space != null) {
            exited.put(exit.pid(), space);
        }
    }

    private void forget(int pid) {
        processes.remove(pid);
        exited.remove(pid);
    }

    private FunctionIndex indexOf(UserSymbolTable table) {
        FunctionIndex index = loaded.get(table.symbols().name());
        if (index != null) {
            return index;
        }
        try (InputStream in = table.symbols().open()) {
            index = FunctionIndex.read(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        loadedFunctions += index.size() + 1;
        while (loadedFunctions > MAX_LOADED_FUNCTIONS && !loaded.isEmpty()) {
            Map.Entry<String, FunctionIndex> oldest = loaded.pollFirstEntry();
            loadedFunctions -= oldest.getValue().size() + 1;
        }
        loaded.put(table.symbols().name(), index);
        return index;
    }
}
