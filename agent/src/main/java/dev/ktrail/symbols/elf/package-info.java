/** User-space binaries: ELF symbols, notes and debug links, and the dynamic loader's cache. */
@NullMarked
package dev.ktrail.symbols.elf;

import org.jspecify.annotations.NullMarked;
