/** Walks the kernel's own tables of hooks in its memory, with symbols from kallsyms and layouts from BTF. */
@NullMarked
package dev.ktrail.inventory.tables;

import org.jspecify.annotations.NullMarked;
