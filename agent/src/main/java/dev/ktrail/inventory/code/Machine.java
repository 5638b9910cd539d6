package dev.ktrail.inventory.code;

import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a check finds the kernel. */
public interface Machine {
    /** @param inode of its sysfs folder, which is new at each loading */
    record Loading(String name, long address, long size, boolean live, boolean livepatch, long inode) {}

    /** {@code /}, or a copy of the parts that are read. */
    Path root();

    Kcore kcore() throws IOException;

    /** Null if the list is unreadable. */
    @Nullable
    List<Loading> modules();
}
