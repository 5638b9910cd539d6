package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.OptionalLong;

/**
 * One site of a statically defined probe. A probe that was inlined or repeated has several.
 *
 * @param semaphore the address of the counter that tells the program somebody is listening, or 0
 * @param arguments in assembler syntax, such as {@code -4@%edi 8@$5}
 */
public record UsdtNote(String provider, String name, long address, long semaphore, String arguments) {
    private static final int ADDRESS_BYTES = 24;

    /**
     * The description is the site, the link-time address of {@code .stapsdt.base} and the semaphore, then three
     * strings. Where the file was moved after linking, that section's present address tells by how much.
     */
    static UsdtNote parse(ByteBuffer description, OptionalLong base) {
        String[] texts = description.limit() < ADDRESS_BYTES
                ? new String[0]
                : StandardCharsets.UTF_8
                        .decode(description.slice(ADDRESS_BYTES, description.limit() - ADDRESS_BYTES))
                        .toString()
                        .split("\0", 4);
        if (texts.length < 3) {
            throw new MalformedException("is damaged: a USDT note is incomplete");
        }
        long linkedBase = description.getLong(8);
        long shift = linkedBase == 0 ? 0 : base.orElse(linkedBase) - linkedBase;
        long semaphore = description.getLong(16);
        return new UsdtNote(
                texts[0], texts[1], description.getLong(0) + shift, semaphore == 0 ? 0 : semaphore + shift, texts[2]);
    }
}
