package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.files.BinaryLocator.Located;
import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.files.DebugFiles;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A program or library that is open for resolving probes.
 *
 * @param file how we, and so the kernel, reach it
 */
public record UserBinary(Located located, Path file, CodeOrigin.Version version, ElfFile elf) {

    public interface Reader<T> {
        T read(UserBinary binary) throws IOException;
    }

    /** Opens it for the length of one call, and words any failure for the user. */
    public static <T> T with(Located located, Reader<T> reader) {
        String subject = located.path()
                + (located.view().isOwn() ? "" : " (under " + located.view().root() + ")");
        try {
            Path file = located.file();
            // Taken first, so that a file that changes while it is read is found stale afterwards.
            CodeOrigin.Version version = CodeOrigin.Version.of(file);
            try (ElfFile elf = ElfFile.open(file)) {
                elf.requireLoadable();
                return reader.read(new UserBinary(located, file, version, elf));
            }
        } catch (MalformedException e) {
            throw new KtrailException(
                    subject + " " + e.getMessage() + "; name a whole x86-64 program or shared library", e);
        } catch (NoSuchFileException e) {
            throw new KtrailException(subject + ": no such file (ENOENT); check the path", e);
        } catch (AccessDeniedException e) {
            throw new KtrailException(subject + " is not readable (EACCES); run as root", e);
        } catch (IOException e) {
            throw new KtrailException(subject + " cannot be read: " + e.getMessage() + "; check the path", e);
        }
    }

    public String name() {
        return located.path().normalize().toString();
    }

    /** Tells whether all symbols were there, or only the exported ones. */
    boolean forEachSymbol(Consumer<ElfSymbol> action) throws IOException {
        return DebugFiles.forEachSymbol(elf, located.view(), located.path(), action);
    }

    String siteKey(long fileOffset) {
        return version.key() + "+0x" + Long.toHexString(fileOffset);
    }

    /** Null for a deleted file, which nothing can replace. */
    @Nullable
    CodeOrigin origin() {
        return located.deleted() != null ? null : new CodeOrigin.Binary(located.view(), located.path(), version);
    }
}
