/** Pure parsers for what names code: kallsyms, ELF, BTF and tracepoint formats. */
@NullMarked
package dev.ktrail.symbols;

import org.jspecify.annotations.NullMarked;
