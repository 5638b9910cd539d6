package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.format.Page;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;

/** A function that does nothing, in a file that only this process has: a place for a uprobe that can harm nobody. */
public final class ScratchFunction implements AutoCloseable {
    /** {@code nop; ret}. */
    private static final byte[] CODE = {(byte) 0x90, (byte) 0xc3};

    private final Descriptor file;
    private final long address;

    private ScratchFunction(Descriptor file, long address) {
        this.file = file;
        this.address = address;
    }

    public static ScratchFunction create() throws IOException {
        return of(CODE);
    }

    /** With other code, of up to a page. */
    public static ScratchFunction of(byte[] code) throws IOException {
        Descriptor file = MemoryFile.create("ktrail-scratch");
        try {
            Files.write(Path.of(file.procPath()), code);
            int protection = Native.PROT_READ() | Native.PROT_EXEC();
            long mapped =
                    Syscalls.call(Native.SYS_mmap(), 0, Page.BYTES, protection, Native.MAP_PRIVATE(), file.number(), 0);
            return new ScratchFunction(file, ErrnoException.check("mmap", mapped));
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** The file in which the function starts at offset 0. */
    public String path() {
        return file.procPath();
    }

    public void call() {
        MethodHandle function =
                Linker.nativeLinker().downcallHandle(MemorySegment.ofAddress(address), FunctionDescriptor.ofVoid());
        try {
            function.invokeExact();
        } catch (Throwable impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    @Override
    public void close() {
        Syscalls.call(Native.SYS_munmap(), address, Page.BYTES, 0);
        file.close();
    }
}
